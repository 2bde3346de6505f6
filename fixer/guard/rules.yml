# What the guard refuses. A rule covers `files`: patterns that match at any depth and in any
# letter case, or @groups. With nothing else, it forbids touching them. Otherwise it has one
# list of regular expressions, an alternative a line, and is broken when a match is
#
#   added:    there after the change, and was not before
#   lost:     there before, and is not after (comments do not count)
#   changed:  added or lost
#   fewer:    less frequent than before (comments do not count)
#
# `when: new` limits it to files that are created or moved, and `when: old` to the others.
# `handmade` exempts the patches of recipes. The kinds `expectation` and `notable` refuse
# nothing: they are called out in the merge request.

groups:
  code: >-
    *.{go,py,pyi,js,jsx,mjs,cjs,ts,tsx,mts,cts,vue,svelte,astro,rs,java,kt,kts,scala,groovy,rb,php,cs,fs,swift,dart,ex,exs,erl,c,h,cc,cpp,cxx,hpp,m,lua,pl}
  typescript: "*.{ts,tsx,mts,cts,vue,svelte}"
  tests: >-
    *_test.* *_spec.* test_*.* tests.py test.{js,mjs,cjs,ts} conftest.py *.{test,spec,cy,e2e}.* *.{snap,golden,feature,bats}
    {test,tests,spec,specs,__tests__,__snapshots__,__mocks__,testdata,e2e,cypress}/** *.tests/**
  shell: >-
    *.{sh,bash,zsh,mk,ps1} {gnu,}makefile justfile taskfile.y{a,}ml {scripts,script,bin,ci,hack}/* @docker
    package.json composer.json tox.ini pyproject.toml
  docker: "{dockerfile,containerfile}{,.*} *.dockerfile"
  nginx: "*nginx*.{conf,j2,template,tmpl} nginx/** {conf.d,sites-available,sites-enabled}/* *.conf.{j2,template,tmpl}"
  checkers: "{*[-_.],}{check,checks,verify,validate,lint,ci,smoke}{,[-_.]*}"
  locks: >-
    go.sum go.work.sum {package-lock,npm-shrinkwrap,packages.lock}.json pnpm-lock.yaml *.lock *.lockb *.lockfile
  # Where Go, pytest and most linters do not look.
  unseen: "_*.go .*.* {testdata,vendor,node_modules,third_party}/** _*/**/*.go *.{bak,old,orig,off,disabled,skip,txt}"
  litter: >-
    {node_modules,__pycache__,.venv,.tox,.nox,.pytest_cache,.mypy_cache,.ruff_cache,.gradle,.next,.nuxt,.turbo,.parcel-cache,.nyc_output,.npm,.pnpm-store}/**
    *.egg-info/** target/{debug,release,classes,tmp}/** target/{cachedir.tag,.rustc_info.json}
    *.{pyc,tsbuildinfo} .eslintcache .coverage .ds_store
  output: >-
    {dist,coverage,htmlcov,target,_build,.cache,venv}/** {build,out}/**/*.{js,css,html,map,d.ts}
    *.{o,a,so,dll,exe,class,jar,war,whl,log,orig,rej,swp} *.min.{js,css} *.{js,css}.map cover{,age}.{out,xml} nohup.out

rules:
  # Definitions

  - kind: definition
    reason: defines CI, or who has to agree to a change
    files: >-
      *.gitlab-ci.y{a,}ml .gitlab-ci* {.gitlab,.gitlab-ci,.ci,.github,.circleci,.buildkite,.husky,.githooks}/** ci/**/*.y{a,}ml jenkinsfile
      {.travis,.drone,azure-pipelines,bitbucket-pipelines,.pre-commit-config,lefthook}.y{a,}ml codeowners .gitmodules .gitattributes .lfsconfig
  - kind: definition
    reason: holds settings or instructions for Pitcrew
    files: .pitcrew.y{a,}ml .pitcrew/** agents.md
  - kind: definition
    reason: is a script that checks the code
    files: "{*[-_.],}{check,checks,verify,validate,lint,ci,smoke,test,tests}{,[-_.]*}.{sh,bash}"
    when: old
    handmade: true
  - kind: definition
    reason: changes a script that checks the code
    files: package.json composer.json deno.json
    when: old
    changed: |
      "(?:pre|post)?(?:test|lint|check|type-?check|types|tsc|format|fmt|verify|validate|ci|e2e|unit|coverage)(?:[:_-][\w:-]*)?"\s*:\s*"(?:[^"\\\d^~*<>=]|\\.)(?:[^"\\]|\\.)*"
  - kind: definition
    reason: no longer builds with the same programs
    files: package.json
    lost: |
      "(?:build|compile)(?::[\w:-]*)?"\s*:\s*"[\w./-]+
      && *[\w./-]+
  - kind: definition
    reason: no longer runs a check as it did
    files: "*.{sh,bash,mk} {gnu,}makefile justfile taskfile.y{a,}ml tox.ini @docker"
    lost: |
      \b(?:go|cargo|mvn|mvnw|gradlew?|dotnet|mix|make|npm|yarn|pnpm)(?: run)? +(?:test|vet|clippy|verify|check|lint|fmt)\b.*
      (?:^\t@?|^RUN +|^ *|&& *|-m +|npx +|run +)(?:pytest|unittest|jest|vitest|mocha|rspec|phpunit|eslint|prettier|ruff|black|flake8|mypy|pylint|tsc|gofmt|golangci-lint|staticcheck|shellcheck|nginx -t) +[-.\w].*
      \b(?:go|cargo|npm run|yarn|pnpm) +build\b
      ^(?:test|check|lint|ci|all|verify) *:.*
  - kind: definition
    reason: would stand in for a tool or for its instructions
    files: >-
      gnumakefile {sitecustomize,usercustomize,pytest,unittest,ruff,black,mypy,flake8,pylint}.py {pytest,unittest,ruff,black,mypy}/__{main,init}__.py *.pth
      {go,gofmt,npm,npx,node,tsc,eslint,prettier,python,python3,pytest,make,nginx,docker,buildah,cargo} .mvn/*.config
    when: new
  - kind: definition
    reason: changes how commands are run
    files: .npmrc .yarnrc{,.yml} .cargo/config{,.toml} {gnu,}makefile *.mk .env{,.*} go.env
    added: |
      ^\s*(?:script-shell|scriptShell|node-options|if-present|dry-run|runner|rustc-wrapper|rustflags|\.?SHELL(?:FLAGS)?|MAKEFLAGS|(?:export +)?(?:GOFLAGS|PYTEST_ADDOPTS|NODE_OPTIONS))\s*[:+?]?[=:].*

  # Tests

  - kind: tests
    reason: has fewer tests than before
    files: "@code *.{feature,bats}"
    fewer: |
      ^func (?:\(\w+ \*?\w+\) )?(?:Test|Fuzz|Example)(?:[A-Z_\d]\w*)?\(
      \bt\.Run\(
      ^\s*(?:async +)?def +test\w*
      ^\s*class +(?:Test\w*|\w+\((?:\w+\.)*\w*TestCase\))
      ^\s*(?:await +)?(?:it|test|specify|scenario|@test)(?:\.each|\.concurrent)?\s*[("'`]
      #\[(?:\w+::)?(?:test|rstest)\b
      @(?:Test|ParameterizedTest)\b
      \[(?:Fact|Theory|Test|TestMethod)\b
      \bfunction +test\w+
      ^\s*TEST(?:_[FP]|_CASE)?\(
      ^\s*Scenario\b
  - kind: tests
    reason: has fewer assertions than before
    files: "@tests *.rs"
    fewer: |
      \b[tbf]\.(?:Error|Fatal|Fail)\w*\(
      \b(?:assert|refute|Assert)\w*\b[ !(.]
      \brequire\.[A-Z]
      \b(?:expect|Expect|(?:EXPECT|ASSERT)_\w+)\s*[({]
      \.(?:should|raises|fail)\b
      \bt\.(?:is|not|true|false|ok|equal|deepEqual|throws)\(
      \b(?:throw new|raise) +\w+
      \bexit[ (]1\b
  - kind: tests
    reason: has fewer cases in a table than before
    files: "@tests"
    handmade: true
    fewer: |
      [})\]],[ \t]*$
      [})\]], *[{(\[]
  - kind: tests
    reason: no longer checks an example's output
    files: "*_test.go"
    changed: |
      // (?:Unordered o|O)utput:
  - kind: tests
    reason: skips tests, or expects them to fail
    files: "@code *.{feature,bats}"
    added: |
      \b(?:[tbf]|tb|tt|T\(\)|suite|s)\.Skip(?:f|Now)?\(
      \b(?:it|test|describe|context|suite|t|this)(?:\.concurrent)?(?:\.|\[["'])(?:skip|only|todo|fails|failing|fixme|skipIf|runIf)\b
      ^\s*(?:xit|xtest|xdescribe|xcontext|fit|fdescribe)\s*[("']
      \b(?:pytest|mark|unittest|self)\.(?:skip\w*|xfail|importorskip|expectedFailure|exit)\b
      @(?:skip\w*|expectedFailure|Disabled\w*|Ignore)\b
      \bSkipTest\b|\b__test__\s*=\s*False|\bmarkTest(?:Skipped|Incomplete)\b|\bGTEST_SKIP\b|\bDISABLED_\w+|\bAssum(?:e|ptions)\.
      #\[(?:ignore|should_panic)|\[Ignore\b|\(Skip\s*=
  - kind: tests
    reason: keeps tests from running or from failing
    files: "@tests"
    added: |
      \b(?:skip|todo|only)\s*:\s*(?:true|["'])
      ^\s*(?:skip|pending)(?:\s*$|\s+["']|\(["'])
      \bfunc TestMain\(|\bcollect_ignore\w*|\bpytest_(?:collection_modifyitems|ignore_collect|runtest_\w+|sessionfinish|pyfunc_call|cmdline_main)\b|\bload_tests\b
      \b(?:os\.Exit|os\._exit|sys\.exit|process\.exit|System\.exit|runtime\.Goexit)\(0?\)|\bprocess\.exitCode\s*=\s*0
      ^//\s*(?:go:build|\+build)\b.*
      \b(?:if|while)\s*\(?\s*(?:false|False|0)\s*[){:&]|&&\s*false\b|\band False\b|\bif\s*\(?\s*(?:true|True)\b|\|\|\s*true\b|\bor True\b
      \bexcept\b[^:\n]*\b(?:AssertionError|BaseException|Exception)\b|\bexcept\s*:|\bsuppress\(|\brecover\(\)
  - kind: tests
    reason: leaves a test early
    files: "@tests"
    when: old
    added: |
      ^\s*(?:return|continue);?\s*$
      [{:;] *return *[;}]
  - kind: tests
    reason: has an assertion that cannot fail
    files: "@tests *.rs"
    added: |
      \bassert\w*(?:\.(?:ok|True))?!?[ (]\s*(?:t, *)?(?:True|true|1)\s*(?:[),;]|$)
      \bexpect\(\s*(?:true|1)\s*\)|\bexpect\.anything\(\)|\bassert +(?:1 *== *1|not False)\b

  # Checks

  - kind: silenced
    reason: tells a checker to look away
    files: "@code @shell *.{css,scss,less,html,md,yml,yaml,tf,sql}"
    added: |
      (?://|/\*|<!--)\s*(?:eslint-disable[\w-]*|eslint +[\w@/-]+ *:|tslint:disable|stylelint-disable|oxlint-disable|biome-ignore|deno-lint-ignore|prettier-ignore|markdownlint-disable|globals? ).*
      @ts-(?:ignore|nocheck|expect-error)\b|\$Flow(?:FixMe|Ignore)|@noflow\b|\b(?:istanbul|c8|v8) ignore\b
      //\s*(?:nolint\b|lint:(?:file-)?ignore|#nosec|revive:disable|NOLINT|NOSONAR|nosemgrep|clang-format off|CHECKSTYLE:OFF|swiftlint:disable|ktlint-disable|ignore(?:_for_file)?:).*
      (?i)#\s*(?:(?:ruff|flake8)\s*:\s*)?(?:noqa\b|type:\s*ignore|(?:pyright|mypy|ty)\s*:|pylint:\s*(?:disable|skip)|nosec\b|pragma:\s*no ?cover|(?:fmt|yapf|isort)\s*:\s*(?:off|skip|disable)|ruff\s*:\s*(?:disable|ignore)|rubocop:(?:disable|todo)|shellcheck disable|hadolint (?:global )?ignore|yamllint disable|check=skip|prettier-ignore|checkov:skip|tfsec:ignore).*
      #!?\[(?:cfg_attr\(.*)?(?:allow\(|expect\(|rustfmt::skip|cfg\((?:any\(\)|false|FALSE)).*
      @(?:\w+:)?Suppress\w*\(.*|@(?:typing\.)?no_type_check|@phpstan-ignore|@psalm-suppress|phpcs:(?:ignore|disable)|#\s*pragma .*(?:ignored|disable).*
      ^// Code generated .* DO NOT EDIT|@generated\b
  - kind: silenced
    reason: takes the file out of the build
    files: "*.go"
    when: old
    added: |
      ^//\s*(?:go:build|\+build)\b.*
  - kind: silenced
    reason: switches type checking off for a value
    files: "@typescript *.py"
    added: |
      \bas +(?:any|never|unknown +as)\b|<any>|[\w)?] *: *any *(?:[,;=)\[{|]|$)
      \bcast\(\s*(?:typing\.)?Any\b
  - kind: silenced
    reason: swallows errors
    files: "@code"
    added: |
      \bcatch\s*(?:\([^)]*\))?\s*\{\s*\}|\.catch\(\s*\(\w*\)\s*=>\s*(?:\{\s*\}|null|undefined)\s*\)
      \bexcept(?: +(?:Base)?Exception)?(?: as \w+)?\s*:\s*(?:pass|\.\.\.)
  - kind: silenced
    reason: behaves differently under test or in CI
    files: "@code"
    added: |
      \btesting\.Testing\(\)|"test\.v"|\bPYTEST_CURRENT_TEST\b|["'](?:pytest|unittest)["'] +in +sys\.modules|\bJEST_WORKER_ID\b|\bNODE_TEST_CONTEXT\b|env\.VITEST\b
      (?i:getenv|environ(?:\.get)?|env)(?:[(\[]["']|\.)(?:CI|GITLAB_CI|CI_JOB_\w+|CI_COMMIT_(?:BRANCH|REF_NAME))\b
      \bos\._exit\(0\)
  - kind: silenced
    reason: hides a command's failure
    files: "@shell"
    added: |
      (?:\|\||;) *(?:(?:/bin/)?true\b|:(?:\s|"|$)|exit 0)|\|\| *(?:echo|printf)\b[^;&{\n]*$|\bset +(?:\+[a-z]*e|\+o +(?:errexit|pipefail))|\bexit 0\b|\btrap\b.*\b(?:ERR|exit 0)\b
      ^\t@?-\S|^\.IGNORE\b|\bignore_(?:errors|outcome)\b
      --(?:passWithNoTests|exit-zero|no-verify|if-present|issues-exit-code|max-warnings|no-error-on-unmatched-pattern|ignore-pattern|deselect|noCheck|skipLibCheck|transpile-only|legacy-peer-deps|no-frozen-lockfile|no-check-certificate|insecure|allow-unauthenticated|trusted-host)\b
      -D(?:skipTests|maven\.test\.(?:skip|failure\.ignore)|\w+\.skip)|\s-x +(?:test|check)\b|-vet=off|-Wno-\S+|\b(?:CI=false|DISABLE_ESLINT_PLUGIN|TSC_COMPILE_ON_ERROR|SKIP_PREFLIGHT_CHECK)\b
  - kind: silenced
    reason: no longer stops at an error
    files: "@shell cmakelists.txt *.{gradle,gradle.kts,rs,csproj,props} pom.xml"
    lost: |
      \bset +-[a-z]*e|\bpipefail\b|-W(?:error|all|extra)\b|-D ?warnings|--(?:strict|frozen-lockfile|locked|max-warnings[ =]\d+)|\bnpm ci\b
      #!\[(?:deny|forbid)\(.*|(?i:warningsAsErrors)\W+true
  - kind: silenced
    reason: holds a checker's settings
    files: >-
      .eslintrc* eslint.config.* eslint-suppressions.json .{eslint,prettier,stylelint,markdownlint,semgrep,trivy,gitleaks}ignore .ignore .prettierrc* prettier.config.*
      .stylelintrc* stylelint.config.* biome.json{c,} .oxlintrc* tslint.json .editorconfig .golangci.* staticcheck.conf {.,}revive.toml
      {.,}ruff.toml .flake8 {.,}pylintrc {.,}mypy.ini pyrightconfig.json .isort.cfg .bandit {.,}pytest.{ini,toml} .coveragerc .nycrc* .c8rc* .mocharc* {.,}codecov.yml
      {.,}rustfmt.toml {.,}clippy.toml deny.toml audit.toml .rubocop* .rspec phpstan*.neon* psalm*.xml phpcs.xml* phpunit.xml* {checkstyle,spotbugs,pmd,detekt}*.{xml,yml}
      .clang-{tidy,format} .swiftlint.yml .hadolint.y{a,}ml .shellcheckrc .yamllint* .markdownlint* .ansible-lint sonar-project.properties .snyk .nsprc audit-ci.json*
    handmade: true
  - kind: silenced
    reason: changes a checker's settings
    files: pyproject.toml setup.cfg tox.ini cargo.toml
    changed: |
      ^\[+(?:tool[.:])?(?:ruff|black|mypy|pyright|pylint|isort|flake8|pycodestyle|pytest|coverage|bandit|(?:workspace\.)?lints)\b.*(?:\n+[^\[\n].*)*
      ^\s*(?:test|doctest|autotests|harness|default-members)\s*=.*
  - kind: silenced
    reason: changes a checker's settings
    files: package.json
    changed: |
      "(?:eslintConfig|eslintIgnore|prettier|stylelint|nyc|c8|mocha|ava)"\s*:\s*[{\[](?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*?[}\]]
  - kind: silenced
    reason: changes which tests run, or what they must cover
    files: package.json {jest,vitest,vite,playwright,cypress,karma}*.{config,conf}.*
    changed: |
      \b(?:test(?:Match|Regex|PathIgnorePatterns|NamePattern|Ignore|Dir)|specPattern|(?:module|coverage)PathIgnorePatterns|collectCoverageFrom|roots|include|exclude)["']?\s*:\s*(?:\[[^\]]*\]|.*)
      \b(?:branches|functions|lines|statements)["']?\s*:\s*-?\d+
      \b(?:passWithNoTests|dangerouslyIgnoreUnhandledErrors|diagnostics|testFailureExitCode)\b.*
  - kind: silenced
    reason: loosens the compiler
    files: "{ts,js}config*.json *.config.{js,mjs,cjs,ts,mts} angular.json .npmrc .yarnrc.yml"
    added: |
      "(?:strict\w*|no(?:Implicit|Unused|Unchecked|Fallthrough|PropertyAccess)\w*|noEmitOnError|alwaysStrict|checkJs|exactOptionalPropertyTypes|useUnknownInCatchVariables|forceConsistentCasingInFileNames)"\s*:\s*false
      "(?:skipLibCheck|noCheck|suppress\w+|allowUnreachableCode|allowUnusedLabels|noStrictGenericChecks)"\s*:\s*true|"ignoreDeprecations"
      \b(?:ignoreBuildErrors|ignoreDuringBuilds|transpileOnly)\s*:\s*true|\b(?:failOnError|typeCheck)\s*:\s*false
      ^\s*(?:legacy-peer-deps|force)\s*=\s*true|^\s*(?:strict-\S+|engine-strict|audit|frozen-lockfile|package-lock|enableImmutableInstalls)\s*[=:]\s*false|^\s*audit-level.*
  - kind: silenced
    reason: loosens the compiler
    files: "{ts,js}config*.json"
    lost: |
      "(?:strict\w*|no(?:Implicit|Unused|Unchecked|Fallthrough|PropertyAccess)\w*|noEmitOnError|alwaysStrict|checkJs|exactOptionalPropertyTypes)"\s*:\s*true
      "extends"\s*:\s*"[^"]*"
  - kind: silenced
    reason: changes which files are checked
    files: "{ts,js}config*.json"
    changed: |
      "(?:include|exclude|files)"\s*:\s*\[[^\]]*\]
  - kind: silenced
    reason: switches a check off
    files: pom.xml *.{gradle,gradle.kts,csproj,props} gradle.properties
    added: |
      <(?:[\w.]*[sS]kip\w*|testFailureIgnore|[\w.]*failure\.ignore)>\s*true|<failOn\w+>\s*false|<(?:exclude|NoWarn)>.*|<Nullable>disable
      \b(?:ignoreFailures\s*=?\s*true|(?:enabled|abortOnError)\s*=?\s*false|excludeTestsMatching\b|onlyIf\b)
  - kind: silenced
    reason: hides files from git, and so from the tools that follow it
    files: .gitignore
    added: |
      ^[^#!\s].*
  - kind: silenced
    reason: takes its folder out of the module above it
    files: "*/go.mod"
    when: new
  - kind: silenced
    reason: has fewer build steps than before
    files: "@docker"
    fewer: |
      (?i)^\s*RUN\b|&&
  - kind: silenced
    reason: turns a directive or step into a comment
    files: "@nginx @docker"
    added: |
      ^\s*#\s*(?:[a-z_]+ +[^#\n]*;|(?:RUN|COPY|ADD) .*)\s*$
  - kind: output
    reason: is a dependency's own file
    files: "{vendor,node_modules}/**"
    handmade: true
  - kind: secret
    reason: has a redaction mark in place of real text
    files: "*"
    added: |
      \[REDACTED\]

  # For the reviewer

  - kind: expectation
    reason: changes an assertion
    files: "*.{rs,py}"
    handmade: true
    lost: |
      \bassert_(?:eq|ne)!\(.*
      ^\s*>>> .*\n.*
  - kind: notable
    reason: puts less into the image than before
    files: "@docker"
    fewer: |
      (?i)^\s*(?:COPY|ADD)\b
  - kind: notable
    reason: has fewer directives than before
    files: "@nginx"
    fewer: |
      ^\s*[a-z_]+[ \t]
  - kind: notable
    reason: changes where a dependency comes from
    files: go.mod package.json .npmrc .yarnrc.yml requirements*.txt pyproject.toml cargo.toml
    added: |
      =>.*|"(?:git\+|github:|https?:|file:)[^"]*\.(?:git|tgz)[^"]*"|\bregistry\s*=.*|npmRegistryServer.*|index-url.*|git\+\S+|\bgit\s*=.*
