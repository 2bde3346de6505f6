# JavaScript and TypeScript: package managers, compilers, bundlers, linters and test runners.

- id: node-lockfile
  match: |
    `npm ci` can only install packages when
    Your lockfile needs to be updated
    ERR_PNPM_(?:OUTDATED_LOCKFILE|LOCKFILE_CONFIG_MISMATCH)
    The lockfile would have been modified by this install
    lockfile had changes, but lockfile is frozen
  below: |
    (?:Missing: |Invalid: lock file's )%{package}
  owner: developer
  category: dependencies
  summary: The lock file does not match package.json[, starting with {package}].
  advice:
    developer:
      - Run the project's install command locally (`npm install`, `yarn install` or `pnpm install`) and commit the changed lock file.
  examples:
    - log: | # recorded
        npm error code EUSAGE
        npm error
        npm error `npm ci` can only install packages when your package.json and package-lock.json or npm-shrinkwrap.json are in sync. Please update your lock file with `npm install` before continuing.
        npm error
        npm error Missing: shop-core@1.0.0 from lock file
      summary: The lock file does not match package.json, starting with shop-core@1.0.0.
    - log: | # recorded
        [1/4] Resolving packages...
        error Your lockfile needs to be updated, but yarn was run with `--frozen-lockfile`.
        info Visit https://yarnpkg.com/en/docs/cli/install for documentation about this command.
      summary: The lock file does not match package.json.
    - log: | # recorded
         ERR_PNPM_OUTDATED_LOCKFILE  Cannot install with "frozen-lockfile" because pnpm-lock.yaml is not up to date with <ROOT>/package.json

        Note that in CI environments this setting is true by default. If you still need to run install in such cases, use "pnpm install --no-frozen-lockfile"

            Failure reason:
            specifiers in the lockfile ({}) don't match specs in package.json ({"shop-core":"file:core/shop-core-1.0.0.tgz"})
      summary: The lock file does not match package.json.
    - log: |
        ➤ YN0028: │ The lockfile would have been modified by this install, which is explicitly forbidden.
      summary: The lock file does not match package.json.

- id: node-no-lockfile
  match: |
    can only install with an existing package-lock\.json
    ERR_PNPM_NO_LOCKFILE
  owner: developer
  category: dependencies
  summary: The install needs a lock file, and the repository has none.
  advice:
    developer:
      - Run the install locally and commit the lock file; check that .gitignore does not exclude it.
  examples:
    - log: | # recorded
        npm error code EUSAGE
        npm error
        npm error The `npm ci` command can only install with an existing package-lock.json or
        npm error npm-shrinkwrap.json with lockfileVersion >= 1. Run an install with npm@5 or
        npm error later to generate a package-lock.json file, then try again.
      summary: The install needs a lock file, and the repository has none.

- id: node-peer-conflict
  match: |
    ^npm (?:error|ERR!) ERESOLVE (?:unable|could not)
    ERR_PNPM_PEER_DEP_ISSUES
  below: |
    peer(?:Optional)? (?P<peer>\S+) from %{package}
    Found: %{found}
  owner: developer
  category: dependencies
  summary: 'The versions in package.json conflict[: {package} needs {peer}][, but the project has {found}].'
  advice:
    developer:
      - Change one of the two to a version that the other accepts, run `npm install`, and commit both package.json and the lock file.
  examples:
    - log: | # recorded
        npm error code ERESOLVE
        npm error ERESOLVE unable to resolve dependency tree
        npm error
        npm error While resolving: web@1.0.0
        npm error Found: shop-core@1.0.0
        npm error node_modules/shop-core
        npm error   shop-core@"file:core/shop-core-1.0.0.tgz" from the root project
        npm error
        npm error Could not resolve dependency:
        npm error peer shop-core@"^2" from shop-ui@1.0.0
        npm error node_modules/shop-ui
        npm error   shop-ui@"file:ui/shop-ui-1.0.0.tgz" from the root project
        npm error
        npm error Fix the upstream dependency conflict, or retry this command with --force or --legacy-peer-deps to accept an incorrect (and potentially broken) dependency resolution.
      summary: 'The versions in package.json conflict: shop-ui@1.0.0 needs shop-core@"^2", but the project has shop-core@1.0.0.'

- id: node-version-missing
  match: |
    No matching version found for %{package}
    Couldn't find any versions for "%{package}"
  owner: developer
  category: dependencies
  summary: The registry has no version that matches {package}.
  advice:
    developer:
      - List the versions with `npm view NAME versions`, and correct the range in package.json.
  examples:
    - log: | # recorded
        npm error code ETARGET
        npm error notarget No matching version found for prettier@99.
        npm error notarget In most cases you or one of your dependencies are requesting a package version that doesn't exist.
      summary: The registry has no version that matches prettier@99.

- id: node-package-missing
  match: |
    404 +(?:The requested resource )?'%{package}' (?:could not be found|is not in)
    ERR_PNPM_FETCH_404.*/%{package}: Not Found
  owner: developer
  category: dependencies
  summary: The registry does not have the package {package}, or hides it from this job.
  advice:
    developer:
      - Check the name in package.json. For a private package, check that .npmrc names its registry and that the job gets the token.
  examples:
    - log: | # recorded
        npm error code E404
        npm error 404 Not Found - GET http://registry.example.test/shop-ui
        npm error 404
        npm error 404  The requested resource 'shop-ui@1' could not be found or you do not have permission to access it.
      summary: The registry does not have the package shop-ui@1, or hides it from this job.
    - log: | # recorded
         ERR_PNPM_FETCH_404  GET http://registry.example.test/shop-ui: Not Found - 404

        This error happened while installing a direct dependency of /builds/shop/web

        shop-ui is not in the npm registry, or you have no permission to fetch it.

        No authorization header was set for the request.

- id: node-engine
  match: |
    ^npm (?:error|ERR!) engine Not compatible with your version of node/npm: %{package}
    ^error %{package}: The engine "node" is incompatible
    ERR_PNPM_UNSUPPORTED_ENGINE
  below: |
    Required: \{"node":"(?P<wanted>[^"]+)
  owner: developer
  category: dependencies
  summary: The job's Node.js version does not suit a package[, {package}][, which needs {wanted}].
  advice:
    developer:
      - Choose a matching Node.js in the job's `image:`, or a version of the package that supports the present one.
  examples:
    - log: | # recorded
        npm error code EBADENGINE
        npm error engine Unsupported engine
        npm error engine Not compatible with your version of node/npm: web@1.0.0
        npm error notsup Not compatible with your version of node/npm: web@1.0.0
        npm error notsup Required: {"node":">=40"}
        npm error notsup Actual:   {"node":"v20.20.2","npm":"11.19.1"}
      summary: The job's Node.js version does not suit a package, web@1.0.0, which needs >=40.
    - log: | # recorded
        [1/5] Validating package.json...
        warning web@1.0.0: No license field
        error web@1.0.0: The engine "node" is incompatible with this module. Expected version ">=40". Got "20.20.2"
        error Found incompatible module.
      summary: The job's Node.js version does not suit a package, web@1.0.0.

- id: node-manifest
  match: |
    ^npm (?:error|ERR!) code EJSONPARSE
  owner: developer
  category: dependencies
  summary: package.json is not valid JSON.
  advice:
    developer:
      - Look in package.json for a trailing comma, a missing quote or a merge conflict marker.
  examples:
    - log: | # recorded
        npm error code EJSONPARSE
        npm error JSON.parse Invalid package.json: JSONParseError: Expected double-quoted property name in JSON at position 14 while parsing "{\"name\":\"web\",}\n"
        npm error JSON.parse Failed to parse JSON data.
        npm error JSON.parse Note: package.json must be actual JSON, not just JavaScript.
      summary: package.json is not valid JSON.

- id: node-script-missing
  match: |
    [Mm]issing script: "?%{script}
    ^error Command "%{script}" not found
  owner: developer
  category: script
  summary: package.json has no script named {script}.
  advice:
    developer:
      - Add it under "scripts" in package.json, or correct its name in the job's script.
  examples:
    - log: | # recorded
        npm error Missing script: "biuld"
        npm error
        npm error To see a list of scripts, run:
        npm error   npm run
      summary: package.json has no script named biuld.

- id: node-module-missing
  match: |
    Cannot find (?:module|package) '(?P<package>[\w@][^']*)'
  unless: |
    error TS\d
  owner: developer
  category: dependencies
  role: effect
  summary: The module {package} is imported but not installed.
  advice:
    developer:
      - Add its package to package.json and commit the lock file; if it is a dev dependency, check that the job installs those.
  examples:
    - log: | # recorded
        node:internal/modules/cjs/loader:1210
          throw err;
          ^

        Error: Cannot find module 'shop-ui'
        Require stack:
        - /builds/shop/web/run.js

- id: typescript
  match: |
    ^(?:\S+: |ERROR in )?%{file}(?:\(%{line},\d+\):|:%{line}:\d+ -) error (?P<code>(?:TS|NG)\d+): %{message}
    (?:^|error )(?P<code>TS\d{4,5}): %{message}
    ^Type error: %{message}
  above: |
    ^(?:ERROR in |\[tsl\] ERROR in )?(?P<file>\S+\.(?:tsx?|vue))[:(]%{line}
  owner: developer
  category: types
  summary: 'TypeScript rejects the code[ in {file}][:{line}]: {message}.'
  advice:
    developer:
      - Correct the code or its types[ at line {line} of {file}]; `npx tsc --noEmit` lists all such errors locally.
  examples:
    - log: | # recorded
        src/cart.ts(1,7): error TS2322: Type 'string' is not assignable to type 'number'.
      summary: 'TypeScript rejects the code in src/cart.ts:1: Type ''string'' is not assignable to type ''number''.'
    - log: | # recorded
        src/cart.ts:1:7 - error TS2322: Type 'string' is not assignable to type 'number'.

        1 const total: number = "3";
                ~~~~~


        Found 1 error in src/cart.ts:1
      summary: 'TypeScript rejects the code in src/cart.ts:1: Type ''string'' is not assignable to type ''number''.'
    - log: | # recorded
        src/cart.ts(1,21): error TS2307: Cannot find module './sums' or its corresponding type declarations.
      summary: 'TypeScript rejects the code in src/cart.ts:1: Cannot find module ''./sums'' or its corresponding type declarations.'
    - log: |
        Failed to compile.

        ./src/cart.tsx:4:7
        Type error: Type 'string' is not assignable to type 'number'.
      summary: 'TypeScript rejects the code in src/cart.tsx:4: Type ''string'' is not assignable to type ''number''.'

- id: bundler-import
  match: |
    Module not found: (?:Error: )?Can't resolve '%{module}'
    (?:Could not|[Ff]ailed to) resolve (?:import )?"%{module}"(?: from "%{file}"|$)
    Cannot find module '(?P<module>[./][^']*)'
  above: |
    ^ERROR\S* in %{file}
  below: |
    ^(?P<file>(?:[A-Z]:)?[^\s:(]+\.\w+):\d+:\d+:$
  owner: developer
  category: build
  summary: The import of {module}[ in {file}] cannot be found.
  advice:
    developer:
      - Check the path and its letter case (Linux tells Cart.js from cart.js), and that the file is committed or its package is in package.json.
  examples:
    - log: | # recorded
        assets by status 227 bytes [cached] 1 asset
        ./src/index.js 48 bytes [built] [code generated]

        ERROR[ERR_WEBPACK_MODULE_NOT_FOUND] in ./src/index.js 1:0-29
        Module not found: Error: Can't resolve './sums' in '/builds/shop/web/src'
        resolve './sums' in '/builds/shop/web/src'
    - log: | # recorded
        ✗ Build failed in 127ms
        error during build:
        Could not resolve "./sums" from "src/index.js"
        file: /builds/shop/web/src/index.js
    - log: | # recorded
        ✘ [ERROR] Could not resolve "./sums"

            src/index.js:1:20:
              1 │ import { sum } from "./sums";
                ╵                     ~~~~~~~~

        1 error
      summary: The import of ./sums in src/index.js cannot be found.

- id: bundler-error
  match: |
    ^(?P<file>\S+) \(%{line}:\d+\): (?P<message>".*" is not exported by "[^"]+")
    ^(?P<message>Module (?:parse|build) failed.*)
    ^✘ \[ERROR\] %{message}
    ^%{file}:%{line}:\d+: ERROR: (?P<message>(?:Expected|Unexpected|No matching export) .+)
    ^\[vite[\w:-]*\] (?P<message>.*(?:[Ee]rror|failed).*)
  unless: |
    Could not resolve|failed to resolve import
  above: |
    ^ERROR\S* in %{file}(?: %{line})?
  below: |
    ^(?P<file>(?:[A-Z]:)?[^\s:(]+\.\w+):%{line}:\d+:$
  owner: developer
  category: build
  summary: 'The bundler failed[ in {file}][:{line}]: {message}.'
  advice:
    developer:
      - Correct the code, and build locally[ with `{command}`] before you push.
  examples:
    - log: | # recorded
        vite v7.3.8 building client environment for production...
        transforming...
        ✓ 4 modules transformed.
        ✗ Build failed in 85ms
        error during build:
        src/index.js (1:9): "sum" is not exported by "src/sums.js", imported by "src/index.js".
        file: /builds/shop/web/src/index.js:1:9

        1: import { sum } from "./sums";
    - log: | # recorded
        assets by status 352 bytes [cached] 1 asset
        ./src/index.js 17 bytes [built] [code generated] [1 error]

        ERROR[ERR_WEBPACK_MODULE_PARSE] in ./src/index.js 1:15
        Module parse failed: Unexpected token (1:15)
        File was parsed as module type 'javascript/auto'.
        You may need an appropriate loader to handle this file type, currently no loaders are configured to process this file. See https://webpack.js.org/concepts#loaders
        > 1 | const total = (;
            |                ^
          2 |

        webpack 5.114.5 compiled with 1 error in 581 ms
      summary: 'The bundler failed in src/index.js:1: Module parse failed: Unexpected token (1:15).'

- id: sass
  match: |
    ^Error: %{message}
  next: |
    ^╷$
  below: |
    ^(?P<file>\S+\.s[ac]ss) %{line}:
  owner: developer
  category: build
  summary: 'Sass cannot compile the style sheet[ {file}][:{line}]: {message}.'
  advice:
    developer:
      - Correct the style sheet; a variable or mixin from another file needs its `@use`.
  examples:
    - log: | # recorded
        Error: Undefined variable.
          ╷
        1 │ a { color: $brand; }
          │            ^^^^^^
          ╵
          src/cart.scss 1:12  root stylesheet
      summary: 'Sass cannot compile the style sheet src/cart.scss:1: Undefined variable.'

- id: eslint
  match: |
    ^%{line}:\d+ +error +(?P<message>.+?)(?: {2,}\(?(?P<rule>[\w@/-]+)\)?)?$
    ^%{line}:\d+ +Error: (?P<message>.+?) {2,}(?P<rule>[\w@/-]+)$
    ^%{line}:\d+ +✖ +(?P<message>.+?) {2,}(?P<rule>[\w@/-]+)$
  above: |
    ^(?P<file>\S+\.\w+)$
  owner: developer
  category: lint
  summary: 'The linter rejects the code[ in {file}:{line}]: {message}[ ({rule})].'
  advice:
    developer:
      - Run the linter locally[ with `{command}`]; ESLint and Stylelint correct many findings themselves with `--fix`.
  examples:
    - log: | # recorded
        /builds/shop/web/src/cart.js
          1:7   error    'total' is assigned a value but never used  no-unused-vars
          1:18  warning  Expected '===' and instead saw '=='         eqeqeq

        ✖ 2 problems (1 error, 1 warning)
          0 errors and 1 warning potentially fixable with the `--fix` option.
    - log: | # recorded
        src/cart.css
          1:12  ✖  Unexpected invalid hex color "#ggg"  color-no-invalid-hex

        ✖ 1 problem (1 error, 0 warnings)
      summary: 'The linter rejects the code in src/cart.css:1: Unexpected invalid hex color "#ggg" (color-no-invalid-hex).'
    - log: | # recorded
        cart.yml
          1:1       warning  missing document start "---"  (document-start)
          2:4       error    syntax error: mapping values are not allowed here (syntax)
      summary: 'The linter rejects the code in cart.yml:2: syntax error: mapping values are not allowed here (syntax).'

- id: eslint-warnings
  match: |
    ESLint found too many warnings \(maximum: %{limit}\)
  owner: developer
  category: lint
  summary: ESLint found more warnings than the {limit} that the project allows.
  advice:
    developer:
      - Mend the warnings that the log lists; `npx eslint --fix .` corrects some itself.
  examples:
    - log: | # recorded
        /builds/shop/web/src/cart.js
          1:7  warning  Expected '===' and instead saw '=='  eqeqeq

        ✖ 1 problem (0 errors, 1 warning)
          0 errors and 1 warning potentially fixable with the `--fix` option.

        ESLint found too many warnings (maximum: 0).

- id: eslint-prettier
  match: |
    ^%{line}:\d+ +error +.* prettier/prettier$
  given: |
    prettier/prettier
  above: |
    ^(?P<file>\S+\.\w+)$
  owner: developer
  category: format
  summary: The code[ in {file}:{line}] is not formatted as Prettier requires.
  advice:
    developer:
      - Run `npx eslint --fix .` and commit the result.
  examples:
    - log: |
        /builds/shop/web/src/cart.js
          1:12  error  Delete `·`  prettier/prettier

- id: prettier
  match: |
    Code style issues found in
  above: |
    ^\[warn\] (?P<file>\S+)$
  owner: developer
  category: format
  summary: Some files are not formatted as Prettier requires[, such as {file}].
  advice:
    developer:
      - Run `npx prettier --write .` and commit the result.
  examples:
    - log: | # recorded
        Checking formatting...
        [warn] src/cart.js
        [warn] Code style issues found in the above file. Run Prettier with --write to fix.
      summary: Some files are not formatted as Prettier requires, such as src/cart.js.

- id: biome-format
  match: |
    Formatter would have printed the following
  above: |
    ^%{file} format ━
  owner: developer
  category: format
  summary: Some files are not formatted as Biome requires[, such as {file}].
  advice:
    developer:
      - Run `npx biome format --write .` and commit the result.
  examples:
    - log: | # recorded
        src/cart.js format ━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━

          × Formatter would have printed the following content:

            1   │ - const·total··=·1·==·2
              1 │ + const·total·=·1·==·2;
            2 2 │


        Checked 1 file in 10ms. No fixes applied.
        Found 1 error.
      summary: Some files are not formatted as Biome requires, such as src/cart.js.

- id: biome-lint
  match: |
    ^%{file}:%{line}:\d+ (?P<rule>lint/\S+) .*━━
  next: |
    ^[×✖] %{message}
  owner: developer
  category: lint
  summary: 'Biome rejects the code in {file}:{line}: {message} ({rule}).'
  advice:
    developer:
      - Run `npx biome lint --write .`, and mend by hand what remains.
  examples:
    - log: | # recorded
        src/cart.js:1:1 lint/suspicious/noDebugger  FIXABLE  ━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━

          × This is an unexpected use of the debugger statement.

          > 1 │ debugger;
              │ ^^^^^^^^^
            2 │
      summary: 'Biome rejects the code in src/cart.js:1: This is an unexpected use of the debugger statement (lint/suspicious/noDebugger).'

- id: jest
  match: |
    ^● (?P<test>.+)
    ^FAIL +(?:\|\S+\| )?%{file} > (?P<test>.+)
    ^FAIL +(?:\S+ )?(?P<file>\S+\.[cm]?[jt]sx?)(?: \(.*)?$
  given: |
    ^(?:FAIL |Tests: |Test Suites: |Test Files |Expected|expect\()
  unless: |
    ^● (?:Console|Test suite failed to run|Validation|Deprecation|\S+\.service)
  above: |
    ^FAIL +%{file}
  below: |
    ^(?P<message>(?:\w*Error: |expect\(|thrown: ).+)
    ^● (?P<test>.+)
  owner: developer
  category: test
  summary: 'A test[, "{test}",] failed[ in {file}][: {message}].'
  advice:
    developer:
      - Run it locally[ with `npx jest {file}` or `npx vitest run {file}`], and correct the code or the expectation.
  examples:
    - log: | # recorded
        FAIL ./cart.test.js
          ✕ adds tax (8 ms)

          ● adds tax

            expect(received).toBe(expected) // Object.is equality

            Expected: 12
            Received: 10

            > 1 | test("adds tax", () => { expect(10).toBe(12) })
                |                                     ^
              2 |

              at Object.toBe (cart.test.js:1:37)

        Test Suites: 1 failed, 1 total
        Tests:       1 failed, 1 total
        Snapshots:   0 total
        Time:        0.52 s
        Ran all test suites.
      summary: 'A test, "adds tax", failed in cart.test.js: expect(received).toBe(expected) // Object.is equality.'
    - log: |2 # recorded
         ❯ cart.test.js (1 test | 1 failed) 9ms
           × adds tax 8ms
             → expected 10 to be 12 // Object.is equality

        ⎯⎯⎯⎯⎯⎯⎯ Failed Tests 1 ⎯⎯⎯⎯⎯⎯⎯

         FAIL  cart.test.js > adds tax
        AssertionError: expected 10 to be 12 // Object.is equality

        - Expected
        + Received

        - 12
        + 10

         ❯ cart.test.js:1:37
              1| test("adds tax", () => { expect(10).toBe(12) })
      summary: 'A test, "adds tax", failed in cart.test.js: AssertionError: expected 10 to be 12 // Object.is equality.'

- id: jest-suite
  match: |
    ^● Test suite failed to run
  above: |
    ^FAIL +%{file}
  below: |
    ^%{message}
  owner: developer
  category: test
  summary: 'A test file[, {file},] could not be loaded[: {message}].'
  advice:
    developer:
      - Correct the import or the syntax that the message names; none of the file's tests ran.
  examples:
    - log: | # recorded
        FAIL ./cart.test.js
          ● Test suite failed to run

            Cannot find module './sums2' from 'cart.test.js'

            > 1 | require("./sums2")
                |                   ^
              2 |

              at Resolver._throwModNotFoundError (../../../tools/node_modules/jest-resolve/build/resolver.js:427:11)
              at Object.<anonymous> (cart.test.js:1:19)

        Test Suites: 1 failed, 1 total
        Tests:       0 total
        Snapshots:   0 total
        Time:        0.407 s, estimated 1 s
        Ran all test suites.
      summary: 'A test file, cart.test.js, could not be loaded: Cannot find module ''./sums2'' from ''cart.test.js''.'

- id: mocha
  match: |
    ^(?P<count>[1-9]\d*) failing$
  below: |
    ^(?P<message>\w*Error\b.*)
    ^1\) (?P<test>.*[^:])
  owner: developer
  category: test
  summary: 'A test[ of "{test}"] failed[: {message}].'
  advice:
    developer:
      - Run the tests locally[ with `{command}`]; `--grep NAME` picks one.
  examples:
    - log: |2 # recorded
          cart
            1) adds tax


          0 passing (9ms)
          1 failing

          1) cart
               adds tax:

              AssertionError [ERR_ASSERTION]: 10 == 12
              + expected - actual

              -10
              +12

              at Context.<anonymous> (test/cart.js:1:63)
      summary: 'A test of "cart" failed: AssertionError [ERR_ASSERTION]: 10 == 12.'

- id: playwright
  match: |
    ^\d+\) (?:\[[\w -]+\] › )?%{file}:%{line}:\d+ › (?P<test>[^─]+)
  below: |
    ^(?P<message>\w*Error: .+|Test timeout .+)
  owner: developer
  category: test
  summary: 'The browser test "{test}" in {file} failed[: {message}].'
  advice:
    developer:
      - Run it locally with `npx playwright test {file}:{line}`, or open its trace from the job's artifacts.
  examples:
    - log: |
        1) [chromium] › tests/cart.spec.ts:3:5 › adds tax ─────

            Error: expect(locator).toBeVisible() failed
      summary: 'The browser test "adds tax" in tests/cart.spec.ts failed: Error: expect(locator).toBeVisible() failed.'
