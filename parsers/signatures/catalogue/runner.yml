# GitLab Runner, its executors, and the agents of other CI systems.

- id: job-timeout
  match: |
    execution took longer than %{limit}
    Job failed: script timeout
    has exceeded the maximum execution time of (?P<limit>.+)
    Build timed out \(after (?P<limit>[^)]+)
    No output has been received in the last %{limit}
    Too long with no output
    The job exceeded the maximum time limit
    ran longer than the maximum time of (?P<limit>\d+ minutes)
  owner: unknown
  category: timeout
  role: root
  summary: The job was stopped at its time limit[ of {limit}].
  advice:
    developer:
      - 'See where the log stops: fix what hangs there, or raise the job''s timeout if the work has grown.'
    infrastructure:
      - Check whether the runner was overloaded or slower than usual.
  examples:
    - log: |
        $ npm test
        ERROR: Job failed: execution took longer than 1h0m0s seconds

- id: job-canceled
  match: |
    Job failed: canceled
    ^The operation was canceled\.$
  owner: unknown
  category: runner
  role: root
  summary: The job was canceled before it finished.
  advice:
    developer:
      - Retry it, unless a newer pipeline has taken its place.
  examples:
    - log: |
        $ npm test
        ERROR: Job failed: canceled

- id: job-terminated
  match: |
    (?:Job failed:.*|Process completed with) exit code (?:130|143)\b
  owner: unknown
  category: runner
  role: root
  summary: The job was told to stop before it finished, by a time limit, a person or the runner's shutdown.
  advice:
    developer:
      - Retry the job.
    infrastructure:
      - Check whether the runner was restarted or scaled down at that time.
  examples:
    - log: |
        $ npm test
        ERROR: Job failed: command terminated with exit code 143

- id: runner-stopped
  match: |
    Job failed(?: \(system failure\))?: aborted: \w+
    The runner has received a shutdown signal
    lost communication with the server
    hudson\.remoting\.(?:Channel\$OrderlyShutdown|ChannelClosedException|RequestAbortedException)
    Agent went offline during the build
    We stopped hearing from agent
    Backing channel '[^']+' is disconnected
  owner: infrastructure
  category: runner
  role: root
  summary: The runner was stopped or lost while the job ran.
  advice:
    developer:
      - Retry the job.
    infrastructure:
      - 'Find out why the runner went away: a restart, a scale-down or a reclaimed machine.'
  examples:
    - log: |
        ERROR: Job failed (system failure): aborted: terminated

- id: runner-docker-down
  match: |
    (?:Job failed|Preparation failed|Failed to remove network).*(?:Cannot connect to the Docker daemon|error during connect)
  owner: infrastructure
  category: runner
  role: root
  summary: The runner cannot reach its Docker daemon.
  advice:
    developer:
      - 'Retry the job: another runner may take it.'
    infrastructure:
      - Start Docker on the runner's host, and check its socket and its log.
  examples:
    - log: |
        ERROR: Job failed (system failure): Cannot connect to the Docker daemon at unix:///var/run/docker.sock. Is the docker daemon running? (docker.go:647:120s)

- id: pod-not-started
  match: |
    timed out waiting for pod to start
    (?:Job failed|prepare environment).*exceeded quota
  above: |
    Unschedulable: "(?P<why>[^"]+)
  owner: infrastructure
  category: runner
  role: root
  summary: 'The job''s pod did not start[: {why}].'
  advice:
    developer:
      - Retry the job.
    infrastructure:
      - Check the pod's events, and the capacity and quota of the runner's cluster.
  examples:
    - log: |
        Waiting for pod ci/runner-1 to be running, status is Pending
        	Unschedulable: "0/3 nodes are available: 3 Insufficient cpu."
        ERROR: Job failed (system failure): prepare environment: waiting for pod running: timed out waiting for pod to start

- id: pod-lost
  match: |
    Job failed.*(?:pods? "[^"]+" (?:not found|status is "?Failed|is disrupted)|error dialing backend|unable to upgrade connection)
    WARNING: Getting job pod status.*
  owner: infrastructure
  category: runner
  role: root
  summary: The runner lost the job's pod, or its contact with the cluster.
  advice:
    developer:
      - Retry the job.
    infrastructure:
      - Check for evictions, node restarts and trouble with the API server in the runner's cluster.
  examples:
    - log: |
        ERROR: Job failed (system failure): pods "runner-1-project-2-concurrent-0" not found

- id: runner-system-failure
  match: |
    Job failed \(system failure\): (?P<detail>.+?)(?:\. Check https.*)?$
    ERROR: Preparation failed: (?P<detail>.+?)(?:\. Check https.*)?$
  owner: infrastructure
  category: runner
  role: hint
  summary: 'The runner itself failed: {detail}.'
  advice:
    developer:
      - Retry the job.
    infrastructure:
      - Read the runner's own log for the time of this job.
  examples:
    - log: |
        ERROR: Job failed (system failure): prepare environment: exit status 1. Check https://docs.example.test/shells for more information

- id: image-without-shell
  match: |
    exec: \\?"(?:sh|bash|/bin/sh)\\?": (?:executable file not found|stat )
    unknown command "sh" for
    ^shell not found$
  owner: developer
  category: ci-config
  summary: 'The job''s image cannot run a script: it has no shell, or its entrypoint takes the place of one.'
  advice:
    developer:
      - 'Use a variant of the image with a shell, and set entrypoint: [""] for it.'
  examples:
    - log: |
        Error: unknown command "sh" for "helm"

- id: image-not-allowed
  match: |
    The "%{image}" image is not present on list of allowed
  owner: unknown
  category: ci-config
  role: root
  summary: The runner does not allow the image {image}.
  advice:
    developer:
      - Use one of the images that the log lists.
    infrastructure:
      - Add it to allowed_images or allowed_services if it should be allowed.
  examples:
    - log: |
        ERROR: The "node:22" image is not present on list of allowed images:

- id: artifacts-too-large
  match: |
    Uploading artifacts.* to coordinator\.\.\. (?:too large|413)
  owner: unknown
  category: ci-config
  role: root
  summary: The job's artifacts are larger than GitLab accepts.
  advice:
    developer:
      - Narrow artifacts:paths, or add artifacts:exclude.
    infrastructure:
      - Raise the maximum artifact size, and the body limit of any proxy before GitLab.
  examples:
    - log: |
        ERROR: Uploading artifacts as "archive" to coordinator... too large archive  id=7 responseStatus=413 Request Entity Too Large
        FATAL: too large

- id: artifacts-report-invalid
  match: |
    Uploading artifacts as "%{report}" to coordinator\.\.\. .*400 Bad Request \((?:Invalid|Validation).*
  owner: developer
  category: ci-config
  summary: GitLab refused the job's {report} report as malformed.
  advice:
    developer:
      - Correct the file that artifacts:reports names.
  examples:
    - log: |
        WARNING: Uploading artifacts as "dotenv" to coordinator... POST https://gitlab.example.test/api/v4/jobs/7/artifacts: 400 Bad Request (Invalid Format)  id=7
        FATAL: invalid argument

- id: artifacts-missing
  match: |
    Downloading artifacts from coordinator\.\.\. (?:not found|forbidden)
  owner: unknown
  category: ci-config
  summary: The artifacts of an earlier job are gone, or may not be read.
  advice:
    developer:
      - Run the earlier job again, and lengthen its artifacts:expire_in if they had expired.
  examples:
    - log: |
        ERROR: Downloading artifacts from coordinator... not found  id=7 responseStatus=404 Not Found
        FATAL: file does not exist

- id: artifacts-transfer
  match: |
    ERROR: (?:Up|Down)loading artifacts.* coordinator\.\.\. (?:error|failed)
  owner: infrastructure
  category: runner
  role: hint
  summary: The runner could not exchange artifacts with GitLab.
  advice:
    developer:
      - Retry the job.
    infrastructure:
      - Check GitLab's artifact storage, and the runner's connection to it.
  examples:
    - log: |
        ERROR: Uploading artifacts as "archive" to coordinator... error  error=couldn't execute POST id=7
        FATAL: invalid argument

- id: source-ref-gone
  match: |
    couldn't find remote ref (?P<ref>refs/(?:pipelines|merge-requests|heads)/\S+)
    fatal: reference is not a tree: %{ref}
    upload-pack: not our ref %{ref}
    Fetched in submodule path .* did not contain %{ref}
  owner: unknown
  category: ci-config
  summary: The commit to check out ({ref}) is not in the repository.
  advice:
    developer:
      - Start a new pipeline if the branch was rewritten or deleted; for a submodule, push its commit first.
  examples:
    - log: |
        fatal: couldn't find remote ref refs/pipelines/81

- id: submodule-unavailable
  match: |
    clone of '%{url}' into submodule path .* failed
    No url found for submodule path '%{url}'
  owner: unknown
  category: ci-config
  summary: The submodule {url} could not be cloned.
  advice:
    developer:
      - Check its address in .gitmodules, and that its project allows this one's job token.
  examples:
    - log: |
        fatal: clone of 'https://gitlab.example.test/shop/lib.git' into submodule path '/builds/shop/web/lib' failed
