# PHP: Composer, PHPUnit, PHPStan and the style checkers.

- id: composer-lockfile
  match: |
    Required (?:\(in require-dev\) )?package "%{package}" is (?:not present )?in the lock file
    Your lock file does not contain a compatible set of packages
  owner: developer
  category: dependencies
  summary: composer.lock does not match composer.json or the job's PHP[, starting with {package}].
  advice:
    developer:
      - Run `composer update {package}` with the job's PHP version, and commit composer.lock.
  examples:
    - log: | # recorded
        Installing dependencies from lock file (including require-dev)
        Verifying lock file contents can be installed on current platform.
        Warning: The lock file is not up to date with the latest changes in composer.json. You may be getting outdated dependencies. It is recommended that you run `composer update` or `composer update <package name>`.
        - Required package "shop/money" is not present in the lock file.
      summary: composer.lock does not match composer.json or the job's PHP, starting with shop/money.

- id: composer-resolve
  match: |
    Your requirements could not be resolved to an installable set
  below: |
    ^- %{message}
  owner: developer
  category: dependencies
  summary: 'Composer cannot satisfy the requirements[: {message}].'
  advice:
    developer:
      - Correct the constraint in composer.json, or add the PHP version or extension that it asks for to the job's image.
  examples:
    - log: | # recorded
        Loading composer repositories with package information
        Updating dependencies
        Your requirements could not be resolved to an installable set of packages.

          Problem 1
            - Root composer.json requires shop/money, it could not be found in any version, there may be a typo in the package name.
      summary: 'Composer cannot satisfy the requirements: Root composer.json requires shop/money, it could not be found in any version, there may be a typo in the package name.'

- id: php-syntax
  match: |
    Parse error: +(?P<message>.+) in %{file} on line %{line}
  owner: developer
  category: build
  summary: 'PHP cannot parse {file}:{line}: {message}.'
  advice:
    developer:
      - Correct the line and check with `php -l {file}`; new syntax needs a new enough PHP in the job.
  examples:
    - log: | # recorded
        PHP Parse error:  syntax error, unexpected token ";" in cart.php on line 2
        Errors parsing cart.php
      summary: 'PHP cannot parse cart.php:2: syntax error, unexpected token ";".'

- id: php-fatal
  match: |
    Fatal error: +(?:Uncaught )?(?P<message>.+) in %{file}(?::| on line )%{line}
  owner: developer
  category: script
  role: hint
  summary: 'PHP stopped at {file}:{line}: {message}.'
  advice:
    developer:
      - Correct that line, and reproduce it locally[ with `{command}`].
  examples:
    - log: | # recorded
        PHP Fatal error:  Uncaught Error: Call to undefined function total() in /builds/shop/web/cart.php:2
        Stack trace:
        #0 {main}
          thrown in /builds/shop/web/cart.php on line 2

- id: phpunit
  match: |
    ^\d+\) (?P<test>[\w\\]+::\w+)
  below: |
    ^%{message}
  owner: developer
  category: test
  summary: 'The test {test} failed[: {message}].'
  advice:
    developer:
      - Run it locally with `vendor/bin/phpunit --filter NAME`, and correct the code or the expectation.
  examples:
    - log: | # recorded
        PHPUnit 9.6.7 by Sebastian Bergmann and contributors.

        F                                                                   1 / 1 (100%)

        Time: 00:00.005, Memory: 4.00 MB

        There was 1 failure:

        1) CartTest::testTotal
        Failed asserting that 10 is identical to 12.

        /builds/shop/web/CartTest.php:2

        FAILURES!
        Tests: 1, Assertions: 1, Failures: 1.

- id: phpcs
  match: |
    ^FOUND \d+ ERRORS? (?:AND \d+ WARNINGS? )?AFFECTING
  above: |
    ^FILE: %{file}
  owner: developer
  category: lint
  summary: PHP_CodeSniffer found violations of the coding standard[ in {file}].
  advice:
    developer:
      - Run `vendor/bin/phpcbf`, and mend by hand what remains.
  examples:
    - log: | # recorded
        FILE: /builds/shop/web/cart.php
        ----------------------------------------------------------------------
        FOUND 5 ERRORS AFFECTING 2 LINES
        ----------------------------------------------------------------------
         1 | ERROR | [x] Header blocks must be separated by a single blank
           |       |     line
         2 | ERROR | [x] Expected 1 space(s) after IF keyword; 0 found
         2 | ERROR | [x] Expected 1 space(s) after closing parenthesis; found
           |       |     0
         2 | ERROR | [x] Newline required after opening brace
         2 | ERROR | [x] Closing brace must be on a line by itself
        ----------------------------------------------------------------------
        PHPCBF CAN FIX THE 5 MARKED SNIFF VIOLATIONS AUTOMATICALLY
        ----------------------------------------------------------------------

        Time: 49ms; Memory: 6MB

- id: php-types
  match: |
    ^\[ERROR\] Found \d+ errors?$
    ^ERROR: (?P<message>[A-Z]\w+) - %{file}:\d+:\d+ - 
  above: |
    ^Line +%{file}
    ^\d+ {2,}%{message}
  owner: developer
  category: types
  summary: 'Static analysis rejects the code[ in {file}][: {message}].'
  advice:
    developer:
      - Correct the code or its type annotations, and check locally[ with `{command}`].
  examples:
    - log: |
        Line   src/Cart.php
        ------ ------------
         12     Method Cart::total() should return int but returns string.
        ------ ------------
        [ERROR] Found 1 error
      summary: 'Static analysis rejects the code in src/Cart.php: Method Cart::total() should return int but returns string.'
