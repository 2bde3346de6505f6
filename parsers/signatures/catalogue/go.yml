# Go: the compiler, modules, tests and linters.

- id: go-compile
  match: |
    ^(?:vet: )?(?P<file>\S+\.go):%{line}:\d+: %{message}
  owner: developer
  category: build
  role: hint
  summary: 'Go rejects the code in {file}:{line}: {message}.'
  advice:
    developer:
      - Correct that line; `go vet ./...` checks all packages and their tests locally.
  examples:
    - log: | # recorded
        # example.test/web
        ./cart.go:2:27: undefined: tax
      summary: 'Go rejects the code in cart.go:2: undefined: tax.'
    - log: | # recorded
        # example.test/web [example.test/web.test]
        ./cart.go:2:27: undefined: tax
        FAIL	example.test/web [build failed]
      summary: 'Go rejects the code in cart.go:2: undefined: tax.'
    - log: | # recorded
        $ go vet ./...
        cart.go:3:43: fmt.Sprintf format %d has arg "3" of wrong type string
      summary: 'Go rejects the code in cart.go:3: fmt.Sprintf format %d has arg "3" of wrong type string.'

- id: go-lint
  match: |
    ^(?P<file>\S+\.go):%{line}(?::\d+)?: (?P<message>.+) \((?P<rule>[a-z][a-z0-9_]{2,}|[A-Z]{1,2}\d{4})\)$
  unless: |
    \((?:typecheck|compile|gofmt|gofumpt|goimports|gci|golines|u?int\d*|string|bool|error|float\d+|type|value|variable|constant)\)$
  owner: developer
  category: lint
  summary: 'The linter {rule} rejects the code in {file}:{line}: {message}.'
  advice:
    developer:
      - Correct that line, and check locally with `golangci-lint run`.
  examples:
    - log: | # recorded
        cart.go:3:25: Error return value of `os.Remove` is not checked (errcheck)
        func Total() { os.Remove("cart") }
                                ^
        1 issues:
        * errcheck: 1
      summary: 'The linter errcheck rejects the code in cart.go:3: Error return value of `os.Remove` is not checked.'

- id: go-format
  match: |
    ^diff (?:-u )?\S+\.go\.orig %{file}
    ^%{file}:\d+(?::\d+)?: File is not .*\((?:gofmt|gofumpt|goimports|gci|golines)\)$
  owner: developer
  category: format
  summary: '{file} is not formatted as the project requires.'
  advice:
    developer:
      - Run `gofmt -w .`, or `golangci-lint fmt` if the project uses it, and commit the result.
  examples:
    - log: | # recorded
        diff cart.go.orig cart.go
        --- cart.go.orig
        +++ cart.go
        @@ -1,2 +1,3 @@
         package web
        +
         func Total() int { return tax }
      summary: cart.go is not formatted as the project requires.

- id: go-mod-untidy
  match: |
    missing go\.sum entry(?: for module providing package %{package})?
    no required module provides package (?P<package>[^\s;:]+)
    updates to go\.mod needed
    inconsistent vendoring in
    errors parsing go\.mod
  owner: developer
  category: dependencies
  summary: go.mod and go.sum do not match what the code imports[, starting with {package}].
  advice:
    developer:
      - Run `go mod tidy`, and `go mod vendor` if there is a vendor folder, then commit the changes.
  examples:
    - log: | # recorded
        cart.go:2:8: no required module provides package example.test/money; to add it:
        	go get example.test/money
      summary: go.mod and go.sum do not match what the code imports, starting with example.test/money.
    - log: | # recorded
        cart.go:2:8: missing go.sum entry for module providing package example.test/money (imported by example.test/web); to add:
        	go get example.test/web
      summary: go.mod and go.sum do not match what the code imports, starting with example.test/money.

- id: go-module-missing
  match: |
    (?P<module>[\w./-]+@[\w.+-]+): (?:reading \S+ (?:404|410)|invalid version)
  owner: developer
  category: dependencies
  role: effect
  summary: The module {module} cannot be found.
  advice:
    developer:
      - Check its path and version in go.mod. For a private module, set GOPRIVATE and give the job access to its repository.
  examples:
    - log: | # recorded
        go: example.test/money@v1.2.0: reading http://registry.example.test/example.test/money/@v/v1.2.0.mod: 404 Not Found
      summary: The module example.test/money@v1.2.0 cannot be found.

- id: go-version
  match: |
    requires go >= %{wanted} \(running go (?P<found>[\d.]+)
  owner: developer
  category: dependencies
  summary: The code needs Go {wanted}, but the job runs Go {found}.
  advice:
    developer:
      - Raise the Go version in the job's `image:`, or lower it in go.mod.
  examples:
    - log: | # recorded
        go: go.mod requires go >= 1.99 (running go 1.26.8; GOTOOLCHAIN=local)
      summary: The code needs Go 1.99, but the job runs Go 1.26.8.

- id: go-test
  match: |
    ^--- FAIL: %{test}
  above: |
    ^(?P<message>\S+_test\.go:\d+: .+)
  below: |
    ^(?P<message>\S+_test\.go:\d+: .+|panic: .+)
  owner: developer
  category: test
  summary: 'The test {test} failed[: {message}].'
  advice:
    developer:
      - Run it locally with `go test -run {test} ./...`, and correct the code or the expectation.
  examples:
    - log: | # recorded
        --- FAIL: TestTotal (0.00s)
            cart_test.go:3: got 10, want 12
        FAIL
        exit status 1
        FAIL	example.test/web	0.004s
      summary: 'The test TestTotal failed: cart_test.go:3: got 10, want 12.'

- id: go-test-timeout
  match: |
    ^panic: test timed out after %{limit}
  below: |
    ^(?P<test>Test\S+) \(\d
  owner: developer
  category: test
  summary: A test[, {test},] was still running after {limit}.
  advice:
    developer:
      - Find what it waits for in the goroutine dump below that line; raise `-timeout` only if the tests have really grown.
  examples:
    - log: | # recorded
        panic: test timed out after 1s
        	running tests:
        		TestTotal (1s)

        goroutine 5 [running]:
        testing.(*M).startAlarm.func1()
        	/usr/local/go/src/testing/testing.go:2802 +0x354
      summary: A test, TestTotal, was still running after 1s.

- id: go-race
  match: |
    ^WARNING: DATA RACE
  owner: developer
  category: test
  summary: The race detector found two goroutines that use the same memory without a lock.
  advice:
    developer:
      - Guard the variable that the two stack traces share, and check with `go test -race ./...`.
  examples:
    - log: |
        WARNING: DATA RACE
        Write at 0x00c000012345 by goroutine 8:
      summary: The race detector found two goroutines that use the same memory without a lock.

- id: go-panic
  match: |
    ^panic: %{message}
  next: |
    ^goroutine \d+|^\[signal
  owner: developer
  category: script
  role: hint
  summary: 'A Go program panicked: {message}.'
  advice:
    developer:
      - Start at the first of the project's files in the stack trace.
  examples:
    - log: | # recorded
        panic: assignment to entry in nil map

        goroutine 1 [running]:
        main.main()
        	/builds/shop/web/cart.go:2 +0x25
        exit status 2
