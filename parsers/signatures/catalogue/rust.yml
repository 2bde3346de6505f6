# Rust: the compiler, Cargo, Clippy, rustfmt and tests.

- id: rustc
  match: |
    ^error(?:\[(?P<code>E\d+)\])?: %{message}
  next: |
    ^--> %{file}:%{line}
  owner: developer
  category: build
  summary: 'The code does not compile at {file}:{line}: {message}.'
  advice:
    developer:
      - Correct that line, and check locally with `cargo check --all-targets`.
      - '[`rustc --explain {code}` describes this error.]'
  examples:
    - log: | # recorded
        error[E0308]: mismatched types
         --> src/lib.rs:1:25
          |
        1 | pub fn total() -> u32 { "3" }
          |                   ---   ^^^ expected `u32`, found `&str`
          |                   |
          |                   expected `u32` because of return type

        For more information about this error, try `rustc --explain E0308`.
        error: could not compile `web` (lib) due to 1 previous error
      summary: 'The code does not compile at src/lib.rs:1: mismatched types.'
    - log: | # recorded
        error: expected expression, found `}`
         --> src/lib.rs:1:29
          |
        1 | pub fn total() -> u32 { 1 + }
          |                             ^ expected expression

        error: could not compile `web` (lib) due to 1 previous error
      summary: 'The code does not compile at src/lib.rs:1: expected expression, found `}`.'
    - log: | # recorded
        error: unclosed table, expected `]`
         --> Cargo.toml:7:14
          |
        7 | [dependencies
          |              ^
      summary: 'The code does not compile at Cargo.toml:7: unclosed table, expected `]`.'

- id: rust-lint
  match: |
    ^error: %{message}
  next: |
    ^--> %{file}:%{line}
  given: |
    clippy|implied by `-D warnings`|#\[deny\(|the lint level is defined here
  unless: |
    ^error: (?:expected|cannot find|unexpected|unknown start|mismatched closing|this file contains)
  owner: developer
  category: lint
  summary: 'A lint that the project treats as an error fails at {file}:{line}: {message}.'
  advice:
    developer:
      - Run `cargo clippy --all-targets --fix`, and mend by hand what remains.
  examples:
    - log: | # recorded
        error: unneeded `return` statement
         --> src/lib.rs:1:25
          |
        1 | pub fn total() -> u32 { return 3; }
          |                         ^^^^^^^^
          |
          = help: for further information visit https://rust-lang.github.io/rust-clippy/rust-1.95.0/index.html#needless_return
          = note: `-D clippy::needless-return` implied by `-D warnings`
          = help: to override `-D warnings` add `#[allow(clippy::needless_return)]`
        help: remove `return`
          |
        1 - pub fn total() -> u32 { return 3; }
        1 + pub fn total() -> u32 { 3}
          |

        error: could not compile `web` (lib) due to 1 previous error
      summary: 'A lint that the project treats as an error fails at src/lib.rs:1: unneeded `return` statement.'
    - log: | # recorded
        error: unused import: `std::fs`
         --> src/lib.rs:1:5
          |
        1 | use std::fs;
          |     ^^^^^^^
          |
          = note: `-D unused-imports` implied by `-D warnings`
          = help: to override `-D warnings` add `#[allow(unused_imports)]`

        error: could not compile `web` (lib) due to 1 previous error
      summary: 'A lint that the project treats as an error fails at src/lib.rs:1: unused import: `std::fs`.'

- id: rustfmt
  match: |
    ^Diff in (?P<file>\S+?)(?::| at line )%{line}
  owner: developer
  category: format
  summary: '{file} is not formatted as rustfmt requires.'
  advice:
    developer:
      - Run `cargo fmt --all` and commit the result.
  examples:
    - log: | # recorded
        Diff in /builds/shop/web/src/lib.rs:1:
        -pub fn total() -> u32 { "3" }
        +pub fn total() -> u32 {
        +    "3"
        +}

- id: rust-test
  match: |
    ^test (?P<test>.+) \.\.\. FAILED
    ^---- (?P<test>.+) stdout ----
    ^FAIL \[ *[\d.]+s\] (?:\(\S+\) )?\S+ %{test}
  below: |
    panicked at (?:'(?P<message>.+)|%{file}:%{line})
    ^(?P<message>(?:assertion|called `).+)
  owner: developer
  category: test
  summary: 'The test {test} failed[ at {file}:{line}][: {message}].'
  advice:
    developer:
      - Run it locally with `cargo test {test}`, and correct the code or the expectation.
  examples:
    - log: | # recorded
        running 1 test
        adds_tax --- FAILED

        failures:

        ---- adds_tax stdout ----

        thread 'adds_tax' (30033) panicked at src/lib.rs:2:17:
        assertion `left == right` failed
          left: 10
         right: 12
      summary: 'The test adds_tax failed at src/lib.rs:2: assertion `left == right` failed.'

- id: rust-panic
  match: |
    ^thread '[^']+'(?: \(\d+\))? panicked at (?:'%{message}|%{file}:%{line})
  below: |
    ^%{message}
  owner: developer
  category: script
  role: hint
  summary: 'A Rust program panicked[ at {file}:{line}][: {message}].'
  advice:
    developer:
      - Run it locally with RUST_BACKTRACE=1 to see how it got there.
  examples:
    - log: |
        thread 'main' panicked at src/main.rs:4:5:
        no prices
      summary: 'A Rust program panicked at src/main.rs:4: no prices.'

- id: cargo-lockfile
  match: |
    lock file \S+ .*--locked was passed
  owner: developer
  category: dependencies
  summary: Cargo.lock does not match Cargo.toml.
  advice:
    developer:
      - Run `cargo check` locally and commit the changed Cargo.lock.
  examples:
    - log: | # recorded
        error: cannot update the lock file /builds/shop/web/Cargo.lock because --locked was passed to prevent this
        help: to generate the lock file without accessing the network, remove the --locked flag and use --offline instead.

- id: cargo-resolve
  match: |
    ^error: no matching package (?:named `%{package}` )?found
    ^error: failed to select a version for (?:the requirement )?`(?P<package>[^`]+)
    package `(?P<package>[^`]+)` cannot be built because it requires rustc
    ^error: rustc \S+ is not supported by the following package
  owner: developer
  category: dependencies
  summary: Cargo found no usable version of a dependency[, {package}].
  advice:
    developer:
      - Check its name, version and features in Cargo.toml, and that the job's Rust is new enough for it.
  examples:
    - log: | # recorded
        error: no matching package named `shop-money` found
        location searched: crates.io index
        required by package `web v0.2.0 (/builds/shop/web)`

- id: cargo-build-script
  match: |
    failed to run custom build command for `%{package}
  owner: developer
  category: build
  role: effect
  summary: The build script of the crate {package} failed.
  advice:
    developer:
      - 'Read its output under "--- stderr": it often asks for a system library or tool that the job''s image lacks.'
  examples:
    - log: | # recorded
        error: failed to run custom build command for `web v0.2.0 (/builds/shop/web)`
        note: To improve backtraces for build dependencies, set the CARGO_PROFILE_DEV_BUILD_OVERRIDE_DEBUG=true environment variable to enable debug information generation.

        Caused by:
          process didn't exit successfully: `/builds/shop/web/target/debug/build/web-c601e7dfda26d29c/build-script-build` (exit status: 101)
          --- stderr

          thread 'main' (30067) panicked at build.rs:1:13:
          protoc is missing

- id: cargo-failed
  match: |
    ^error: could not compile `%{package}`
    ^error: failed to parse manifest at
  owner: developer
  category: build
  role: symptom
  summary: 'The Rust build failed[: {suspect}].'
  advice:
    developer:
      - Reproduce it locally[ with `{command}`], and start from the first error.
  examples:
    - log: |
        error: lto can only be run for executables, cdylibs and static library outputs
        error: could not compile `web` (lib) due to 1 previous error
