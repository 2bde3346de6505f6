# Logs in which more than one line has a say. "want" is the owner and the category,
# and a line "(progress)" stands for sixty lines of routine output.

- name: pip finds no release because DNS is down
  want: infrastructure network
  log: |
    $ pip install flask
    WARNING: Retrying (Retry(total=0)) after connection broken by 'NewConnectionError('Failed to establish a new connection: [Errno -3] Temporary failure in name resolution')': /simple/flask/
    ERROR: Could not find a version that satisfies the requirement flask (from versions: none)
    ERROR: No matching distribution found for flask
    ERROR: Job failed: exit code 1

- name: pip retries, recovers and meets a conflict
  want: developer dependencies
  log: |
    $ pip install -r requirements.txt
    WARNING: Retrying (Retry(total=4)) after connection broken by 'ReadTimeoutError("Read timed out.")': /simple/six/
    Collecting six==1.16.0
    ERROR: Cannot install six==1.15.0 and six==1.16.0 because these package versions have conflicting dependencies.
    ERROR: Job failed: exit code 1

- name: pip retries, recovers and lists other releases
  want: developer dependencies
  log: |
    $ pip install six==99
    WARNING: Retrying (Retry(total=4)) after connection broken by 'ReadTimeoutError("Read timed out.")': /simple/six/
    ERROR: Could not find a version that satisfies the requirement six==99 (from versions: 1.15.0, 1.16.0)
    ERROR: No matching distribution found for six==99
    ERROR: Job failed: exit code 1

- name: an update fails and the next command misses a package
  want: infrastructure network
  log: |
    $ apt-get update
    Err:1 http://mirror.example.test/debian stable InRelease
      Temporary failure resolving 'mirror.example.test'
    W: Some index files failed to download. They have been ignored, or old ones used instead.
    $ apt-get install -y curl
    E: Unable to locate package curl
    ERROR: Job failed: exit code 1

- name: a download fails and its program is missing
  want: infrastructure network
  log: |
    $ curl -f https://get.example.test/tool | sh
    curl: (22) The requested URL returned error: 503
    $ tool build
    /bin/bash: line 130: tool: command not found
    ERROR: Job failed: exit code 1

- name: a download fails and its file is missing
  want: infrastructure network
  log: |
    $ ./setup.sh
    curl: (6) Could not resolve host: get.example.test
    tar: tool.tgz: Cannot open: No such file or directory
    tar: Error is not recoverable: exiting now
    ERROR: Job failed: exit code 1

- name: cargo retries, recovers and the code does not compile
  want: developer build
  log: |
    $ cargo build
    warning: spurious network error (2 tries remaining): [28] Timeout was reached
    error[E0308]: mismatched types
     --> src/lib.rs:1:25
    error: could not compile `web`
    ERROR: Job failed: exit code 1

- name: the last retry fails too
  want: infrastructure network
  log: |
    $ cargo build
    warning: spurious network error (1 tries remaining): [28] Timeout was reached
    error: failed to download from `https://crates.example.test/money`
    Caused by:
      [28] Timeout was reached
    ERROR: Job failed: exit code 1

- name: a full disk behind a compiler's error
  want: infrastructure disk
  log: |
    $ make
    cart.c:90:1: fatal error: error writing to /tmp/cc1.s: No space left on device
    compilation terminated.
    make: *** [Makefile:2: cart.o] Error 1
    ERROR: Job failed: exit code 1

- name: a full disk long before a vague ending
  want: infrastructure disk
  log: |
    $ ./build.sh
    java.io.IOException: No space left on device
    (progress)
    ERROR: no report, the generator has failed
    ERROR: Job failed: exit code 1

- name: a full disk says more than exit code 137
  want: infrastructure disk
  log: |
    $ cargo build
    error: couldn't create a temp dir: No space left on device (os error 28)
    ERROR: Job failed: exit code 137

- name: a killed compiler behind make's error
  want: infrastructure memory
  log: |
    $ make
    c++: fatal error: Killed signal terminated program cc1plus
    make: *** [Makefile:2: all] Error 1
    ERROR: Job failed: exit code 1

- name: a registry outage inside an image build
  want: infrastructure network
  log: |
    $ docker build .
    #8 2.114 npm error code ECONNRESET
    #8 2.114 npm error network aborted
    #8 ERROR: process "/bin/sh -c npm ci" did not complete successfully: exit code: 1
    ERROR: Job failed: exit code 1

- name: a type error inside an image build
  want: developer types
  log: |
    $ docker build .
    #9 4.201 src/cart.ts(1,7): error TS2322: Type 'string' is not assignable to type 'number'.
    #9 ERROR: process "/bin/sh -c npm run build" did not complete successfully: exit code: 2
    ERROR: Job failed: exit code 1

- name: a missing command inside an image build
  want: developer docker-build
  log: |
    $ docker build .
    #9 0.201 /bin/sh: 1: yarn: not found
    #9 ERROR: process "/bin/sh -c yarn build" did not complete successfully: exit code: 127
    ERROR: Job failed: exit code 1

- name: a passing test expected a network error
  want: developer test
  log: |
    $ go test -v ./...
    === RUN   TestOffline
    dial tcp: lookup prices.example.test: no such host
    --- PASS: TestOffline (0.00s)
    === RUN   TestTotal
        cart_test.go:3: got 10, want 12
    --- FAIL: TestTotal (0.00s)
    FAIL
    ERROR: Job failed: exit code 1

- name: a passing test expected a full disk
  want: developer test
  log: |
    $ go test -v ./...
    === RUN   TestFullDisk
    write cart.db: no space left on device
    --- PASS: TestFullDisk (0.00s)
    === RUN   TestTotal
        cart_test.go:3: got 10, want 12
    --- FAIL: TestTotal (0.00s)
    FAIL
    ERROR: Job failed: exit code 1

- name: a passing Jest test logs a network error
  want: developer test
  log: |
    $ npx jest
    PASS src/prices.test.js
      ● Console
        console.error
          Error: getaddrinfo ENOTFOUND prices.example.test
    FAIL src/cart.test.js
      ● adds tax
        expect(received).toBe(expected)
    Tests:       1 failed, 4 passed, 5 total
    ERROR: Job failed: exit code 1

- name: a test's name holds a network error
  want: developer test
  log: |
    $ npx mocha
        ✔ survives connect ECONNREFUSED
      1 failing
      1) cart
         AssertionError: 10 == 12
    ERROR: Job failed: exit code 1

- name: a test gets an error from its own server
  want: developer test
  log: |
    $ pytest
    E   HTTPError: 500 Internal Server Error
    FAILED tests/test_cart.py::test_total - HTTPError
    ERROR: Job failed: exit code 1

- name: a test fails on another machine's outage
  want: unknown test
  log: |
    $ pytest
    E   HTTPError: 503 Server Error: Service Unavailable for url: https://prices.example.test/v1
    FAILED tests/test_cart.py::test_total - HTTPError
    ERROR: Job failed: exit code 1

- name: the job's own service is down
  want: unknown network
  log: |
    $ ./migrate
    psql: error: connection to server at "postgres" (172.17.0.3), port 5432 failed: Connection refused
    ERROR: Job failed: exit code 1

- name: a failed test and a failed upload
  want: developer test
  log: |
    $ pytest
    FAILED tests/test_cart.py::test_total - assert 10 == 12
    Uploading artifacts for failed job
    ERROR: Uploading artifacts as "junit" to coordinator... error  error=couldn't execute POST against https://gitlab.example.test/api: dial tcp 192.0.2.1:443: i/o timeout
    ERROR: Job failed: exit code 1

- name: a silent failure and a failed after_script
  want: unknown unknown
  log: |
    $ ./check.sh
    Running after_script
    $ ./notify
    curl: (6) Could not resolve host: chat.example.test
    ERROR: Job failed: exit code 1

- name: tolerated lint findings and then an outage
  want: infrastructure network
  log: |
    $ flake8 --exit-zero
    cart.py:1:1: F401 'sys' imported but unused
    $ ./upload
    curl: (7) Failed to connect to files.example.test port 443: Connection refused
    ERROR: Job failed: exit code 1

- name: a compiler in another language
  want: developer build
  log: |
    $ ./build.sh
    src/Cart.java:1: エラー: シンボルを見つけられません
    エラー1個
    ERROR: Job failed: exit code 1

- name: an unknown compiler
  want: developer build
  log: |
    $ ./build.sh
    src/cart.xyz:4:2: Fehler: unbekannter Name
    ERROR: Job failed: exit code 1

- name: an unknown linter
  want: developer lint
  log: |
    $ npm run lint
    src/cart.xyz:4:2: error: names are lower case
    ERROR: Job failed: exit code 1

- name: an exception in a test run
  want: developer test
  log: |
    $ npm test
    TypeError: cart.total is not a function
    ERROR: Job failed: exit code 1

- name: an exception in a build
  want: developer build
  log: |
    $ npm run build
    TypeError: config.plugins is not iterable
    ERROR: Job failed: exit code 1

- name: a compile error in a test run
  want: developer build
  log: |
    $ go test ./...
    ./cart.go:2:27: undefined: tax
    FAIL	example.test/web [build failed]
    ERROR: Job failed: exit code 1

- name: an unknown error that sounds like the network
  want: unknown build
  log: |
    $ npm run build
    Error: could not download the fonts
    ERROR: Job failed: exit code 1

- name: an unknown error in an unknown script
  want: unknown unknown
  log: |
    $ ./nightly.sh
    Error: slot 4 is taken
    ERROR: Job failed: exit code 1

- name: a build whose log just stops
  want: unknown build
  log: |
    $ cargo build
    (progress)

- name: a time-out after failed tests
  want: unknown timeout
  log: |
    $ go test ./...
    --- FAIL: TestTotal (0.00s)
    ERROR: Job failed: execution took longer than 1h0m0s seconds

- name: a job that passed in spite of errors
  want: unknown unknown
  log: |
    $ ./build.sh
    curl: (6) Could not resolve host: chat.example.test
    Job succeeded

- name: the runner's failure outweighs the script's output
  want: infrastructure runner
  reason: runner_system_failure
  log: |
    $ go test ./...
    --- FAIL: TestTotal (0.00s)

- name: the log refines the runner's failure
  want: infrastructure disk
  reason: runner_system_failure
  log: |
    ERROR: Job failed (system failure): mkdir /var/lib/docker/tmp: no space left on device

- name: a reason from a newer GitLab
  want: unknown unknown
  reason: moon_phase_failure
  says: moon_phase_failure
  log: |
    $ ./nightly.sh

- name: Maven loses its connection
  want: infrastructure network
  log: |
    $ mvn verify
    [ERROR] Failed to execute goal on project a: Could not resolve dependencies for project a:a:jar:1: Could not transfer artifact b:b:jar:1 from/to central (https://repo.example.test/maven2): Connection reset -> [Help 1]
    ERROR: Job failed: exit code 1

- name: apt loses its connection
  want: infrastructure network
  log: |
    $ apt-get install -y a
    E: Failed to fetch http://mirror.example.test/ubuntu/pool/a.deb  Connection failed [IP: 192.0.2.1 80]
    E: Unable to fetch some archives, maybe run apt-get update or try with --fix-missing?
    ERROR: Job failed: exit code 1

- name: dnf gets no metadata
  want: infrastructure registry
  log: |
    Start: dnf install
    Errors during downloading metadata for repository 'fedora':
      - Status code: 503 for https://mirror.example.test/metalink
    Error: Failed to download metadata for repo 'fedora': Cannot prepare internal mirrorlist

- name: Jenkins loses its agent
  want: infrastructure runner
  log: |
    FATAL: command execution failed
    java.nio.channels.ClosedChannelException
    Caused: java.io.IOException: Backing channel 'agent-1' is disconnected.
    Finished: FAILURE

- name: a full disk behind a failed test suite
  want: infrastructure disk
  log: |
    $ npx jest
    FAIL src/a.test.js
      ● Test suite failed to run
        jest: failed to cache transform results in: /tmp/jest
        Failure message: ENOSPC: no space left on device, write
    Tests: 0 total
    ERROR: Job failed: exit code 1

- name: a killed test binary
  want: infrastructure memory
  log: |
    $ go test ./...
    signal: killed
    FAIL	example.org/a	301.2s
    ERROR: Job failed: exit code 1

- name: a syntax error in Clojure
  want: developer build
  log: |
    $ lein uberjar
    Syntax error compiling at (a/core.clj:10:3).
    Unable to resolve symbol: foo in this context
    ERROR: Job failed: exit code 1

- name: an error in Perl
  want: developer script
  log: |
    $ perl a.pl
    Global symbol "$x" requires explicit package name at lib/A.pm line 12.
    Compilation failed in require at a.pl line 3.
    ERROR: Job failed: exit code 1

- name: a linter that Grunt runs
  want: developer lint
  log: |
    $ ./ci.sh
    Running "jshint:all" (jshint) task
       src/a.js
         3 |var x
                 ^ Missing semicolon.
    >> 1 error in 5 files
    Warning: Task "jshint:all" failed. Use --force to continue.
    Aborted due to warnings.
    ERROR: Job failed: exit code 1

- name: a linter that an npm script runs
  want: developer lint
  log: |
    $ npm run ci
    ERROR: src/a.ts[3, 10]: Missing semicolon
    npm ERR! code ELIFECYCLE
    npm ERR! a@1.0.0 lint: `tslint src/**`
    ERROR: Job failed: exit code 1

- name: an assertion that retried
  want: developer test
  log: |
    $ npx cypress run
      1) Cart adds:
         AssertionError: Timed out retrying after 4000ms: Expected to find element: `.a`, but never found it.
      ✖  1 of 3 failed (33%)
    ERROR: Job failed: exit code 1

- name: a compile error in network code
  want: developer build
  log: |
    $ make
    src/socket.c:10:3: error: implicit declaration of function 'connect'
    make: *** [socket.o] Error 1
    ERROR: Job failed: exit code 1

- name: an import fails in an RPM check
  want: developer test
  log: |
    + /usr/bin/python3 -m pytest
    E   ImportError: cannot import name 'x' from 'y'
    ERROR tests/test_a.py
    !!! Interrupted: 1 error during collection !!!
    error: Bad exit status from /var/tmp/rpm-tmp.a (%check)
    RPM build errors:
        Bad exit status from /var/tmp/rpm-tmp.a (%check)
    Child return code was: 1
    EXCEPTION: [Error('Command failed: \n # /usr/bin/systemd-nspawn -q -M a', 1)]
    Traceback (most recent call last):
      File "/usr/lib/python3.12/site-packages/mockbuild/util.py", line 612, in do_with_status
        raise exception.Error("Command failed: \n # %s\n%s" % (cmd_pretty(command, env), output), child.returncode)
    mockbuild.exception.Error: Command failed:

- name: an RPM build needs the network
  want: developer build
  log: |
    + cargo build
    warning: spurious network error (2 tries remaining): [6] Could not resolve host: index.example.test
    error: failed to get `a` as a dependency
    Caused by:
      [6] Couldn't resolve host name (Could not resolve host: index.example.test)
    (progress)
    error: Bad exit status from /var/tmp/rpm-tmp.a (%build)

- name: tests find no Docker
  want: unknown ci-config
  log: |
    $ mvn verify
    [ERROR] CartIT.total  Time elapsed: 1 s  <<< ERROR!
    java.lang.IllegalStateException: Could not find a valid Docker environment. Please see logs and check configuration
    ERROR: Job failed: exit code 1

- name: a folder named build
  want: unknown unknown
  log: |
    $ aws s3 sync build s3://a
    fatal error: An error occurred (NoSuchBucket) when calling the ListObjectsV2 operation
    ERROR: Job failed: exit code 1

- name: an RPM build shrugs off the network and fails to link
  want: developer build
  says: definition of tax
  log: |
    + make
    fatal: unable to access it: Could not resolve host: git.example.test
    (progress)
    cart.c:(.text+0x5): undefined reference to `tax'
    error: Bad exit status from /var/tmp/rpm-tmp.a1 (%build)

- name: a recovered retry and an unknown compiler
  want: developer build
  log: |
    $ ./build.sh
    warning: Connection reset by peer, retrying
    src/cart.xyz:4:2: Fehler: unbekannter Name
    ERROR: Job failed: exit code 1

- name: a failure after another job's clean-up
  want: developer test
  log: |
    ##[group]Run make
    Post job cleanup.
    ##[group]Run pytest
    FAILED tests/test_cart.py::test_total - assert 10 == 12
    ##[error]Process completed with exit code 1.

- name: an outage far down in a failed test's report
  want: unknown test
  log: |
    $ pytest
    ________ test_install ________
    E   AssertionError: the script returned 1
    E   assert 1 == 0
    ---- Captured stdout call ----
    Collecting part-0
    Collecting part-1
    Collecting part-2
    Collecting part-3
    Collecting part-4
    Collecting part-5
    Collecting part-6
    Collecting part-7
    Collecting part-8
    Collecting part-9
    Collecting part-10
    Collecting part-11
    Collecting part-12
    Collecting part-13
    Collecting part-14
    Collecting part-15
    Collecting part-16
    Collecting part-17
    GET https://files.example.test/tool.zip: 502 Bad Gateway
    (progress)
    FAILED tests/test_setup.py::test_install - AssertionError
    ERROR: Job failed: exit code 1

- name: a retry that may have recovered, well before a missing module
  want: unknown dependencies
  log: |
    $ ./check.sh
    WARNING: Retrying (Retry(total=4)) after connection broken by 'ReadTimeoutError("Read timed out.")': /simple/six/
    Collecting part-0
    Collecting part-1
    Collecting part-2
    Collecting part-3
    Collecting part-4
    Collecting part-5
    Collecting part-6
    Collecting part-7
    Collecting part-8
    Collecting part-9
    Collecting part-10
    Collecting part-11
    Collecting part-12
    Collecting part-13
    Collecting part-14
    Collecting part-15
    ModuleNotFoundError: No module named 'money'
    ERROR: Job failed: exit code 1
