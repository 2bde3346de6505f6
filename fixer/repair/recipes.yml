# Commands that mend a kind of failure without a model. They are tried in this order.
#
#   when:   a regular expression for the failed command and its output
#   run:    the command. With `files`, it runs in the folder of each file that matches;
#           without, where the check had got to.
#   call:   a regular expression for the tool. If the check calls it, that call is tried
#           first, without the words in `drop` and with those in `add`.

- name: go mod tidy
  when: go mod tidy|missing go\.sum entry|updates to go\.mod needed|no required module provides package|is replaced but not required
  files: ["**/go.mod"]
  run: go mod tidy && if [ -f vendor/modules.txt ]; then go mod vendor; fi
- name: go mod vendor
  when: inconsistent vendoring
  files: ["**/go.mod"]
  run: if [ -f vendor/modules.txt ]; then go mod vendor; fi
- name: npm's lock file
  when: 'can only install packages when|from lock file|lock file''s .* does not satisfy'
  files: ["**/package-lock.json", "**/npm-shrinkwrap.json"]
  run: npm install --package-lock-only --ignore-scripts
- name: Yarn's lock file
  when: lockfile needs to be updated|lockfile would have been modified
  files: ["**/yarn.lock"]
  run: if [ -f .yarnrc.yml ]; then yarn install --mode update-lockfile --no-immutable; else yarn install --ignore-scripts; fi
- name: pnpm's lock file
  when: ERR_PNPM_(OUTDATED_LOCKFILE|LOCKFILE_CONFIG_MISMATCH)
  files: ["**/pnpm-lock.yaml"]
  run: pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts
- name: Poetry's lock file
  when: poetry\.lock (was last generated|is not consistent)
  files: ["**/poetry.lock"]
  run: poetry lock --no-update 2>/dev/null || poetry lock
- name: uv's lock file
  when: uv\.lock.? needs to be updated
  files: ["**/uv.lock"]
  run: env -u UV_LOCKED -u UV_FROZEN uv lock
- name: Cargo's lock file
  when: lock file .* (needs to be updated|because --locked was passed)
  files: ["**/Cargo.lock"]
  run: cargo update --workspace
- name: Bundler's lock file
  when: lockfile can't be updated because frozen mode|deployment mode after changing
  files: ["**/Gemfile.lock"]
  run: BUNDLE_FROZEN=false BUNDLE_DEPLOYMENT=false bundle lock

- name: gofumpt
  when: gofumpt
  call: gofumpt
  drop: -l -d -e
  add: -w
  run: gofumpt -w .
- name: goimports
  when: goimports
  call: goimports
  drop: -l -d -e
  add: -w
  run: goimports -w .
- name: gofmt
  when: gofmt|go fmt
  call: gofmt
  drop: -l -d -e
  add: -w
  run: find . -name '*.go' -not -path '*/vendor/*' -not -path '*/testdata/*' -not -path '*/.*/*' -exec gofmt -w {} +
- name: ESLint
  when: \beslint\b|potentially fixable with the .--fix. option
  call: eslint
  add: --fix
  run: eslint --fix .
- name: Prettier
  when: (?i)\bprettier\b
  call: prettier
  drop: --check -c --list-different -l
  add: --write
  run: prettier --write .
- name: Ruff's fixes
  when: \bruff +(check|[.-])|fixable with the .--fix. option
  call: ruff +check
  drop: --diff --no-fix
  add: --fix
  run: ruff check --fix .
- name: isort
  when: \bisort\b|Imports are incorrectly sorted
  call: isort
  drop: --check --check-only -c --diff --df
  run: isort .
- name: Ruff's formatter
  when: \bruff +format|Would reformat:|would be reformatted, \d+ files? already formatted
  call: ruff +format
  drop: --check --diff
  run: ruff format .
- name: Black
  when: '\bblack +[-.\w]|would reformat '
  call: black
  drop: --check --diff
  run: black .
- name: rustfmt
  when: rustfmt|cargo (\+\S+ )?fmt|Diff in .*\.rs
  call: rustfmt|cargo +(?:\+\S+ +)?fmt
  drop: --check -l
  run: cargo fmt --all
- name: terraform fmt
  when: terraform fmt
  run: terraform fmt -recursive

# A job that generates or formats, and then looks for a difference, has left the fix behind.
- name: the job's own generator
  when: git (--no-pager )?(diff|status)\b
