# Image builds with Docker, BuildKit, Kaniko and Buildah.

- id: dockerfile-syntax
  match: |
    (?i)dockerfile parse error(?: on)?(?: line %{line})?: %{message}
    Build error: (?P<message>Unknown instruction: "\w+")
    failed to solve: (?P<message>(?:target stage|base name|circular dependency|failed to parse stage name|failed to process) .+)
  owner: developer
  category: docker-build
  summary: 'The Dockerfile is not valid[ at line {line}]: {message}.'
  advice:
    developer:
      - Correct the Dockerfile; a command that goes on in the next line needs a backslash at the end of this one.
  examples:
    - log: | # recorded
        STEP 1/2: FROM scratch
        STEP 2/2: COPPY . /app/
        Error: building at STEP "COPPY ": Build error: Unknown instruction: "COPPY"
      summary: 'The Dockerfile is not valid: Unknown instruction: "COPPY".'
    - log: |
        ERROR: failed to solve: dockerfile parse error on line 2: unknown instruction: COPPY
      summary: 'The Dockerfile is not valid at line 2: unknown instruction: COPPY.'

- id: docker-copy
  match: |
    failed to (?:compute cache key|calculate checksum).*"/?%{path}":? not found
    (?:COPY|ADD) failed: .*stat %{path}
    building at STEP "(?:COPY|ADD) .*stat: "/?%{path}": no such file
    failed to get fileinfo for %{path}
  owner: developer
  category: docker-build
  summary: The Dockerfile copies {path}, which is not among the files given to the build.
  advice:
    developer:
      - Check that the path is relative to the build's folder, that .dockerignore does not exclude it, and that it is committed or comes from an earlier job's artifacts.
  examples:
    - log: | # recorded
        STEP 1/2: FROM scratch
        STEP 2/2: COPY dist/app.js /app/
        Error: building at STEP "COPY dist/app.js /app/": checking on sources under "/builds/shop/web": copier: stat: "/dist/app.js": no such file or directory
    - log: |
        error building image: error building stage: failed to get files used from context: failed to get fileinfo for /builds/shop/web/dist: lstat /builds/shop/web/dist: no such file or directory
    - log: |
        ERROR: failed to solve: failed to compute cache key: failed to calculate checksum of ref a1::b2: "/dist/app.js": not found
      summary: The Dockerfile copies dist/app.js, which is not among the files given to the build.

- id: dockerfile-missing
  match: |
    failed to read dockerfile
    unable to prepare context:
    error resolving dockerfile path
  owner: developer
  category: docker-build
  summary: The image build cannot find its Dockerfile or its folder.
  advice:
    developer:
      - Check the folder and the `-f` or `--dockerfile` path in the job's script, and their letter case.
  examples:
    - log: |
        ERROR: failed to solve: failed to read dockerfile: open Dockerfile: no such file or directory
      summary: The image build cannot find its Dockerfile or its folder.

- id: docker-base-image
  match: |
    failed to resolve source metadata for %{image}: .*(?:not found|no match for platform)
    error building image: .*MANIFEST_UNKNOWN
  owner: developer
  category: docker-build
  role: root
  summary: The base image[ {image}] in the Dockerfile does not exist.
  advice:
    developer:
      - Correct the name and tag after FROM; if another job builds that image, check that it has run.
  examples:
    - log: |
        ERROR: failed to solve: node:99: failed to resolve source metadata for registry.example.test/node:99: registry.example.test/node:99: not found
      summary: The base image registry.example.test/node:99 in the Dockerfile does not exist.

- id: docker-step
  match: |
    process "(?:/bin/(?:ba)?sh -c )?(?P<step>.+)" did not complete successfully
    The command '(?:/bin/(?:ba)?sh -c )?(?P<step>.+)' returned a non-zero code
    building at STEP "RUN (?P<step>.+)": .*exit status
    error building stage: failed to execute command
  above: |
    ^INFO\S* +RUN (?P<step>.+)
  owner: developer
  category: docker-build
  role: symptom
  summary: A RUN step of the Dockerfile[ ({step})] failed.
  advice:
    developer:
      - Read that step's output just above the error, and reproduce it with `docker build .`.
  examples:
    - log: | # recorded
        STEP 1/3: FROM scratch
        STEP 2/3: COPY setup /
        STEP 3/3: RUN ["/setup"]
        subprocess exited with status 2
        subprocess exited with status 2
        Error: building at STEP "RUN /setup": exit status 2
      summary: A RUN step of the Dockerfile (/setup) failed.
    - log: |
        #7 ERROR: process "/bin/sh -c ./setup" did not complete successfully: exit code: 2
      summary: A RUN step of the Dockerfile (./setup) failed.
    - log: |
        INFO[0003] RUN ./setup
        error building image: error building stage: failed to execute command: waiting for process to exit: exit status 2
      summary: A RUN step of the Dockerfile (./setup) failed.

- id: docker-package
  match: |
    ^E: Unable to locate package %{package}
    ^E: Package '%{package}' has no installation candidate
    ^E: Version '\S+' for '%{package}' was not found
    ^%{package} \(no such package\)
  given: |
    did not complete successfully|returned a non-zero code|building at STEP|error building stage
  owner: developer
  category: docker-build
  role: effect
  summary: The Dockerfile installs {package}, which the base image's distribution does not offer.
  advice:
    developer:
      - Check its name and pinned version for this base image, and run `apt-get update` in the same RUN step.
  examples:
    - log: |
        #6 0.412 E: Unable to locate package shop-money
        #6 ERROR: process "/bin/sh -c apt-get install -y shop-money" did not complete successfully: exit code: 100
      summary: The Dockerfile installs shop-money, which the base image's distribution does not offer.

- id: docker-tag
  match: |
    invalid (?:tag|argument) "(?P<tag>[^"]*)".*(?:invalid reference format|must be lowercase)
  owner: developer
  category: docker-build
  summary: '"{tag}" is not a valid image name.'
  advice:
    developer:
      - Check for an empty variable, a capital letter, or a slash in the tag; $CI_COMMIT_REF_SLUG is always a valid tag.
  examples:
    - log: |
        ERROR: invalid tag "shop/web:feature/tax": invalid reference format
      summary: '"shop/web:feature/tax" is not a valid image name.'

- id: docker-unreachable
  match: |
    Cannot connect to the Docker daemon at .*
    error during connect: .*
    permission denied while trying to connect to the [Dd]ocker .*
    Could not find a valid Docker environment
  unless: |
    Job failed \(system|Preparation failed|Failed to remove network|Job failed: .*Docker daemon
  owner: unknown
  category: ci-config
  role: root
  summary: The job cannot reach a Docker daemon.
  advice:
    developer:
      - If this job is new, give it the `docker:dind` service and the DOCKER_HOST that your other image builds use.
    infrastructure:
      - If it worked before, check that the runner is privileged and that the Docker service starts.
  examples:
    - log: |
        $ docker build .
        Cannot connect to the Docker daemon at tcp://docker:2375. Is the docker daemon running?
      summary: The job cannot reach a Docker daemon.

- id: docker-host-fault
  match: |
    (?P<message>could not find an available, non-overlapping IPv4 address pool|all predefined address pools have been fully subnetted)
    (?P<message>error creating overlay mount|failed to prepare extraction snapshot|layer does not exist)
  owner: infrastructure
  category: runner
  role: root
  summary: 'Docker on the runner is in a bad state: {message}.'
  advice:
    developer:
      - 'Retry the job: another runner may take it.'
    infrastructure:
      - Prune unused networks and images on the runner, and restart Docker if that does not help.
  examples:
    - log: |
        docker: Error response from daemon: could not find an available, non-overlapping IPv4 address pool among the defaults to assign to the network.
      summary: 'Docker on the runner is in a bad state: could not find an available, non-overlapping IPv4 address pool.'

- id: hadolint
  match: |
    ^(?P<file>\S*Dockerfile\S*):%{line} (?P<rule>(?:DL|SC)\d{4}) (?:\w+: )?%{message}
  owner: developer
  category: lint
  summary: 'Hadolint rejects {file}:{line}: {message} ({rule}).'
  advice:
    developer:
      - Correct that instruction, and check with `hadolint {file}`.
  examples:
    - log: |
        Dockerfile:3 DL3008 warning: Pin versions in apt get install.
      summary: 'Hadolint rejects Dockerfile:3: Pin versions in apt get install (DL3008).'
