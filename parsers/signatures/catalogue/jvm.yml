# Java, Kotlin and Scala, with Maven, Gradle and sbt.

- id: jvm-compile
  match: |
    ^\[ERROR\] (?P<file>\S+\.(?:java|kt|scala|groovy)): ?[\[(]%{line}, ?\d+[\])] (?:error: )?%{message}
    ^(?:\[ERROR\] )?(?P<file>\S+\.java):%{line}: error: %{message}
    ^e: (?:file://)?(?P<file>\S+\.kts?):(?: \()?%{line}[:,] ?\d+(?:\):)? %{message}
    ^\[error\] (?P<file>\S+\.(?:scala|java)):%{line}:(?:\d+:)? %{message}
  unless: |
    \[[A-Z]\w+\]$|\(\w+\) \w+: |bad class file
  owner: developer
  category: build
  summary: 'The code does not compile at {file}:{line}: {message}.'
  advice:
    developer:
      - Correct that line; if it compiles on your machine, compare your JDK and dependency versions with the job's.
  examples:
    - log: | # recorded
        src/Cart.java:1: error: ';' expected
        class Cart { int total() { return 1 } }
                                           ^
        1 error
      summary: 'The code does not compile at src/Cart.java:1: '';'' expected.'
    - log: |
        e: file:///builds/shop/web/src/Cart.kt:3:12 Unresolved reference: tax

- id: jvm-symbol
  match: |
    ^(?:\[ERROR\] )?(?P<file>\S+\.java):\[?%{line}[,\d\]:]* (?:error: )?cannot find symbol
  next: |
    symbol ?: +(?P<symbol>.+)
  owner: developer
  category: build
  summary: '{file}:{line} uses the {symbol}, which the compiler cannot find.'
  advice:
    developer:
      - Check the name and its import; if it comes from a dependency, check that the version in the build file has it.
  examples:
    - log: | # recorded
        [ERROR] COMPILATION ERROR :
        [ERROR] /builds/shop/web/src/main/java/Cart.java:[1,35] cannot find symbol
          symbol:   variable tax
          location: class Cart
        [ERROR] Failed to execute goal org.apache.maven.plugins:maven-compiler-plugin:3.1:compile (default-compile) on project web: Compilation failure
    - log: | # recorded
        src/main/java/Cart.java:1: error: cannot find symbol
        class Cart { int total() { return tax; } }
                                          ^
          symbol:   variable tax
          location: class Cart
        1 error
      summary: src/main/java/Cart.java:1 uses the variable tax, which the compiler cannot find.

- id: jvm-version
  match: |
    class file has wrong version %{wanted}, should be %{found}
    compiled by a more recent version of the Java Runtime
    Unsupported (?:class file major|major\.minor) version
    (?:error: |compiling: )(?:release version \d+ not supported|invalid (?:target|source) release)
    Source option \d+ is no longer supported
  owner: developer
  category: build
  summary: The job's JDK is not the version that the code or one of its dependencies is built for.
  advice:
    developer:
      - Choose the right JDK in the job's `image:`, or go back to a version of the dependency that supports the present one.
  examples:
    - log: | # recorded
        error: release version 99 not supported
        Usage: javac <options> <source files>
        use --help for a list of possible options
      summary: The job's JDK is not the version that the code or one of its dependencies is built for.

- id: jvm-dependency
  match: |
    Could not find artifact %{artifact}
    (?:Failure to find|and the artifact) (?P<artifact>\S+:\S+) (?:in|has not been downloaded)
    (?P<artifact>\S+:\S+) was not found in http
    ^> Could not find (?P<artifact>\S+:\S*[^.\s])
    ^Plugin \[id: '%{artifact}'.* was not found
    (?:unresolved dependency:|ResolveException: Error downloading) %{artifact}
  owner: developer
  category: dependencies
  role: effect
  summary: The dependency {artifact} is in none of the project's repositories.
  advice:
    developer:
      - Check its coordinates and version in the build file, that it has been published, and that its repository is declared.
  examples:
    - log: | # recorded
        [ERROR] Failed to execute goal on project web: Could not resolve dependencies for project shop:web:jar:1: Cannot access central (https://repo.example.test) in offline mode and the artifact junit:junit:jar:9.9 has not been downloaded from it before. -> [Help 1]
      summary: The dependency junit:junit:jar:9.9 is in none of the project's repositories.
    - log: |
        > Could not resolve all files for configuration ':compileClasspath'.
           > Could not find com.example:money:1.2.
      summary: The dependency com.example:money:1.2 is in none of the project's repositories.

- id: jvm-resolve
  match: |
    Could not transfer (?:artifact|metadata) %{artifact}
    Could not (?:GET|HEAD) '%{artifact}'
  owner: unknown
  category: dependencies
  role: effect
  summary: The build could not download {artifact}.
  advice:
    developer:
      - Retry once; if it fails again, check the repository's address and credentials in the build file.
    infrastructure:
      - Check that the repository is up and accepts the job's credentials.
  examples:
    - log: |
        [ERROR] Failed to execute goal on project web: Could not transfer artifact shop:money:pom:1 from/to shop (http://repo.example.test): Blocked mirror for repositories
      summary: The build could not download shop:money:pom:1.

- id: maven-pom
  match: |
    Some problems were encountered while processing the POMs
    Non-parseable POM
  unless: |
    Non-resolvable
  below: |
    ^\[(?:ERROR|FATAL)\] %{message}
  owner: developer
  category: build
  summary: 'Maven cannot read pom.xml[: {message}].'
  advice:
    developer:
      - Correct pom.xml, and check it with `mvn validate`.
  examples:
    - log: | # recorded
        [ERROR] [ERROR] Some problems were encountered while processing the POMs:
        [ERROR] 'dependencies.dependency.version' for junit:junit:jar is missing. @ line 1, column 264
         @
        [ERROR] The build could not read 1 project -> [Help 1]
        [ERROR]
        [ERROR]   The project shop:web:1 (/builds/shop/web/pom.xml) has 1 error
        [ERROR]     'dependencies.dependency.version' for junit:junit:jar is missing. @ line 1, column 264

- id: junit
  match: |
    ^(?:\[ERROR\] )?(?P<test>[\w.$]+(?:\([^)]*\))?\S*) +(?:-- )?Time elapsed: .*<<< (?:FAILURE|ERROR)!
    ^(?P<test>[\w.$]+ > .+) FAILED$
    ^- (?P<test>.+) \*\*\* FAILED \*\*\*
  below: |
    ^(?P<message>[\w.$]*(?:Error|Exception|Failure)\b.*)
  owner: developer
  category: test
  summary: 'The test {test} failed[: {message}].'
  advice:
    developer:
      - Run it locally (`mvn test -Dtest=CLASS` or `./gradlew test --tests CLASS`), and correct the code or the expectation.
  examples:
    - log: | # recorded
        Running CartTest
        Tests run: 1, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 0.111 sec <<< FAILURE!
        addsTax(CartTest)  Time elapsed: 0.012 sec  <<< FAILURE!
        java.lang.AssertionError: expected:<12> but was:<10>
        	at CartTest.addsTax(CartTest.java:1)
        Results :

        Failed tests:   addsTax(CartTest): expected:<12> but was:<10>

        Tests run: 1, Failures: 1, Errors: 0, Skipped: 0

        [ERROR] Failed to execute goal org.apache.maven.plugins:maven-surefire-plugin:2.12.4:test (default-test) on project web: There are test failures.
      summary: 'The test addsTax(CartTest) failed: java.lang.AssertionError: expected:<12> but was:<10>.'
    - log: |
        CartTest > addsTax() FAILED
            org.opentest4j.AssertionFailedError at CartTest.java:9
      summary: 'The test CartTest > addsTax() failed: org.opentest4j.AssertionFailedError at CartTest.java:9.'

- id: jvm-format
  match: |
    The following files had format violations
    Formatting violations found in
    Execution failed for task '\S*(?i:spotless|ktlint|format)\w*'
    scalafmt: \d+ files must be formatted
  owner: developer
  category: format
  summary: Some files are not formatted as the project requires.
  advice:
    developer:
      - Run the formatter's task that the log names, such as `./gradlew spotlessApply` or `mvn spotless:apply`, and commit the result.
  examples:
    - log: |
        Execution failed for task ':spotlessJavaCheck'.
        > The following files had format violations:
              src/main/java/Cart.java
      summary: Some files are not formatted as the project requires.

- id: jvm-lint
  match: |
    Failed to execute goal \S*?(?P<tool>checkstyle|pmd|spotbugs|findbugs|detekt|apache-rat|license|japicmp)\S* .*(?i:violation|bugs|unapproved|header|issues|incompatib)
    Execution failed for task '\S*:(?P<tool>(?:checkstyle|pmd|spotbugs|detekt|lint|codenarc)\w*)'
    \[ant:(?P<tool>checkstyle)\] \[ERROR\]
  unless: |
    Could not resolve
  owner: developer
  category: lint
  summary: The {tool} check found violations.
  advice:
    developer:
      - Mend the findings that the log or the check's report lists, and run the check locally[ with `{command}`].
  examples:
    - log: |
        [ERROR] Failed to execute goal org.apache.maven.plugins:maven-checkstyle-plugin:3.3.1:check (default) on project web: You have 2 Checkstyle violations. -> [Help 1]
      summary: The checkstyle check found violations.

- id: jvm-died
  match: |
    Gradle build daemon disappeared unexpectedly
    The forked VM terminated without
  owner: unknown
  category: memory
  summary: A Java process of the build ended without a word, most often for lack of memory.
  advice:
    developer:
      - Retry once; if it happens again, lower -Xmx or the number of parallel workers, and check that no test calls System.exit.
    infrastructure:
      - Look for an out-of-memory kill in the runner's kernel log.
  examples:
    - log: |
        Gradle build daemon disappeared unexpectedly (it may have been killed or may have crashed)
      summary: A Java process of the build ended without a word, most often for lack of memory.

- id: jvm-build-failed
  match: |
    Failed to execute goal (?:[\w.-]+:)?(?P<step>[\w.-]+):\S+ .*?on project \S+ (?P<message>.+?)(?: -> \[Help \d\])?$
    Execution failed for task '(?P<step>[^']+)'
    A problem occurred (?:evaluating|configuring) (?P<step>.*project '[^']+')
  unless: |
    There are test failures|There were failing tests|maven-(?:deploy|release|gpg)-plugin|nexus-staging|task '\S*:(?:publish|upload|jib|docker)
  below: |
    ^> %{message}
  owner: developer
  category: build
  role: hint
  summary: 'The build failed in {step}[: {message}].'
  advice:
    developer:
      - Reproduce it locally[ with `{command}`], and start from the first error.
  examples:
    - log: |
        * What went wrong:
        Execution failed for task ':app:processResources'.
        > Entry app.yml is a duplicate but no duplicate handling strategy has been set.
      summary: 'The build failed in :app:processResources: Entry app.yml is a duplicate but no duplicate handling strategy has been set.'
