# What a failing command is for. These speak when no line is recognised, and narrow the category of a
# form that many tools share. The first that matches counts.

- id: install-command
  command: |
    ^(?:sudo )?(?:(?:npm|pnpm|yarn|bun|pip3?|python3? -m pip|poetry|pipenv|bundle|gem|composer|apt-get|apt|apk|dnf|yum|conda)(?: -\S+)* (?:ci|i|install|add|update)\b[^&;]*|yarn|uv sync[^&;]*|go mod download|dotnet restore)$
  owner: unknown
  category: dependencies
  summary: 'Installing the dependencies failed[: {suspect}].'
  advice:
    developer:
      - Retry once; if it fails the same way, run the install locally in a fresh clone.
  examples:
    - log: |
        $ npm ci
        npm error Exit handler never called!
        ERROR: Job failed: exit code 1

- id: deploy-command
  command: |
    (?:^|[\s/:])(?:ansible-playbook|helm(?:file)? (?:upgrade|install|apply|sync)|kubectl|(?:terraform|tofu) (?:plan|apply|init)|deploy|publish|release)(?:$|[\s.:])
  owner: unknown
  category: deploy
  summary: 'The deploy or release step failed[: {suspect}].'
  advice:
    developer:
      - If your change does not touch how the project is deployed, retry once and then show this to the infrastructure team.
  examples:
    - log: |
        $ ./scripts/deploy.sh staging
        Error: no slot is free
        ERROR: Job failed: exit code 1

- id: image-command
  command: |
    \b(?:(?:docker|podman|buildah)(?: buildx|[ -]compose)? (?:build|bud|bake)|kaniko/executor|buildctl)\b
  owner: unknown
  category: docker-build
  summary: 'The image build failed[: {suspect}].'
  advice:
    developer:
      - Reproduce it locally with `docker build .`; if it passes there, retry the job.
  examples:
    - log: |
        $ docker build -t web .
        ERROR: failed to solve: lease does not exist
        ERROR: Job failed: exit code 1

- id: format-command
  command: |
    (?i)(?:^|[\s/:(])(?:prettier|black|isort|(?:go|rust|sh|scala|nix)?fmt|gofumpt|goimports|(?:clang-|swift|check[:-]?)?format|spotless\w*|php-cs-fixer|stylua|dprint)(?:$|[\s:.-])
  owner: developer
  category: format
  summary: 'The formatting check failed[: {suspect}].'
  advice:
    developer:
      - Run the same formatter locally without its check option, and commit the result.
  examples:
    - log: |
        $ test -z "$(gofmt -l .)"
        ERROR: Job failed: exit code 1

- id: types-command
  command: |
    (?i)(?:^|[\s/:])(?:(?:vue-)?tsc|mypy|pyright|type-?check|check[:-]types|phpstan|psalm|srb tc|dialyzer|svelte-check)(?:$|[\s:])
  owner: developer
  category: types
  summary: 'The type check failed[: {suspect}].'
  advice:
    developer:
      - Run it locally[ with `{command}`], and correct the code or its types.
  examples:
    - log: |
        $ npm run typecheck
        Cannot assign "3" to total
        ERROR: Job failed: exit code 2

- id: lint-command
  command: |
    (?i)(?:^|[\s/:])(?:[\w-]*lint|ruff|flake8|clippy|rubocop|go vet|staticcheck|phpcs|shellcheck|luacheck|[jc]shint|credo|detekt|clang-tidy|pre-commit|c(?:ode)?spell|typos|(?:dart|flutter) analyze)(?:$|[\s:.-])
  owner: developer
  category: lint
  summary: 'The lint check failed[: {suspect}].'
  advice:
    developer:
      - Run it locally[ with `{command}`], and mend what it lists.
  examples:
    - log: |
        $ make lint
        docs/cart.md has a trailing space
        ERROR: Job failed: exit code 2

- id: test-command
  command: |
    (?i)(?:^|[\s/:_-])(?:pytest|jest|vitest|mocha|cypress run|playwright test|R CMD check|rspec|phpunit|ctest|tox|nextest|gotestsum|prove|busted|tests?\.sh)(?:$|[\s:])
    \b(?:npm|pnpm|yarn|bun|deno|go|cargo|mvnw?|gradlew?|ant|sbt|lein|mix|rebar3|stack|cabal|dune|dotnet|swift|xcodebuild|dart|flutter|rake|rails|composer|artisan|make|just|task|meson|bazel|zig|dub|ng|nx|turbo|grunt|gulp|vite|next|jekyll|mkdocs|manage\.py|setup\.py) (?:[^&;|]* )?(?:[\w:-]*:)?(?:tests?|spec|verify|eunit)(?:$|[\s:.])
    \bmake check\b
  owner: developer
  category: test
  summary: 'The tests failed[: {suspect}].'
  advice:
    developer:
      - Run them locally[ with `{command}`], and start from the first failure.
  examples:
    - log: |
        $ lein test
        Wrong total for an empty cart
        ERROR: Job failed: exit code 1
  counterexamples:
    - log: |
        $ test -f dist/app.js
        ERROR: Job failed: exit code 1

- id: build-command
  command: |
    \b(?:npm|pnpm|yarn|bun|deno|go|cargo|mvnw?|gradlew?|ant|sbt|lein|mix|rebar3|stack|cabal|dune|dotnet|swift|xcodebuild|dart|flutter|rake|rails|composer|artisan|make|just|task|meson|bazel|zig|dub|ng|nx|turbo|grunt|gulp|vite|next|jekyll|mkdocs|manage\.py|setup\.py) (?:[^&;|]* )?(?:build|compile|assemble\w*|package|uberjar)(?:$|[\s:])
    \bmvnw? (?:[^&;|]* )?install\b
    ^(?:make|ninja|cmake|webpack|xcodebuild|msbuild|rpmbuild)(?:$|\s+-)
  owner: developer
  category: build
  summary: 'The build failed[: {suspect}].'
  advice:
    developer:
      - Reproduce it locally[ with `{command}`], and start from the first error.
  examples:
    - log: |
        $ zig build
        error: the following build command failed
        ERROR: Job failed: exit code 1
  counterexamples:
    - log: |
        $ cd build
        bash: cd: build: Not a directory
        ERROR: Job failed: exit code 1
