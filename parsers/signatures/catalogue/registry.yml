# Image registries and the mirrors of operating systems.

- id: image-missing
  match: |
    (?:failed to pull image|Failed to pull image) "?(?P<image>[^\s"]*[^\s":]).*(?:manifest unknown|: not found|repository does not exist|no matching manifest|invalid reference format)
    manifest for %{image} not found
    MANIFEST_UNKNOWN
    reading manifest .*manifest unknown
    pull access denied for %{image}
  owner: unknown
  category: registry
  role: root
  summary: The image[ {image}] does not exist, or may not be pulled.
  advice:
    developer:
      - Check the image's name and tag, and that the job which builds it has run.
    infrastructure:
      - Check the pull credentials, and whether a clean-up policy removed the tag.
  examples:
    - log: |
        ERROR: Job failed: failed to pull image "registry.example.test/shop/ci:v9" with specified policies [always]: Error response from daemon: manifest for registry.example.test/shop/ci:v9 not found: manifest unknown (manager.go:237:0s)

- id: image-pull-failed
  match: |
    Job failed.*failed to pull image "%{image}"(?: with specified policies \S+)?: (?:Error response from daemon: )?(?:.*(?P<detail>(?:dial tcp|net/http|context deadline).*?)|(?P<detail>.+?))(?: \(\w+\.go:\S+\))?$
    Job failed.*image pull failed: (?P<detail>.+)
  unless: |
    manifest unknown|: not found|repository does not exist|no matching manifest|invalid reference format|denied|unauthorized|toomanyrequests
  owner: infrastructure
  category: registry
  role: root
  summary: 'The runner could not pull the image[ {image}]: {detail}.'
  advice:
    developer:
      - Retry the job.
    infrastructure:
      - Check the registry, and the runner's connection to it.
  examples:
    - log: |
        ERROR: Job failed: failed to pull image "registry.example.test/shop/ci:v1" with specified policies [always]: Error response from daemon: Get "https://registry.example.test/v2/": dial tcp 192.0.2.1:443: i/o timeout

- id: registry-rate-limit
  match: |
    (?i)toomanyrequests:.*
    You have reached your (?:unauthenticated )?pull rate limit
  owner: infrastructure
  category: registry
  role: root
  summary: The image registry's limit on pulls has been reached.
  advice:
    developer:
      - Retry the job later, or pull through GitLab's dependency proxy.
    infrastructure:
      - Log the runners in to the registry, or give them a pull-through mirror.
  examples:
    - log: |
        Error response from daemon: toomanyrequests: You have reached your pull rate limit.

- id: registry-denied
  match: |
    (?i)denied: (?:requested access to the resource is denied|access forbidden)
    (?i)unauthorized: (?:authentication required|HTTP Basic|incorrect username)
    no basic auth credentials
    error checking push permissions
    insufficient_scope: authorization failed
    Cannot perform an interactive login from a non TTY
  owner: unknown
  category: registry
  summary: The image registry[ at {host}] refused the job's credentials.
  advice:
    developer:
      - Check that the job logs in, with variables that this branch receives, and that the image's path is right.
    infrastructure:
      - Check whether the registry token has expired or lost its scope.
  examples:
    - log: |
        denied: requested access to the resource is denied

- id: registry-upload
  match: |
    (?i)blob upload (?:unknown|invalid)
    (?i)unknown blob$
  owner: infrastructure
  category: registry
  summary: The image registry lost a layer during the transfer.
  advice:
    developer:
      - Retry the job.
    infrastructure:
      - Check the registry's storage and the proxy before it.
  examples:
    - log: |
        error pushing image: BLOB_UPLOAD_UNKNOWN: blob upload unknown to registry

- id: mirror-broken
  match: |
    GPG error: .*At least one invalid signature was encountered
    ^E: Failed to fetch .*(?:Hash Sum mismatch|File has unexpected size)
    ^E: Release file for \S+ is (?:not valid yet|expired)
    Failed to download metadata for repo
    No more mirrors to try
    All mirrors were tried
    Unable to load the service index for source
    Could not fetch specs from
    Cannot find a valid baseurl for repo
    (?:ERROR|WARNING): .*temporary error \(try again later\)
    CondaHTTPError: HTTP (?:000|5\d\d)
  unless: |
    \b40[134]\b
  owner: infrastructure
  category: registry
  role: root
  summary: The package mirror[ at {host}] did not deliver a usable index or package.
  advice:
    developer:
      - Retry the job.
    infrastructure:
      - Check the mirror and any proxy before it, then the runner's clock and free disk space.
  examples:
    - log: |
        W: GPG error: http://mirror.example.test/debian stable InRelease: At least one invalid signature was encountered.
        E: The repository 'http://mirror.example.test/debian stable InRelease' is not signed.
