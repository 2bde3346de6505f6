- id: licence-server
  match: |
    LIC-\d+: no seat is free for %{product}
  owner: infrastructure
  category: access
  summary: The licence server has no free seat for {product}.
  advice:
    developer:
      - Retry the job in ten minutes.
    infrastructure:
      - Release the stale seats of {product}.
  examples:
    - log: |
        LIC-17: no seat is free for designer
      summary: The licence server has no free seat for designer.
