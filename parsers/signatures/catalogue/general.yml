# Forms that many tools share, in any language. They decide only where no particular signature does.

- id: diagnostic
  match: |
    ^(?:\[(?:ERROR|error)\] )?(?P<file>(?:[A-Z]:)?[^\s:(]+\.\w+)(?::%{line}(?:[:.][\d-]+)?:?|\(%{line}(?:, ?\d+)?\) ?:?) (?:- )?(?:[Ff]atal |[Ss]yntax )?[Ee]rror(?: ?\[?[\w-]*\d\]?)?: %{message}
    ^(?:\[ERROR\]|ERROR:?|[Ee]rror:) (?P<file>(?:[A-Z]:)?[^\s:(]+\.\w+):\[?%{line}[:,\d\]]* %{message}
    ^❌ +(?P<file>(?:[A-Z]:)?[^\s:(]+\.\w+):%{line}:\d+: %{message}
    ^\*\* \((?:Compile|Syntax|TokenMissing)Error\) %{file}:%{line}[:\d]* %{message}
  owner: developer
  category: build
  role: hint
  summary: 'The code is rejected at {file}:{line}: {message}.'
  advice:
    developer:
      - Correct that line, and check locally[ with `{command}`].
  examples:
    - log: | # recorded
        gcc -o cart cart.c
        cart.c: In function ‘main’:
        cart.c:1:25: error: ‘tax’ undeclared (first use in this function)
            1 | int main(void) { return tax; }
              |                         ^~~
        cart.c:1:25: note: each undeclared identifier is reported only once for each function it appears in
        make: *** [Makefile:2: cart] Error 1
      summary: 'The code is rejected at cart.c:1: ‘tax’ undeclared (first use in this function).'
    - log: | # recorded
        cart.c: In function ‘main’:
        cart.c:1:23: error: unused variable ‘tax’ [-Werror=unused-variable]
            1 | int main(void) { int  tax; }
              |                       ^~~
        cc1: all warnings being treated as errors
      summary: 'The code is rejected at cart.c:1: unused variable ‘tax’ [-Werror=unused-variable].'
    - log: |
        Sources/Cart.swift:4:12: error: cannot find 'tax' in scope
      summary: 'The code is rejected at Sources/Cart.swift:4: cannot find ''tax'' in scope.'
    - log: |
        cart.d(4): Error: undefined identifier `tax`
      summary: 'The code is rejected at cart.d:4: undefined identifier `tax`.'
    - log: |
        ** (CompileError) lib/cart.ex:4: undefined function tax/0
      summary: 'The code is rejected at lib/cart.ex:4: undefined function tax/0.'

- id: diagnostic-block
  match: |
    ^(?P<file>(?:[A-Z]:)?[^\s:(]+\.\w+):%{line}:[\d-]+: error:(?: \[\S+\])?$
    ^File "%{file}", lines? %{line}[\d-]*, characters \d+-\d+:$
    -- (?:\[E\d+\] )?[\w ]*Error: %{file}:%{line}
  next: |
    ^(?:• |Error\b[^:]*: )?(?P<message>[A-Za-z].{8,})
  unless: |
    ^Warning
  owner: developer
  category: build
  role: hint
  summary: 'The code is rejected at {file}:{line}: {message}.'
  advice:
    developer:
      - Correct that line, and check locally[ with `{command}`].
  examples:
    - log: |
        src/Cart.hs:4:9: error: [GHC-88464]
            Variable not in scope: tax
      summary: 'The code is rejected at src/Cart.hs:4: Variable not in scope: tax.'

- id: lint-finding
  match: |
    ^(?:\[(?:ERROR|WARN)\] )?(?P<file>(?:[A-Z]:)?[^\s:(]+\.\w+):%{line}(?::\d+)?:? (?:error:? )?(?P<message>.+) [\[(](?P<rule>[a-z]+(?:[-_][a-z]+)+|[A-Z][a-z]+(?:[A-Z][a-z]+)+)(?:,-warnings-as-errors)?[\])]$
    ^(?P<file>(?:[A-Z]:)?[^\s:(]+\.\w+):%{line}(?::\d+)? (?:error )?(?P<rule>MD\d{3})\S* %{message}
    ^(?:error|warning|info) • (?P<message>.+) • %{file}:%{line}:\d+ • %{rule}
    ^(?P<file>(?:[A-Z]:)?[^\s:(]+\.\w+):%{line}: (?P<message>\S+ ==> .+)
  given: |
    (?i)lint|tidy|analy[sz]e|checkstyle|violation|spell|issues? found|warnings-as-errors
  owner: developer
  category: lint
  role: hint
  summary: 'The linter rejects {file}:{line}: {message}[ ({rule})].'
  advice:
    developer:
      - Correct that line, and run the linter locally[ with `{command}`].
  examples:
    - log: |
        $ swiftlint --strict
        Sources/Cart.swift:4:1: error: Line Length Violation: Line should be 120 characters or less (line_length)
      summary: 'The linter rejects Sources/Cart.swift:4: Line Length Violation: Line should be 120 characters or less (line_length).'

- id: lint-failed
  match: |
    ^✖ [1-9]\d* problems? \([1-9]
    \b[1-9]\d* offenses? detected
    ^npm ERR! \S+@\S+ \S*lint\S*: `
    ^Warning: Task "\w*(?:lint|jshint|jscs)\S*" failed
    (?i)\blint(?:ing|er)? (?:errors? found|failed|found)
  owner: developer
  category: lint
  role: symptom
  summary: 'The linter failed[: {suspect}].'
  advice:
    developer:
      - Run it locally[ with `{command}`], and mend what it lists.
  examples:
    - log: |
        Linting failed

- id: format-failed
  match: |
    (?i)(?:\bnot|n't|incorrectly) (?:properly |correctly )?formatted\b
    (?i)\bformatting (?:check failed|issues|errors|violations|differences)
    (?i)\bneeds? (?:to be )?(?:re)?formatt(?:ed|ing)\b
    (?i)please run .{0,30}(?:fmt|format|prettier)
    failed due to --check-formatted
  owner: developer
  category: format
  role: hint
  summary: Some files are not formatted as the project requires.
  advice:
    developer:
      - Run the project's formatter locally, and commit the result.
  examples:
    - log: |
        The following files are not formatted:
        lib/cart.ex
      summary: Some files are not formatted as the project requires.

- id: test-failed
  match: |
    ^not ok \d+ (?:- )?(?P<test>[^#]+)$
    ^\d+\) test (?P<test>.+ \([\w.]+\))$
    ^(?:FAIL|ERROR) in \((?P<test>[^)]+)\) \(
    ^# +Failed test '(?P<test>.+)'
    ^(?:──|--) (?:\d+\. )?(?:Failure|Error)(?: \(|: )(?P<test>[^─]+?)(?:\):.*| ─.*)?$
    ^\[FAIL\] (?P<test>.+)
    ^(?:Chrome|Firefox|PhantomJS|Headless)[^)]*\):? (?P<test>.+) FAILED$
    ^Test Case '(?P<test>.+)' failed
    ^(?P<test>.+): Test Failed at 
    ^\d\d:\d\d \+\d+(?: ~\d+)? -\d+: (?P<test>.+) \[E\]$
    ^(?P<test>//\S+) +FAILED in 
    ^(?:Failure|Error) (?:->|→) (?P<test>\S+ @ \d+)
  owner: developer
  category: test
  summary: The test "{test}" failed.
  advice:
    developer:
      - Run it locally[ with `{command}`], and correct the code or the expectation.
  examples:
    - log: | # recorded
        TAP version 13
        # Subtest: adds tax
        not ok 1 - adds tax
          ---
          duration_ms: 6.585988
          location: '/builds/shop/web/test/cart.js:1:21'
          failureType: 'testCodeFailure'
          error: '10 == 12'
          code: 'ERR_ASSERTION'
          name: 'AssertionError'
          expected: 12
          actual: 10
    - log: |2
          1) test adds tax (Shop.CartTest)
             test/cart_test.exs:4
      summary: The test "adds tax (Shop.CartTest)" failed.
    - log: |
        FAIL in (adds-tax) (cart_test.clj:4)
      summary: The test "adds-tax" failed.
    - log: | # recorded
        #   Failed test 'adds tax'
        #   at t/cart.t line 2.
        #          got: '10'
        #     expected: '12'
        # Looks like you failed 1 test of 1.
        t/cart.t ..
        Dubious, test returned 1 (wstat 256, 0x100)
        Failed 1/1 subtests

        Test Summary Report
        -------------------
        t/cart.t (Wstat: 256 (exited 1) Tests: 1 Failed: 1)
          Failed test:  1
          Non-zero exit status: 1
        Files=1, Tests=1,  0 wallclock secs ( 0.02 usr  0.01 sys +  0.04 cusr  0.00 csys =  0.07 CPU)
        Result: FAIL
      summary: The test "adds tax" failed.
    - log: |
        Test Case 'CartTests.testTotal' failed (0.002 seconds)
      summary: The test "CartTests.testTotal" failed.
  counterexamples:
    - log: |
        not ok 1 - adds tax # TODO later

- id: assertion
  match: |
    (?P<message>\bAssertion(?:Failed)?Error\b.+)
    ^(?P<message>Failure/Error: .+)
    ^FAIL(?:ED)?:? +(?P<message>[^\s\[]+)$
    (?P<message>Assertion [`'].+' failed)
  given: |
    (?i)test|spec|check|\d fail
  owner: developer
  category: test
  role: hint
  summary: 'A test failed: {message}.'
  advice:
    developer:
      - Run the tests locally[ with `{command}`], and correct the code or the expectation.
  examples:
    - log: |
        $ make check
        FAIL: tests/total.sh
      summary: 'A test failed: tests/total.sh.'

- id: tests-failed
  match: |
    (?i)^(?:\[\w+\] |=+ |# )?(?:tests?(?: run| result| suites| files)?:? .*)?\b[1-9]\d* (?:(?:tests?|specs?|examples?) )?failed\b
    (?i)\b(?:tests?|examples?|specs?|runs?|assertions?|scenarios?|passed|successes)\b.*[ (][1-9]\d* fail(?:ed|ures?)\b
    (?i)\b(?:tests?|assertions|passed|total)\b.*\b(?:failures|failed|errors): +[1-9]
    (?i)\b(?:some tests|tests|test suite|test run) failed\b
    There (?:are test failures|were failing tests)
    ^FAILED \((?:failures|errors)=
    ^FAIL\t\S+\t
    ^Result: FAIL
    \b[1-9]\d* of \d+ (?:tests )?failed
    ^Failed: [1-9]\d*\. +Skipped
    ^npm ERR! Test failed
    ^Status: \d+ (?:ERROR|WARNING)
    \*\* TEST FAILED \*\*
    TestsFailedException
    ^# (?:FAIL|ERROR): +[1-9]
    Bad exit status from \S+ \(%check\)
    make(?:\[\d+\])?: \*\*\* \[(?:\S+:\d+: )?(?:test|check)\S*\] 
  unless: |
    \b0 tests failed
  owner: developer
  category: test
  role: symptom
  summary: 'Tests failed[: {suspect}].'
  advice:
    developer:
      - Run the tests locally[ with `{command}`], and start from the first failure.
  examples:
    - log: | # recorded
        Executing(%check): /bin/sh -e /builds/shop/web/tmp/rpm-tmp.9PigOn
        + umask 022
        + cd /builds/shop/web/BUILD
        + false
        error: Bad exit status from /builds/shop/web/tmp/rpm-tmp.9PigOn (%check)

        RPM build errors:
            Bad exit status from /builds/shop/web/tmp/rpm-tmp.9PigOn (%check)
    - log: |
        12 examples, 2 failures
    - log: |
        Tests run: 4, Failures: 0, Errors: 1, Skipped: 0
  counterexamples:
    - log: |
        12 examples, 0 failures
    - log: |
        test result: ok. 3 passed; 0 failed; 0 ignored

- id: tests-missing
  match: |
    ^No tests found, exiting with code 1
    ^No test files found
    ^=+ no tests ran in
  owner: developer
  category: test
  summary: The test runner found no tests.
  advice:
    developer:
      - Check the path or pattern that it is given, and that the test files are committed and named as it expects.
  examples:
    - log: | # recorded
        No tests found, exiting with code 1
        Run with `--passWithNoTests` to exit with code 0
        In /builds/shop/web
          4 files checked.

- id: coverage
  match: |
    Required test coverage of %{wanted} not reached\. Total coverage: %{found}
    Coverage failure: total of %{found} is less than fail-under=%{wanted}
    coverage threshold for \w+ \((?P<wanted>[\d.]+%)\) not met: %{found}
    Coverage for \w+ \((?P<found>[\d.]+%)\) does not meet .*threshold \((?P<wanted>[\d.]+%)
    Coverage checks have not been met
    is below the expected minimum coverage
  owner: developer
  category: test
  summary: Test coverage[ ({found})] is below the project's minimum[ ({wanted})].
  advice:
    developer:
      - Add tests for the lines that the change brought in; the coverage report shows which are not run.
  examples:
    - log: | # recorded
        .
        ERROR: Coverage failure: total of 50 is less than fail-under=90
                                                                                                     [100%]
        ========================================== tests coverage ==========================================
        _________________________ coverage: platform linux, python 3.11.7-final-0 __________________________

        Name      Stmts   Miss  Cover
        -----------------------------
        cart.py       2      1    50%
        -----------------------------
        TOTAL         2      1    50%
        FAIL Required test coverage of 90% not reached. Total coverage: 50.00%
        1 passed in 0.03s
      summary: Test coverage (50.00%) is below the project's minimum (90%).

- id: exception
  match: |
    ^(?:E +|Uncaught |ERROR: (?:LoadError: )?|Caused by: |Exception in thread "[^"]+" )?(?P<message>(?:\w+\.)*(?:Type|Reference|Range|Name|Key|Index|Value|Attribute|Import|ZeroDivision|UnboundLocal|NotImplemented|Recursion|NoSuchMethod|NoMethod|Argument|UndefVar|Method|Assertion|NoClassDefFound)Error\b.*)
    ^(?:Unhandled exception\. |Caused by: |Exception in thread "[^"]+" )?(?P<message>(?:\w+\.)+(?:NullPointer|NullReference|IllegalArgument|IllegalState|ClassCast|ClassNotFound|\w*OutOfBounds|InvalidOperation)Exception\b.*)
    ^%{file}:%{line}:in .+?': (?P<message>.+ \((?:NoMethod|Name|Argument|Type|Key)Error\))
    ^(?P<message>Error in .+ : (?:could not find function|object .+ not found).*)
  unless: |
    fetch failed|Failed to fetch
  above: |
    ^File "%{file}", line %{line}
  owner: developer
  category: script
  role: hint
  summary: The program stopped[ at {file}:{line}] with {message}.
  advice:
    developer:
      - Start at the project's own file nearest to the error in the stack trace, and reproduce it locally[ with `{command}`].
  examples:
    - log: | # recorded
        Traceback (most recent call last):
          File "/builds/shop/web/cart.py", line 2, in <module>
            prices["tea"]
            ~~~~~~^^^^^^^
        KeyError: 'tea'
    - log: | # recorded
        /builds/shop/web/run.js:2
        cart.total
             ^

        TypeError: Cannot read properties of undefined (reading 'total')
            at Object.<anonymous> (/builds/shop/web/run.js:2:6)
    - log: | # recorded
        Exception in thread "main" java.lang.IllegalStateException: no prices
        	at Cart.main(Cart.java:1)
      summary: 'The program stopped with java.lang.IllegalStateException: no prices.'
    - log: | # recorded
        cart.rb:1:in `<main>': undefined method `total' for nil:NilClass (NoMethodError)

        nil.total
           ^^^^^^
      summary: The program stopped at cart.rb:1 with undefined method `total' for nil:NilClass (NoMethodError).

- id: data-syntax
  match: |
    (?P<message>yaml: line \d+: .+)
    (?P<message>(?:YAMLException|yaml\.\w+\.(?:Scanner|Parser)Error|Psych::SyntaxError|TOMLDecodeError): .+)
  owner: developer
  category: script
  role: hint
  summary: 'A configuration file cannot be parsed: {message}.'
  advice:
    developer:
      - Check the indentation and quoting at that line of the file that the command reads.
  examples:
    - log: |
        Error: yaml: line 4: did not find expected key
      summary: 'A configuration file cannot be parsed: yaml: line 4: did not find expected key.'

- id: broken-links
  match: |
    (?i)\b[1-9]\d* (?:dead|broken) links? found
    HTML-Proofer found \d+ failure
  owner: unknown
  category: lint
  role: hint
  summary: The link check found links that do not work.
  advice:
    developer:
      - Correct or remove the links that the log lists; if they open in your browser, the site was down, so retry.
  examples:
    - log: |
        ERROR: 2 dead links found!
      summary: The link check found links that do not work.

- id: docs-build
  match: |
    ^! (?P<message>LaTeX Error: .+|Undefined control sequence)
    ^(?P<message>Warning, treated as error)
    ^(?P<message>Aborted with \d+ warnings in strict mode)
    (?P<message>Liquid Exception: .+)
    (?P<message>Docusaurus found broken links)
  owner: developer
  category: build
  role: hint
  summary: 'The documentation does not build: {message}.'
  advice:
    developer:
      - Correct the page that the log names, and build it locally[ with `{command}`].
  examples:
    - log: |
        ! Undefined control sequence.
        l.4 \totl
      summary: 'The documentation does not build: Undefined control sequence.'
