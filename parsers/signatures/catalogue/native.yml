# C and C++, their build systems, and RPM packaging.

- id: c-header
  match: |
    ^%{file}:%{line}:(?:\d+:)? fatal error: '?(?P<header>[^\s:']+)(?:: No such file|' file not found)
  owner: developer
  category: build
  summary: '{file}:{line} includes {header}, which the compiler cannot find.'
  advice:
    developer:
      - Install the library's development package in the job, or correct the include path and its letter case.
  examples:
    - log: | # recorded
        gcc -o cart cart.c
        cart.c:1:10: fatal error: money.h: No such file or directory
            1 | #include <money.h>
              |          ^~~~~~~~~
        compilation terminated.
        make: *** [Makefile:2: cart] Error 1
      summary: cart.c:1 includes money.h, which the compiler cannot find.

- id: link-symbol
  match: |
    undefined reference to [`'‘](?P<symbol>[^'’]+)
    error: undefined symbol: (?P<symbol>.+)
    unresolved external symbol %{symbol}
    Undefined symbols for architecture
  owner: developer
  category: build
  summary: The linker cannot find a definition[ of {symbol}].
  advice:
    developer:
      - Add the source file or the library that defines it to the build; a library comes after the files that use it.
  examples:
    - log: | # recorded
        gcc -o cart cart.c
        /usr/bin/ld: /tmp/ccfzigwq.o: in function `main':
        cart.c:(.text+0x5): undefined reference to `tax'
        collect2: error: ld returned 1 exit status
        make: *** [Makefile:2: cart] Error 1
      summary: The linker cannot find a definition of tax.

- id: link-duplicate
  match: |
    multiple definition of [`'‘](?P<symbol>[^'’]+)
    error: duplicate symbol: (?P<symbol>.+)
  owner: developer
  category: build
  summary: The symbol {symbol} is defined more than once.
  advice:
    developer:
      - Define it in one source file, and declare it `extern` in the header.
  examples:
    - log: |
        /usr/bin/ld: tax.o:(.bss+0x0): multiple definition of `rate'; cart.o:(.bss+0x0): first defined here
      summary: The symbol rate is defined more than once.

- id: library-missing
  match: |
    (?:cannot find|library not found for|unable to find library) -l%{library}
    Could NOT find %{library} \(missing
    Could not find a package configuration file provided by "%{library}"
    Package '%{library}',? (?:required by .*)?not found
    No package '%{library}' found
    ERROR: (?:Dependency|Program|C(?:\+\+)? (?:shared or static )?library) ["']%{library}["'] not found
    error while loading shared libraries: %{library}
  unless: |
    ^-- Could NOT|CMake Warning
  owner: developer
  category: dependencies
  role: effect
  summary: The job needs the library or tool {library}, which is not installed where the job runs.
  advice:
    developer:
      - Install its development package in the job's image or `before_script` (BuildRequires in an RPM spec).
  examples:
    - log: | # recorded
        /usr/bin/ld: cannot find -lmoney: No such file or directory
        collect2: error: ld returned 1 exit status
      summary: The job needs the library or tool money, which is not installed where the job runs.
    - log: | # recorded
        CMake Error at CMakeLists.txt:3 (find_package):
          By not providing "FindMoney.cmake" in CMAKE_MODULE_PATH this project has
          asked CMake to find a package configuration file provided by "Money", but
          CMake did not find one.

          Could not find a package configuration file provided by "Money" with any of
          the following names:

            MoneyConfig.cmake
            money-config.cmake
      summary: The job needs the library or tool Money, which is not installed where the job runs.
    - log: | # recorded
        Package money was not found in the pkg-config search path.
        Perhaps you should add the directory containing `money.pc'
        to the PKG_CONFIG_PATH environment variable
        Package 'money', required by 'virtual:world', not found
      summary: The job needs the library or tool money, which is not installed where the job runs.

- id: build-configuration
  match: |
    ^CMake Error at %{file}:%{line}
    ^CMake Error: %{message}
    ^configure: error: %{message}
    ^(?P<file>\S*meson\.build):%{line}:\d+: ERROR: %{message}
  below: |
    ^%{message}
  owner: developer
  category: build
  role: hint
  summary: 'Configuring the build failed[ at {file}:{line}][: {message}].'
  advice:
    developer:
      - Correct the build definition, or install what it asks for, and configure locally in an empty build folder.
  examples:
    - log: | # recorded
        CMake Error at CMakeLists.txt:3 (add_exe):
          Unknown CMake command "add_exe".


        -- Configuring incomplete, errors occurred!
        See also "/builds/shop/web/b/CMakeFiles/CMakeOutput.log".
    - log: |
        configure: error: zlib is required
      summary: 'Configuring the build failed: zlib is required.'

- id: makefile
  match: |
    \*\*\* (?P<message>No rule to make target .+?)\.(?: +Stop\.)?$
    \*\*\* (?P<message>missing separator|No targets specified and no makefile found)
    ^ninja: error: %{message}
  owner: developer
  category: build
  summary: 'The build files are at fault: {message}.'
  advice:
    developer:
      - Check that the file or target exists and is committed; in a Makefile, a recipe's lines start with a tab.
  examples:
    - log: | # recorded
        make: *** No rule to make target 'dist'.  Stop.
      summary: 'The build files are at fault: No rule to make target ''dist''.'
    - log: | # recorded
        Makefile:2: *** missing separator.  Stop.
      summary: 'The build files are at fault: missing separator.'

- id: clang-format
  match: |
    ^%{file}:%{line}:\d+: (?:error|warning): code should be clang-formatted
  owner: developer
  category: format
  summary: '{file} is not formatted as clang-format requires.'
  advice:
    developer:
      - Run `clang-format -i {file}` and commit the result.
  examples:
    - log: | # recorded
        cart.c:1:21: error: code should be clang-formatted [-Wclang-format-violations]
        int main(void) { int  tax; }
                            ^
      summary: cart.c is not formatted as clang-format requires.

- id: sanitizer
  match: |
    (?:ERROR|WARNING): (?P<tool>\w+)Sanitizer: (?P<what>[a-zA-Z-]+(?: race| memory leaks)?)
  below: |
    ^SUMMARY: \S+ \S+ (?P<file>(?:[A-Z]:)?[^\s:(]+\.\w+):%{line}
  owner: developer
  category: test
  summary: '{tool}Sanitizer reported {what}[ at {file}:{line}].'
  advice:
    developer:
      - Start at the first of the project's files in its stack trace, and rebuild locally with the same `-fsanitize` option.
  examples:
    - log: | # recorded
        ==30148==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x602000000014 at pc 0x563a356fe1ba bp 0x7ffe3bb1dfd0 sp 0x7ffe3bb1dfc8
        READ of size 4 at 0x602000000014 thread T0
            #0 0x563a356fe1b9 in main /builds/shop/web/cart.c:2
        SUMMARY: AddressSanitizer: heap-buffer-overflow /builds/shop/web/cart.c:2 in main

- id: gtest
  match: |
    ^\[  FAILED  \] (?P<test>[\w/]+\.[\w/]+)
    Test +#\d+: %{test} \.*\*\*\*(?:Failed|Exception|Timeout)
    ^\d+ - %{test} \((?:Failed|SEGFAULT|Timeout|Subprocess aborted)\)
    ^\d+/\d+ (?P<test>.+?) +(?:FAIL|TIMEOUT) +[\d.]+s
  above: |
    ^%{file}:%{line}: Failure
  owner: developer
  category: test
  summary: The test {test} failed[ at {file}:{line}].
  advice:
    developer:
      - Run it locally (`ctest -R NAME --output-on-failure`, or the test program with `--gtest_filter`), and correct the code or the expectation.
  examples:
    - log: | # recorded
        [ RUN      ] Cart.AddsTax
        cart_test.cc:2: Failure
        Expected equality of these values:
          10
          12
        [  FAILED  ] Cart.AddsTax (0 ms)
        [----------] 1 test from Cart (0 ms total)

        [----------] Global test environment tear-down
        [==========] 1 test from 1 test suite ran. (0 ms total)
        [  PASSED  ] 0 tests.
        [  FAILED  ] 1 test, listed below:
        [  FAILED  ] Cart.AddsTax
      summary: The test Cart.AddsTax failed at cart_test.cc:2.
    - log: | # recorded
        Test project /builds/shop/web/b
            Start 1: total
        1/1 Test #1: total ............................***Failed    0.00 sec

        0% tests passed, 1 tests failed out of 1

        Total Test time (real) =   0.00 sec

        The following tests FAILED:
        	  1 - total (Failed)
        Errors while running CTest

- id: compiler-crash
  match: |
    internal compiler error: %{message}
    the compiler unexpectedly panicked
    rustc interrupted by SIG
    (?:clang|frontend) command failed (?:due to signal|with exit code 139)
    ld terminated with signal (?:7|11)\b
    A fatal error has been detected by the Java Runtime
    process didn't exit successfully: `\S*rustc .*signal: (?:4|6|7|11),
  unless: |
    Killed
  owner: unknown
  category: build
  role: root
  summary: 'The compiler or runtime itself crashed[: {message}].'
  advice:
    developer:
      - Retry with a cleared cache; if it crashes the same way, try another version of it.
    infrastructure:
      - If it crashes on one runner only, check that machine's memory and disk.
  examples:
    - log: |
        error: rustc interrupted by SIGSEGV, printing backtrace
        error: could not compile `web` (lib)
      summary: The compiler or runtime itself crashed.

- id: native-build-failed
  match: |
    make(?:\[\d+\])?: \*\*\* \[(?:\S+:\d+: )?(?:\S+\.(?:l?o|obj|so|l?a)|\S*all\S*|build)\] \S+ \d+
    ^ninja: build stopped
    ld returned 1 exit status
    linker command failed with exit code
    Bad exit status from \S+ \(%(?:prep|conf|build|install|generate_buildrequires|doc|license)\)
    ^npm ERR! \S+@\S+ build\S*: `
    ^== Compilation error in file
    ^===> Compiling \S+ failed
    ^dpkg-buildpackage: error:
    \*\* (?:BUILD|ARCHIVE) FAILED \*\*
    ^ERROR: Build did NOT complete successfully
  owner: developer
  category: build
  role: symptom
  summary: 'The build failed[: {suspect}].'
  advice:
    developer:
      - Reproduce it locally[ with `{command}`], and start from the first error.
  examples:
    - log: |
        cart.c:1:25: Fehler: »tax« nicht deklariert
        make: *** [Makefile:2: cart.o] Fehler 1
    - log: | # recorded
        Executing(%build): /bin/sh -e /builds/shop/web/tmp/rpm-tmp.V1Fweh
        + umask 022
        + cd /builds/shop/web/BUILD
        + cp web.spec
        cp: missing destination file operand after 'web.spec'
        Try 'cp --help' for more information.
        error: Bad exit status from /builds/shop/web/tmp/rpm-tmp.V1Fweh (%build)

        RPM build errors:
            Bad exit status from /builds/shop/web/tmp/rpm-tmp.V1Fweh (%build)

- id: rpm-files
  match: |
    (?P<message>(?:File|Directory) not found(?: by glob)?: /\S+)
    (?P<message>Installed \(but unpackaged\) file\(s\) found)
    error: (?P<message>Empty %files file \S+)
  unless: |
    ^warning: Installed
  owner: developer
  category: build
  summary: 'The spec file''s %files list does not match what the build installed: {message}.'
  advice:
    developer:
      - Add the new files to %files, and remove or correct those that are no longer installed.
  examples:
    - log: | # recorded
        Processing files: web-1-1.x86_64
        error: File not found: /builds/shop/web/BUILDROOT/web-1-1.x86_64/usr/bin/cart

        RPM build errors:
            File not found: /builds/shop/web/BUILDROOT/web-1-1.x86_64/usr/bin/cart
    - log: | # recorded
        Processing files: web-1-1.x86_64
        Checking for unpackaged file(s): /usr/lib/rpm/check-files /builds/shop/web/BUILDROOT/web-1-1.x86_64
        error: Installed (but unpackaged) file(s) found:
           /usr/bin/cart

        RPM build errors:
            Installed (but unpackaged) file(s) found:
           /usr/bin/cart

- id: rpm-spec
  match: |
    ^error: (?P<message>(?:Bad file:|Bad source:|File) \S+: No such file or directory)
    ^error: (?P<message>line \d+: .+)
    ^error: (?P<message>Couldn't download \S+)
    ^error: (?P<message>(?:No (?:patch|source) number|%patchN is obsolete|Architecture is (?:not included|excluded)|Arch dependent binaries).*)
    ^ERROR +\d{4}: (?P<message>file '.+' contains .+)
  owner: developer
  category: build
  summary: 'rpmbuild refuses the package: {message}.'
  advice:
    developer:
      - Correct the spec file, and check that every source and patch that it names is there.
  examples:
    - log: | # recorded
        Executing(%prep): /bin/sh -e /builds/shop/web/tmp/rpm-tmp.u6zbZ5
        + umask 022
        + cd /builds/shop/web/BUILD
        + echo Patch #0 (fix.patch):
        Patch #0 (fix.patch):
        + /usr/lib/rpm/rpmuncompress /builds/shop/web/SOURCES/fix.patch
        + /usr/bin/patch --no-backup-if-mismatch -f -p0 --fuzz=0
        error: File /builds/shop/web/SOURCES/fix.patch: No such file or directory
        + echo patch_fail
        /usr/bin/patch: **** Only garbage was found in the patch input.
        error: Bad exit status from /builds/shop/web/tmp/rpm-tmp.u6zbZ5 (%prep)

        RPM build errors:
            Bad exit status from /builds/shop/web/tmp/rpm-tmp.u6zbZ5 (%prep)
    - log: |
        error: Bad file: /builddir/build/SOURCES/fix.patch: No such file or directory
      summary: 'rpmbuild refuses the package: Bad file: /builddir/build/SOURCES/fix.patch: No such file or directory.'

- id: rpm-outside
  match: |
    ['‘ ](?P<path>/(?:usr|etc|opt|var/lib|root|lib)[^\s:'’]*)['’]?: Permission denied
  given: |
    Bad exit status from \S+ \(%(?:install|build)\)
  owner: developer
  category: build
  summary: The package build writes to {path}, outside its build root.
  advice:
    developer:
      - Make the install step honour DESTDIR, or start the path with the buildroot macro.
  examples:
    - log: |
        install: cannot create regular file '/usr/bin/cart': Permission denied
        error: Bad exit status from /var/tmp/rpm-tmp.a1 (%install)
      summary: The package build writes to /usr/bin/cart, outside its build root.

- id: rpm-offline
  match: |
    (?i)could(?: not|n't) resolve host|temporary failure in name resolution|name or service not known|: no such host|getaddrinfo E|UnknownHostException
    (?i)network is unreachable|failed to connect to|failed to establish a new connection|connection timed out|dial (?:tcp|udp)
  given: |
    Bad exit status from \S+ \(%\w+\)
  unless: |
    localhost|127\.0\.0\.1.*refused
  owner: developer
  category: build
  role: root
  summary: The package build tried to reach the network[ ({host})], which RPM builders turn off.
  advice:
    developer:
      - Ship what it downloads as a Source or a BuildRequires, or skip the tests that need a network.
  examples:
    - log: |
        fatal: unable to access 'https://git.example.test/lib.git/': Could not resolve host: git.example.test
        error: Bad exit status from /var/tmp/rpm-tmp.a1 (%build)
      summary: The package build tried to reach the network (git.example.test), which RPM builders turn off.
