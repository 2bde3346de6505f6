# Failed tests.

- id: test-failed
  match: |
    ^--- FAIL: %{test}
    ^FAILED %{test}
  owner: developer
  category: test
  summary: The test {test} failed.
  advice:
    developer:
      - Run the test locally.
  examples:
    - log: |
        --- FAIL: TestTotal (0.00s)
