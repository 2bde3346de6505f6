# Python: installers, linters, type checkers and test runners.

- id: pip-package-missing
  match: |
    Could not find a version that satisfies the requirement %{package}
    No matching distribution found for %{package}
    Because %{package} was not found in the
    depends on %{package} .*which doesn't match any versions
  owner: developer
  category: dependencies
  role: effect
  summary: No release of {package} was found for the job's Python.
  advice:
    developer:
      - Check the name and the version, and that this release supports the Python version in the job's `image:`.
  examples:
    - log: | # recorded
        Looking in indexes: http://registry.example.test/simple
        ERROR: Could not find a version that satisfies the requirement shop-money==1.0 (from versions: none)
        ERROR: No matching distribution found for shop-money==1.0
      summary: No release of shop-money==1.0 was found for the job's Python.
    - log: | # recorded
        error: No solution found when resolving dependencies
          cause: Because shop-money was not found in the provided package locations and you require
                 shop-money, we can conclude that your requirements are unsatisfiable.
      summary: No release of shop-money was found for the job's Python.
  counterexamples:
    - log: |
        WARNING: Retrying (Retry(total=0, connect=None, read=None, redirect=None, status=None)) after connection broken by 'NewConnectionError('<pip._vendor.urllib3.connection.HTTPSConnection object at 0x7f>: Failed to establish a new connection: [Errno -3] Temporary failure in name resolution')': /simple/flask/
        ERROR: Could not find a version that satisfies the requirement flask (from versions: none)

- id: pip-version-missing
  match: |
    Could not find a version that satisfies the requirement %{package} .*\(from versions: (?:.*, )?(?P<newest>\d[^\s,)]*)\)
  owner: developer
  category: dependencies
  summary: No release matches {package}; the newest for the job's Python is {newest}.
  advice:
    developer:
      - Correct the version, or choose a newer Python in the job's `image:` if that release needs one.
  examples:
    - log: |
        ERROR: Could not find a version that satisfies the requirement six==99 (from versions: 1.15.0, 1.16.0)
      summary: No release matches six==99; the newest for the job's Python is 1.16.0.

- id: python-conflict
  match: |
    Cannot install (?P<packages>.+) because these package versions have conflicting
    version solving failed
    No solution found when resolving
    ERROR: Package '(?P<packages>[^']+)' requires a different Python
    (?:UnsatisfiableError|ResolvePackageNotFound|PackagesNotFoundError):
  unless: |
    was not found in the|doesn't match any versions
  owner: developer
  category: dependencies
  summary: 'The required package versions cannot be installed together[: {packages}].'
  advice:
    developer:
      - Loosen or update one of the pins that the log names, and regenerate the lock file if there is one.
  examples:
    - log: | # recorded
        ERROR: Cannot install six==1.15.0 and six==1.16.0 because these package versions have conflicting dependencies.
        ERROR: ResolutionImpossible: for help visit https://pip.pypa.io/en/latest/topics/dependency-resolution/#dealing-with-dependency-conflicts
      summary: 'The required package versions cannot be installed together: six==1.15.0 and six==1.16.0.'

- id: python-lockfile
  match: |
    changed significantly since (?P<lock>poetry\.lock)
    lockfile at `(?P<lock>uv\.lock)`.*`--locked` was provided
    Your (?P<lock>Pipfile\.lock) \(\w+\) is out of date
  owner: developer
  category: dependencies
  summary: '{lock} is missing or does not match the project''s declared dependencies.'
  advice:
    developer:
      - Run `poetry lock`, `uv lock` or `pipenv lock`, whichever the project uses, and commit {lock}.
  examples:
    - log: | # recorded
        Error: pyproject.toml changed significantly since poetry.lock was last generated. Run `poetry lock` to fix the lock file.
      summary: poetry.lock is missing or does not match the project's declared dependencies.
    - log: | # recorded
        Using CPython 3.11.7 interpreter at: /usr/local/bin/python3
        error: Unable to find lockfile at `uv.lock`, but `--locked` was provided. To create a lockfile, run
               `uv lock` or `uv sync` without the flag.
      summary: uv.lock is missing or does not match the project's declared dependencies.

- id: python-wheel
  match: |
    Failed (?:building wheel for|to build) `?%{package}
    ^error: metadata-generation-failed
  owner: developer
  category: dependencies
  role: hint
  summary: A Python package[, {package},] could not be built from source.
  advice:
    developer:
      - Choose a release that has a wheel for the job's Python, or install the compiler and headers that the lines above ask for.
  examples:
    - log: |
        error: subprocess-exited-with-error
        ERROR: Failed building wheel for psycopg2
      summary: A Python package, psycopg2, could not be built from source.

- id: python-import
  match: |
    ModuleNotFoundError: No module named '%{module}'
    (?:ImportError|python[\d.]*): No module named '?%{module}
  owner: developer
  category: dependencies
  role: effect
  summary: The Python module {module} is imported but not installed.
  advice:
    developer:
      - Add its package to the project's requirements; if it is the project's own, check its path and that it is committed.
  examples:
    - log: | # recorded
        Traceback (most recent call last):
          File "/builds/shop/web/cart.py", line 1, in <module>
            import money
        ModuleNotFoundError: No module named 'money'
    - log: | # recorded
        ============================================== ERRORS ==============================================
        _______________________________ ERROR collecting tests/test_cart.py ________________________________
        ImportError while importing test module '/builds/shop/web/tests/test_cart.py'.
        Hint: make sure your test modules/packages have valid Python names.
        Traceback:
        tests/test_cart.py:1: in <module>
            import money
        E   ModuleNotFoundError: No module named 'money'
        ===================================== short test summary info ======================================
        ERROR tests/test_cart.py
        !!!!!!!!!!!!!!!!!!!!!!!!!!!!!! Interrupted: 1 error during collection !!!!!!!!!!!!!!!!!!!!!!!!!!!!!!
        1 error in 0.12s

- id: syntax-error
  match: |
    ^(?:E +)?(?:Syntax|Indentation|Tab)Error: %{message}
  unless: |
    JSON
  above: |
    ^(?:E +)?File "%{file}", line %{line}
    ^(?P<file>\S+\.[cm]?[jt]sx?):%{line}$
  owner: developer
  category: build
  summary: 'There is a syntax error[ in {file}:{line}]: {message}.'
  advice:
    developer:
      - Correct the line; if it is valid on your machine, compare your language version with the job's.
  examples:
    - log: |2 # recorded
          File "/builds/shop/web/cart.py", line 1
            def total(:
                      ^
        SyntaxError: invalid syntax
    - log: | # recorded
        /builds/shop/web/src/index.js:1
        const total = (;
                       ^

        SyntaxError: Unexpected token ';'

- id: pytest
  match: |
    ^(?:FAILED|ERROR) (?P<test>(?P<id>\S+?::[\w:]+)\S*)(?:.*? - %{message})?
    ^(?P<test>(?P<id>\S+\.py::[\w:]+)\S*) (?:FAILED|ERROR)\b
    ^_{3,} (?P<test>(?:\w+\.)?test\S*) _{3,}$
  below: |
    ^FAILED (?P<id>\S+?::[\w:]+)
    ^E {3}%{message}
  owner: developer
  category: test
  summary: 'The test {test} failed[: {message}].'
  advice:
    developer:
      - Run it locally[ with `pytest {id}`], and correct the code or the expectation.
  examples:
    - log: | # recorded
        F                                                                                            [100%]
        ============================================= FAILURES =============================================
        ____________________________________________ test_total ____________________________________________

            def test_total():
        >       assert 10 == 12
        E       assert 10 == 12

        tests/test_cart.py:2: AssertionError
        ===================================== short test summary info ======================================
        FAILED tests/test_cart.py::test_total - assert 10 == 12
        1 failed in 0.02s
      summary: 'The test tests/test_cart.py::test_total failed: assert 10 == 12.'

- id: pytest-collection
  match: |
    ^_+ ERROR collecting %{file}
  below: |
    ^E {3}%{message}
  owner: developer
  category: test
  role: hint
  summary: 'pytest could not load {file}[: {message}].'
  advice:
    developer:
      - Run `pytest --collect-only` locally, and correct what fails on import.
  examples:
    - log: |
        ________ ERROR collecting tests/test_cart.py ________
        E   DeprecationWarning: total() is deprecated
      summary: 'pytest could not load tests/test_cart.py: DeprecationWarning: total() is deprecated.'

- id: unittest
  match: |
    ^(?:FAIL|ERROR): %{test} \([\w.]+\)
  below: |
    ^(?P<message>[\w.]*(?:Error|Exception): .+)
  owner: developer
  category: test
  summary: 'The test {test} failed[: {message}].'
  advice:
    developer:
      - Run it locally with `python -m unittest -k {test}`, and correct the code or the expectation.
  examples:
    - log: | # recorded
        F
        ======================================================================
        FAIL: test_total (test_cart.CartTest.test_total)
        ----------------------------------------------------------------------
        Traceback (most recent call last):
          File "/builds/shop/web/test_cart.py", line 3, in test_total
            def test_total(self): self.assertEqual(10, 12)
                                  ^^^^^^^^^^^^^^^^^^^^^^^^
        AssertionError: 10 != 12

        ----------------------------------------------------------------------
        Ran 1 test in 0.001s

        FAILED (failures=1)

- id: python-types
  match: |
    ^(?P<file>\S+\.pyi?):%{line}(?::\d+)?(?::| -) error: %{message}
  owner: developer
  category: types
  summary: 'The type checker rejects the code in {file}:{line}: {message}.'
  advice:
    developer:
      - Correct the code or its annotations, and check locally[ with `{command}`].
  examples:
    - log: | # recorded
        cart.py:3: error: Incompatible types in assignment (expression has type "str", variable has type "int")  [assignment]
        Found 1 error in 1 file (checked 1 source file)
      summary: 'The type checker rejects the code in cart.py:3: Incompatible types in assignment (expression has type "str", variable has type "int") [assignment].'
    - log: |
        /builds/shop/web/cart.py:3:14 - error: Type "str" is not assignable to declared type "int" (reportAssignmentType)

- id: python-lint
  match: |
    ^(?P<file>\S+\.py):%{line}:(?:\d+:)? (?P<rule>[A-Z]{1,5}\d{3,4}):? (?:\[\*\] )?%{message}
  owner: developer
  category: lint
  summary: 'The linter rejects the code in {file}:{line}: {message} ({rule}).'
  advice:
    developer:
      - Correct that line and run the linter locally[ with `{command}`]; `ruff check --fix` mends many findings itself.
  examples:
    - log: | # recorded
        cart.py:1:1: F401 'sys' imported but unused
        cart.py:2:1: F401 'os' imported but unused
        cart.py:3:11: E221 multiple spaces before operator
      summary: 'The linter rejects the code in cart.py:1: ''sys'' imported but unused (F401).'
    - log: | # recorded
        ************* Module cart
        cart.py:1:0: W0611: Unused import sys (unused-import)
        cart.py:2:0: W0611: Unused import os (unused-import)

        ----------------------------------------------------------------------
        Your code has been rated at 3.33/10 -- below fail-under threshold (10)
      summary: 'The linter rejects the code in cart.py:1: Unused import sys (unused-import) (W0611).'

- id: ruff
  match: |
    ^(?P<rule>[A-Z]{1,5}\d{3,4}) (?:\[\*\] )?%{message}
  next: |
    ^--> %{file}:%{line}
  owner: developer
  category: lint
  summary: 'Ruff rejects the code in {file}:{line}: {message} ({rule}).'
  advice:
    developer:
      - Run `ruff check --fix`, and mend by hand what remains.
  examples:
    - log: | # recorded
        F401 [*] `sys` imported but unused
         --> cart.py:1:8
          |
        1 | import sys
          |        ^^^
        2 | import os
        3 | total: int  = "3"
          |
        help: Remove unused import: `sys`
      summary: 'Ruff rejects the code in cart.py:1: `sys` imported but unused (F401).'

- id: python-format
  match: |
    ^[Ww]ould reformat:? %{file}
    ^unformatted: File would be reformatted
    %{file} Imports are incorrectly sorted
  below: |
    ^--> %{file}
  owner: developer
  category: format
  summary: Some files are not formatted as the project requires[, such as {file}].
  advice:
    developer:
      - Run the same formatter without its check option (`black .`, `ruff format` or `isort .`) and commit the result.
  examples:
    - log: | # recorded
        would reformat cart.py

        Oh no! 💥 💔 💥
        1 file would be reformatted.
      summary: Some files are not formatted as the project requires, such as cart.py.
    - log: | # recorded
        unformatted: File would be reformatted
         --> cart.py:3:1
          |
        2 | import os
          - total: int  = "3"
        3 +
        4 + total: int = "3"
          |

        1 file would be reformatted
      summary: Some files are not formatted as the project requires, such as cart.py.
    - log: | # recorded
        ERROR: /builds/shop/web/cart.py Imports are incorrectly sorted and/or formatted.

- id: pre-commit
  match: |
    ^- hook id: %{hook}
  unless: |
    \.{5}(?:Passed|Skipped)$
  above: |
    \.{5}Failed
  owner: developer
  category: lint
  role: hint
  summary: The pre-commit hook {hook} failed.
  advice:
    developer:
      - Run `pre-commit run {hook} --all-files` locally, and commit what it changes.
  examples:
    - log: | # recorded
        no todo..................................................................Failed
        - hook id: no-todo
        - exit code: 1
      summary: The pre-commit hook no-todo failed.
