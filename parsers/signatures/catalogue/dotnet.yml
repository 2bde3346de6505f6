# .NET: the compilers, NuGet, tests and dotnet format.

- id: dotnet-compile
  match: |
    ^%{file}\(%{line}(?:,\d+)*\): (?:fatal )?error (?P<code>(?:CS|FS|BC|C|RZ|XLS)\d+): (?P<message>.+?)(?: \[\S+proj\S*\])?$
  owner: developer
  category: build
  summary: 'The code does not compile at {file}:{line}: {message} ({code}).'
  advice:
    developer:
      - Correct that line, and build locally[ with `{command}`].
  examples:
    - log: |2 # recorded
          Determining projects to restore...
          Restored /builds/shop/web/Web.csproj (in 100 ms).
        /builds/shop/web/Cart.cs(1,29): error CS0103: The name 'tax' does not exist in the current context [/builds/shop/web/Web.csproj]

        Build FAILED.

        /builds/shop/web/Cart.cs(1,29): error CS0103: The name 'tax' does not exist in the current context [/builds/shop/web/Web.csproj]
            0 Warning(s)
            1 Error(s)

        Time Elapsed 00:00:03.16

- id: dotnet-analyzer
  match: |
    ^%{file}\(%{line},\d+\): error (?P<code>(?:CA|SA|IDE|S)\d+): (?P<message>.+?)(?: \[\S+proj\S*\])?$
  owner: developer
  category: lint
  summary: 'An analyzer rejects the code in {file}:{line}: {message} ({code}).'
  advice:
    developer:
      - Run `dotnet format`, and mend by hand what remains.
  examples:
    - log: |
        Cart.cs(3,9): error CA1822: Member 'Total' does not access instance data and can be marked as static [/builds/shop/web/Web.csproj]

- id: dotnet-format
  match: |
    ^%{file}\(\d+,\d+\): error (?:WHITESPACE|IMPORTS|FINALNEWLINE|ENDOFLINE|CHARSET):
  owner: developer
  category: format
  summary: '{file} is not formatted as the project requires.'
  advice:
    developer:
      - Run `dotnet format` and commit the result.
  examples:
    - log: | # recorded
        /builds/shop/web/Cart.cs(1,12): error WHITESPACE: Fix whitespace formatting. Delete 1 characters. [/builds/shop/web/]

- id: nuget-resolve
  match: |
    error (?P<code>NU(?:1004|110\d|120\d|160\d|190\d)): (?P<message>.+?)(?: \[\S+\])?$
  owner: developer
  category: dependencies
  role: effect
  summary: 'NuGet cannot restore the packages: {message} ({code}).'
  advice:
    developer:
      - Correct the package's name or version in the project file, run `dotnet restore --force-evaluate`, and commit any changed lock file.
  examples:
    - log: |2 # recorded
          Determining projects to restore...
        /builds/shop/web/Web.csproj : error NU1101: Unable to find package Shop.Money. No packages exist with this id in source(s): shop
          Failed to restore /builds/shop/web/Web.csproj (in 139 ms).

        Build FAILED.

        /builds/shop/web/Web.csproj : error NU1101: Unable to find package Shop.Money. No packages exist with this id in source(s): shop
            0 Warning(s)
            1 Error(s)

        Time Elapsed 00:00:00.95

- id: dotnet-sdk
  match: |
    error NETSDK1045: The current \.NET SDK does not support targeting (?P<target>\.NET \S*\d)
    A compatible \.NET SDK was not found
  owner: developer
  category: build
  summary: The job's .NET SDK is not the one that the project needs[ for {target}].
  advice:
    developer:
      - Choose a matching SDK in the job's `image:`, or change the target framework or global.json.
  examples:
    - log: |2 # recorded
          Determining projects to restore...
        /usr/share/dotnet/sdk/10.0.401/Sdks/Microsoft.NET.Sdk/targets/Microsoft.NET.TargetFrameworkInference.targets(184,5): error NETSDK1045: The current .NET SDK does not support targeting .NET 99.0.  Either target .NET 10.0 or lower, or use a version of the .NET SDK that supports .NET 99.0. Download the .NET SDK from https://aka.ms/dotnet/download [/builds/shop/web/Web.csproj]

        Build FAILED.

        /usr/share/dotnet/sdk/10.0.401/Sdks/Microsoft.NET.Sdk/targets/Microsoft.NET.TargetFrameworkInference.targets(184,5): error NETSDK1045: The current .NET SDK does not support targeting .NET 99.0.  Either target .NET 10.0 or lower, or use a version of the .NET SDK that supports .NET 99.0. Download the .NET SDK from https://aka.ms/dotnet/download [/builds/shop/web/Web.csproj]
            0 Warning(s)
            1 Error(s)

        Time Elapsed 00:00:00.41

- id: dotnet-test
  match: |
    ^Failed (?P<test>\S.*) \[(?:< )?\d+ m?s?.*\]$
    ^\[xUnit\.net \S+\] +(?P<test>.+) \[FAIL\]
  below: |
    ^(?P<message>(?:Assert\.|Expected|System\.\w+).+)
  owner: developer
  category: test
  summary: 'The test {test} failed[: {message}].'
  advice:
    developer:
      - Run it locally with `dotnet test --filter NAME`, and correct the code or the expectation.
  examples:
    - log: |
        Failed Shop.CartTests.AddsTax [4 ms]
          Error Message:
           Assert.Equal() Failure: Values differ
      summary: 'The test Shop.CartTests.AddsTax failed: Assert.Equal() Failure: Values differ.'
