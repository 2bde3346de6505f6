# The job's own commands, system packages, and git.

- id: command-missing
  match: |
    (?:^|: )(?P<program>[^\s:]+): command not found
    sh: (?:eval: )?(?:line )?(?:\d+: )?(?P<program>[^\s:]+): not found$
    exec: "%{program}": executable file not found
    '%{program}' is not recognized as
    env: ['‘]?%{program}['’]?: No such file
    make(?:\[\d+\])?: %{program}: (?:No such file|Command not found)
    (?P<program>[^\s:]+): (?:Befehl nicht gefunden|Kommando nicht gefunden|commande introuvable|orden no encontrada|comando não encontrado|команда не найдена|未找到命令)
  owner: developer
  category: script
  role: effect
  summary: The command {program} is not installed where the job runs.
  advice:
    developer:
      - Check its spelling; otherwise install it in `before_script`, or choose an `image:` that has it.
  examples:
    - log: | # recorded
        run.sh: line 1: jqq: command not found
      summary: The command jqq is not installed where the job runs.
    - log: | # recorded
        run.sh: 1: jqq: not found
      summary: The command jqq is not installed where the job runs.

- id: script-syntax
  match: |
    ^(?P<where>\S+): (?:eval: |-c: )?(?:line )?\d+: (?P<message>[Ss]yntax error.*|unexpected EOF.*|.*[Bb]ad substitution)
  owner: developer
  category: script
  summary: 'The shell cannot parse the script: {message}.'
  advice:
    developer:
      - Look for an unclosed quote, `if` or loop; if the script needs bash, check that the job does not run it with sh.
  examples:
    - log: | # recorded
        run.sh: line 3: syntax error: unexpected end of file
      summary: 'The shell cannot parse the script: syntax error: unexpected end of file.'

- id: script-variable
  match: |
    \b(?P<name>\w+): unbound variable
    \b(?P<name>\w+): parameter (?:null or )?not set
  owner: developer
  category: script
  summary: The script needs the variable {name}, which is not set.
  advice:
    developer:
      - Set it under `variables:` or in Settings > CI/CD > Variables; protected variables reach only protected branches and tags.
  examples:
    - log: | # recorded
        run.sh: line 2: TARGET: unbound variable
      summary: The script needs the variable TARGET, which is not set.

- id: script-not-executable
  match: |
    : (?P<file>\./\S+|\S+\.sh): Permission denied$
  owner: developer
  category: script
  summary: '{file} is not marked as executable.'
  advice:
    developer:
      - Run `git update-index --chmod=+x {file}` and commit.
  examples:
    - log: | # recorded
        bash: line 1: ./run.sh: Permission denied
      summary: run.sh is not marked as executable.

- id: script-interpreter
  match: |
    %{file}: cannot execute: required file not found
    %{file}: \S+ bad interpreter
    '\\r': command not found
  owner: developer
  category: script
  summary: A script[, {file},] has Windows line endings, or names an interpreter that the image lacks.
  advice:
    developer:
      - 'Save it with LF line endings, and check the #! path on its first line.'
  examples:
    - log: | # recorded
        bash: line 1: ./run.sh: cannot execute: required file not found
      summary: A script, run.sh, has Windows line endings, or names an interpreter that the image lacks.

- id: file-missing
  match: |
    cannot (?:stat|access|open|find|remove) ['‘`]%{path}['’](?: for reading)?: No such file
    (?:ENOENT: no such file or directory, \w+|No such file or directory:) '%{path}'
    (?:^|: |open |stat )(?P<path>[^\s:'"]+): (?:Cannot (?:open|stat): )?[Nn]o such file or directory$
  owner: developer
  category: script
  role: hint
  summary: The job needs {path}, which does not exist.
  advice:
    developer:
      - Check the path and its letter case, and that the file is committed or comes from an earlier job's artifacts.
  examples:
    - log: | # recorded
        cp: cannot stat 'dist/app.js': No such file or directory
      summary: The job needs dist/app.js, which does not exist.

- id: permission-denied
  match: |
    (?:EACCES: permission denied, \w+|Permission denied:) '%{path}'
    ['‘ ](?P<path>/[^\s:'’]+)['’]?: (?:[Pp]ermission denied|Read-only file system|Operation not permitted)
  owner: unknown
  category: access
  role: hint
  summary: The job's user may not use {path}.
  advice:
    developer:
      - If the change brought in this path, use one inside the project's folder.
    infrastructure:
      - 'Otherwise check the owner of the path on the runner: an earlier job may have left it to root.'
  examples:
    - log: |
        mkdir: cannot create directory '/srv/shop': Permission denied
      summary: The job's user may not use /srv/shop.

- id: option-unknown
  match: |
    ^(?P<message>\S+: (?:error: )?(?:(?:unrecognized|invalid|illegal|unknown) option|unrecognized arguments).*)
    (?P<message>(?:unknown (?:shorthand )?flag|flag provided but not defined|[Nn]o such option): .+)
  owner: developer
  category: script
  role: hint
  summary: 'A command was given an option that it does not know: {message}.'
  advice:
    developer:
      - Correct the option, or pin the tool to the version that has it.
  examples:
    - log: | # recorded
        tar: unrecognized option '--fast'
        Try 'tar --help' or 'tar --usage' for more information.
      summary: 'A command was given an option that it does not know: tar: unrecognized option ''--fast''.'

- id: program-crashed
  match: |
    (?P<how>Segmentation fault)
    (?P<how>Aborted) +\(core dumped\)
    \(signal: (?:6|11), (?P<how>SIG\w+)
  owner: developer
  category: script
  role: hint
  summary: A program that the job ran crashed ({how}).
  advice:
    developer:
      - Reproduce it locally[ with `{command}`] under a debugger or a sanitizer; if it never crashes there, retry the job.
  examples:
    - log: | # recorded
        run.sh: line 1: 30143 Segmentation fault      ./cart
      summary: A program that the job ran crashed (Segmentation fault).

- id: shellcheck
  match: |
    \^ (?P<rule>SC\d{4})(?: \(\w+\))?: %{message}
    \^-- (?P<rule>SC\d{4})(?: \(\w+\))?: %{message}
  above: |
    ^In %{file} line %{line}
  owner: developer
  category: lint
  summary: 'ShellCheck rejects the script[ {file}:{line}]: {message} ({rule}).'
  advice:
    developer:
      - Apply the correction that it suggests below the line.
  examples:
    - log: | # recorded
        In run.sh line 2:
        echo $TARGET
             ^-----^ SC2086 (info): Double quote to prevent globbing and word splitting.

        Did you mean:
        echo "$TARGET"

        For more information:
          https://www.shellcheck.net/wiki/SC2086 -- Double quote to prevent globbing ...
      summary: 'ShellCheck rejects the script run.sh:2: Double quote to prevent globbing and word splitting (SC2086).'

- id: system-package
  match: |
    ^E: Unable to locate package %{package}
    ^E: Package '%{package}' has no installation candidate
    ^E: Version '\S+' for '%{package}' was not found
    ^%{package} \(no such package\)
    nothing provides (?:requested )?(?P<package>.+?)(?: needed by .*)?$
    ^(?P<package>.+) is needed by \S+$
    No match(?:ing package to install| for argument): '?(?P<package>[^']+)
    Error: (?:No Package found for|Unable to find a match:) (?P<package>.+)
  owner: developer
  category: dependencies
  role: effect
  summary: The system package {package} is not in the repositories that the job uses.
  advice:
    developer:
      - Check its name and version for this distribution and release; with apt, run `apt-get update` first.
  examples:
    - log: | # recorded
        Reading package lists...
        Building dependency tree...
        Reading state information...
        E: Unable to locate package shop-money
      summary: The system package shop-money is not in the repositories that the job uses.
    - log: | # recorded
        error: Failed build dependencies:
        	libmoney is needed by web-1-1.x86_64
      summary: The system package libmoney is not in the repositories that the job uses.
    - log: |
        Failed to resolve the transaction:
        Problem: nothing provides requested libmoney >= 2
      summary: The system package libmoney >= 2 is not in the repositories that the job uses.

- id: system-repository
  match: |
    ^E: The repository '%{repository} .*(?:is not signed|have a Release file|no longer has a Release file)
    ^E: Failed to fetch %{repository} +404
    ^E: Some index files failed to download
    ^E: Unable to fetch some archives
  owner: unknown
  category: dependencies
  role: effect
  summary: apt cannot use a package repository[, {repository}].
  advice:
    developer:
      - Run `apt-get update` in the same step as the install; if the image's release has reached its end of life, move to a newer image.
    infrastructure:
      - Check the mirror and its signing key.
  examples:
    - log: |
        E: The repository 'http://mirror.example.test/debian buster Release' does not have a Release file.
      summary: apt cannot use a package repository, http://mirror.example.test/debian.
  counterexamples:
    - log: |
        W: GPG error: http://mirror.example.test/debian stable InRelease: At least one invalid signature was encountered.
        E: The repository 'http://mirror.example.test/debian stable InRelease' is not signed.

- id: system-package-locked
  match: |
    Could not get lock /var/lib/(?:dpkg|apt)
  owner: infrastructure
  category: runner
  role: root
  summary: Another process on the runner holds the lock of its package manager.
  advice:
    developer:
      - Retry the job.
    infrastructure:
      - Turn off unattended upgrades on the runner, or run such jobs in containers.
  examples:
    - log: |
        E: Could not get lock /var/lib/dpkg/lock-frontend. It is held by process 812 (unattended-upgr)
      summary: Another process on the runner holds the lock of its package manager.

- id: port-in-use
  match: |
    (?i)address already in use
    port is already allocated
  owner: unknown
  category: script
  role: hint
  summary: A server that the job starts found its port taken.
  advice:
    developer:
      - Let the server choose a free port, or stop the earlier one first.
    infrastructure:
      - On a shared runner, look for processes or containers that an earlier job left behind.
  examples:
    - log: |
        Error: listen EADDRINUSE: address already in use :::3000
      summary: A server that the job starts found its port taken.

- id: other-dependencies
  match: |
    cabal(?:\.exe)?: Could not resolve dependencies
    While constructing the build plan, the following exceptions
    Can't locate (?P<package>\S+\.pm) in @INC
    there is no package called [‘']%{package}[’']
    ERROR: dependenc(?:y|ies) [‘']%{package}[’'].* not available
    Unchecked dependencies for environment
    Unsatisfiable requirements detected for package %{package}
    CocoaPods could not find compatible versions for pod "%{package}"
    module '%{package}' not found:
    cannot find package "%{package}" in any of
  owner: developer
  category: dependencies
  role: effect
  summary: A dependency[, {package},] is missing, or has no version that fits.
  advice:
    developer:
      - Declare it, or correct its version, in the project's list of dependencies, and commit the lock file if there is one.
  examples:
    - log: | # recorded
        Can't locate Shop/Money.pm in @INC (you may need to install the Shop::Money module) (@INC contains: /etc/perl /usr/local/lib/x86_64-linux-gnu/perl/5.36.0 /usr/local/share/perl/5.36.0 /usr/lib/x86_64-linux-gnu/perl5/5.36 /usr/share/perl5 /usr/lib/x86_64-linux-gnu/perl-base /usr/lib/x86_64-linux-gnu/perl/5.36 /usr/share/perl/5.36 /usr/local/lib/site_perl) at cart.pl line 1.
        BEGIN failed--compilation aborted at cart.pl line 1.
      summary: A dependency, Shop/Money.pm, is missing, or has no version that fits.
    - log: |
        Error in library(money) : there is no package called ‘money’
      summary: A dependency, money, is missing, or has no version that fits.

- id: system-package-conflict
  match: |
    The following packages have unmet dependencies
    ^(?:Error: )?Problem(?: \d+)?: (?P<message>.*(?:conflict|requires|cannot install).*)
    ^Failed to resolve the transaction
  owner: developer
  category: dependencies
  role: hint
  summary: 'The system packages that the job asks for cannot be installed together[: {message}].'
  advice:
    developer:
      - Drop or update the version pins, and check that every added repository is meant for this release.
  examples:
    - log: |
        The following packages have unmet dependencies:
         shop-money : Depends: libtax2 but it is not installable
      summary: The system packages that the job asks for cannot be installed together.

- id: vulnerable-dependency
  match: |
    ^error: (?P<count>\d+) vulnerabilit(?:y|ies) found
    ^# npm audit report
    Found (?P<count>[1-9]\d*) known vulnerabilit
    Your code is affected by (?P<count>[1-9]\d*) vulnerabilit
    ^Vulnerabilities found!
    Found (?P<count>[1-9]\d*) security vulnerability advisor
    ^error\[vulnerability\]
    dependencies were identified with vulnerabilities
  above: |
    ^Crate: +%{package}
  owner: developer
  category: dependencies
  summary: The audit found known vulnerabilities in the dependencies[, among them {package}].
  advice:
    developer:
      - Update the packages that it lists to their fixed versions, and commit the lock file. A new advisory fails every branch, whatever the change.
  examples:
    - log: |
        Crate:     money
        ID:        RUSTSEC-2020-0001
        error: 1 vulnerability found!
      summary: The audit found known vulnerabilities in the dependencies, among them money.

- id: checksum-mismatch
  match: |
    (?:code EINTEGRITY|[Ii]ntegrity check(?:sum)? failed|ERR_PNPM_TARBALL_INTEGRITY)
    verifying \S+ checksum mismatch
    THESE PACKAGES DO NOT MATCH THE HASHES
    computed checksums? did NOT match
  owner: unknown
  category: dependencies
  summary: A download does not match the checksum that the project has recorded for it.
  advice:
    developer:
      - Retry with a cleared cache; if it stays, find out why the file changed before you update the checksum.
    infrastructure:
      - Check whether a mirror or proxy serves a damaged copy.
  examples:
    - log: |
        npm error code EINTEGRITY
      summary: A download does not match the checksum that the project has recorded for it.

- id: migrations-missing
  match: |
    ^Migrations for '%{app}':
  given: |
    makemigrations .*--check
  owner: developer
  category: build
  summary: The models of {app} have changed without a migration.
  advice:
    developer:
      - Run `python manage.py makemigrations` and commit the new files.
  examples:
    - log: |
        $ python manage.py makemigrations --check
        Migrations for 'shop':
      summary: The models of shop have changed without a migration.

- id: git-conflict
  match: |
    ^CONFLICT \([\w/]+\): (?:Merge conflict in )?%{file}
  owner: developer
  category: git
  summary: The branches conflict in {file}.
  advice:
    developer:
      - Rebase the branch on its target, resolve the conflict, and push.
  examples:
    - log: | # recorded
        Auto-merging cart.js
        CONFLICT (content): Merge conflict in cart.js
        Automatic merge failed; fix conflicts and then commit the result.
      summary: The branches conflict in cart.js.

- id: patch-rejected
  match: |
    ^error: %{file}: patch does not apply
    hunks? (?:FAILED|ignored)(?: -- saving rejects to file (?P<file>\S+)\.rej)?
    can't find file to patch
  owner: developer
  category: build
  summary: A patch no longer applies[ to {file}].
  advice:
    developer:
      - Remake the patch against the present source, or drop it if the source already has the change.
  examples:
    - log: | # recorded
        error: patch failed: cart.js:1
        error: cart.js: patch does not apply
      summary: A patch no longer applies to cart.js.
    - log: | # recorded
        patching file cart.js
        Hunk #1 FAILED at 1.
        1 out of 1 hunk FAILED -- saving rejects to file cart.js.rej
      summary: A patch no longer applies to cart.js.

- id: git-dirty
  match: |
    ^diff --git a/%{file}
    ^Changes not staged for commit
  given: |
    git (?:--no-pager )?(?:diff|status)
  owner: developer
  category: git
  role: hint
  summary: Generated or formatted files[, such as {file},] differ from those committed.
  advice:
    developer:
      - Run the job's generator or formatter locally, and commit what it changes.
  examples:
    - log: | # recorded
        $ git diff --exit-code
        diff --git a/cart.js b/cart.js
        index 7898192..f2ad6c7 100644
        --- a/cart.js
        +++ b/cart.js
        @@ -1 +1 @@
        -a
        +c
      summary: Generated or formatted files, such as cart.js, differ from those committed.

- id: git-push
  match: |
    ^! \[(?:remote )?rejected\] +\S+ -> %{branch} \((?P<message>[^)]+)\)
    ^remote: (?P<message>(?:GitLab: )?You are not allowed to (?:push|upload) code.*|Permission to \S+ denied.*)
    ^error: failed to push some refs
  owner: unknown
  category: git
  summary: 'The job''s push[ to {branch}] was refused[: {message}].'
  advice:
    developer:
      - If the branch has moved, start a new pipeline; otherwise check that the job's token may push to it.
  examples:
    - log: | # recorded
        To ../o.git
         ! [rejected]        main -> main (non-fast-forward)
        error: failed to push some refs to '../o.git'
      summary: 'The job''s push to main was refused: non-fast-forward.'

- id: git-revision
  match: |
    ^fatal: (?:ambiguous argument|bad revision|[Nn]ot a valid object name|invalid reference:) '?%{ref}
    ^fatal: (?:\S+ no merge base|No names found, cannot describe)
  owner: developer
  category: git
  summary: The job's clone lacks a revision[ ({ref})] that the script needs.
  advice:
    developer:
      - 'CI clones only the last commits of one branch: `git fetch` what is needed first, or set `GIT_DEPTH: 0`.'
  examples:
    - log: | # recorded
        fatal: ambiguous argument 'origin/main': unknown revision or path not in the working tree.
        Use '--' to separate paths from revisions, like this:
        'git <command> [<revision>...] -- [<file>...]'
      summary: The job's clone lacks a revision (origin/main) that the script needs.

- id: git-ownership
  match: |
    detected dubious ownership in repository
    fatal: unsafe repository
  owner: unknown
  category: git
  summary: git refuses the repository because another user owns its folder.
  advice:
    developer:
      - Run `git config --global --add safe.directory "$CI_PROJECT_DIR"` in `before_script`.
    infrastructure:
      - Or make the runner check out as the user that the job runs as.
  examples:
    - log: | # recorded
        fatal: detected dubious ownership in repository at '/builds/shop/web'
        To add an exception for this directory, call:

        	git config --global --add safe.directory /builds/shop/web

- id: git-denied
  match: |
    HTTP Basic: Access denied
    could not read Username for
    fatal: Authentication failed for
    The project you were looking for could not be found
  owner: unknown
  category: access
  summary: The job may not read or write a git repository[ at {host}].
  advice:
    developer:
      - Check the address and the token. For CI_JOB_TOKEN, the other project must list this one under Settings > CI/CD > Job token permissions.
  examples:
    - log: |
        remote: HTTP Basic: Access denied
        fatal: Authentication failed for 'https://gitlab.example.test/shop/lib.git/'
      summary: The job may not read or write a git repository at gitlab.example.test.

- id: git-lfs
  match: |
    [Ff]ailed to fetch some objects from
  unless: |
    Object does not exist
  above: |
    ^batch response: %{message}
  owner: infrastructure
  category: git
  role: hint
  summary: 'Git LFS could not fetch the large files[: {message}].'
  advice:
    developer:
      - Retry the job.
    infrastructure:
      - Check GitLab's LFS storage, and the runner's connection to it.
  examples:
    - log: |
        batch response: LFS: Error
        error: failed to fetch some objects from 'https://gitlab.example.test/shop/web.git/info/lfs'
      summary: 'Git LFS could not fetch the large files: LFS: Error.'

- id: git-workspace
  match: |
    Unable to create '\S+\.lock': File exists
    ^fatal: (?:loose object \S+ .*is corrupt|index file corrupt|bad object refs/)
  owner: infrastructure
  category: git
  summary: The runner's copy of the repository is locked or damaged.
  advice:
    developer:
      - 'Retry with the variable `GIT_STRATEGY: clone`.'
    infrastructure:
      - Delete this project's build folder on the runner.
  examples:
    - log: |
        fatal: Unable to create '/builds/shop/web/.git/index.lock': File exists.
