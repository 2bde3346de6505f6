# Reviews each merge request from its pipeline, with no server. It takes the masked CI/CD
# variable PITCREW_GITLAB_TOKEN, and for a model PITCREW_LLM_URL, _MODEL and _KEY.
#
# The job runs none of the project's code, so it needs no sandbox and nothing special
# from the runner. Language servers, which run only in the sandbox, are left out.
spec:
  inputs:
    image:
      description: An image with pitcrew and git, such as one built from deploy/Dockerfile.
    name:
      description: The job's name.
      default: pitcrew-review
    stage:
      default: test
    depth:
      description: How thoroughly to review; if empty, as the project's .pitcrew.yml says.
      default: ""
      options: ["", auto, quick, trivial, lite, full]
    allow_failure:
      description: If false, Hold, Block and a review that could not run fail the pipeline.
      type: boolean
      default: true
---
"$[[ inputs.name ]]":
  stage: $[[ inputs.stage ]]
  image:
    name: $[[ inputs.image ]]
    entrypoint: [""]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  needs: []
  allow_failure: $[[ inputs.allow_failure ]]
  interruptible: true
  # Two jobs at once could both post the same finding.
  resource_group: pitcrew-review-$CI_MERGE_REQUEST_IID
  variables:
    # Pitcrew fetches the change itself, and a pitcrew.yml in it must not become the settings.
    GIT_STRATEGY: none
    PITCREW_CONFIG: /dev/null
    PITCREW_GITLAB_URL: $CI_SERVER_URL
  # The project's defaults are for its own images.
  before_script: []
  after_script: []
  services: []
  cache: []
  script:
    - export PITCREW_CA_FILE="${PITCREW_CA_FILE:-${CI_SERVER_TLS_CA_FILE:-}}" PITCREW_CACHE_DIR="$(mktemp -d)"
    - trap 'rm -rf "$PITCREW_CACHE_DIR"' EXIT
    - pitcrew review --publish --depth "$[[ inputs.depth ]]" --code-quality gl-code-quality-report.json
  artifacts:
    when: always
    reports:
      codequality: gl-code-quality-report.json
