# GitLab's failure reasons. A symptom here yields to whatever the log shows.

- id: reason-script
  reasons: [script_failure]
  owner: unknown
  category: script
  role: symptom
  summary: The job's script failed, and the log does not show why.
  advice:
    developer:
      - Retry the job to get a fresh log.
  examples:
    - reason: script_failure

- id: reason-unknown
  reasons: [unknown_failure]
  owner: unknown
  category: unknown
  role: symptom
  summary: GitLab recorded no reason for the failure, and the log shows none.
  advice:
    developer:
      - Retry the job.
  examples:
    - reason: unknown_failure

- id: reason-gitlab
  reasons: [api_failure, data_integrity_failure, scheduler_failure, job_router_failure, pipeline_variables_file_missing]
  owner: infrastructure
  category: runner
  summary: GitLab failed internally while it prepared or tracked the job.
  advice:
    developer:
      - Retry the job, or start a new pipeline.
    infrastructure:
      - Read GitLab's API and Sidekiq logs for the time of this job.
  examples:
    - reason: api_failure

- id: reason-missing-dependency
  reasons: [missing_dependency_failure]
  owner: unknown
  category: ci-config
  summary: The artifacts of a job that this one depends on have expired or were erased.
  advice:
    developer:
      - Run the earlier job again, or start a new pipeline.
  examples:
    - reason: missing_dependency_failure

- id: reason-archived
  reasons: [archived_failure]
  owner: unknown
  category: ci-config
  summary: The job is archived and can no longer run.
  advice:
    developer:
      - Start a new pipeline.
  examples:
    - reason: archived_failure

- id: reason-prerequisites
  reasons: [unmet_prerequisites]
  owner: infrastructure
  category: deploy
  summary: GitLab could not set up what the job needs first, such as its Kubernetes namespace.
  advice:
    infrastructure:
      - Check the cluster integration and the permissions of its service account.
  examples:
    - reason: unmet_prerequisites

- id: reason-log-size
  reasons: [trace_size_exceeded]
  owner: developer
  category: script
  summary: The job wrote more log than GitLab allows.
  advice:
    developer:
      - Make the script quieter, or write its output to a file and keep that as an artifact.
  examples:
    - reason: trace_size_exceeded

- id: reason-token-expired
  reasons: [job_token_expired]
  owner: unknown
  category: access
  summary: The job's token expired before the job finished.
  advice:
    developer:
      - Retry the job, and check whether it ran past its timeout.
  examples:
    - reason: job_token_expired

- id: reason-timeout
  reasons: [job_execution_timeout, job_execution_server_timeout, server_timeout_running]
  owner: unknown
  category: timeout
  summary: The job was stopped at its time limit.
  advice:
    developer:
      - 'See where the log stops: fix what hangs there, or raise the job''s timeout if the work has grown.'
    infrastructure:
      - Check whether the runner was overloaded, or stopped reporting.
  examples:
    - reason: job_execution_timeout

- id: reason-cancel-timeout
  reasons: [server_timeout_canceling, no_updates_canceling]
  owner: infrastructure
  category: runner
  summary: The job was canceled, and its runner never confirmed that it had stopped.
  advice:
    infrastructure:
      - Check that the runner is alive, and that nothing of the job still runs there.
  examples:
    - reason: server_timeout_canceling

- id: reason-stuck
  reasons: [stuck_or_timeout_failure, no_updates_running]
  owner: infrastructure
  category: runner
  summary: No runner took the job, or its runner stopped reporting.
  advice:
    developer:
      - Retry the job.
    infrastructure:
      - Check that the runners are online and can reach GitLab.
  examples:
    - reason: stuck_or_timeout_failure

- id: reason-runners-busy
  reasons: [stuck_pending_with_matching_runners]
  owner: infrastructure
  category: runner
  summary: Runners match the job, but none took it in time.
  advice:
    developer:
      - Retry the job.
    infrastructure:
      - Check that these runners are online and have room for more jobs.
  examples:
    - reason: stuck_pending_with_matching_runners

- id: reason-no-runner
  reasons: [no_matching_runner, stuck_pending_no_matching_runners]
  owner: unknown
  category: ci-config
  summary: No runner matches the job.
  advice:
    developer:
      - Check the job's tags, and whether it needs a runner for protected branches.
    infrastructure:
      - Check that a runner with these tags is online and enabled for the project.
  examples:
    - reason: no_matching_runner

- id: reason-stale-schedule
  reasons: [stale_schedule]
  owner: infrastructure
  category: runner
  summary: GitLab did not start the delayed job when it was due.
  advice:
    developer:
      - Retry the job.
    infrastructure:
      - Check GitLab's Sidekiq queues.
  examples:
    - reason: stale_schedule

- id: reason-runner
  reasons: [runner_system_failure, runner_interrupted]
  owner: infrastructure
  category: runner
  summary: The runner failed or was interrupted while it had the job.
  advice:
    developer:
      - Retry the job.
    infrastructure:
      - Read the runner's own log for the time of this job.
  examples:
    - reason: runner_system_failure

- id: reason-runner-dependency
  reasons: [runner_external_dependency_failure]
  owner: infrastructure
  category: runner
  summary: A service that the runner depends on, such as an image registry, failed.
  advice:
    developer:
      - Retry the job.
    infrastructure:
      - Read the runner's own log to see which service it was.
  examples:
    - reason: runner_external_dependency_failure

- id: reason-runner-unsupported
  reasons: [runner_unsupported]
  owner: infrastructure
  category: runner
  summary: The runner lacks a feature that the job needs.
  advice:
    infrastructure:
      - Upgrade the runner.
  examples:
    - reason: runner_unsupported

- id: reason-runner-configuration
  reasons: [runner_configuration_error]
  owner: unknown
  category: runner
  summary: The runner refused a setting of the job or of its own.
  advice:
    developer:
      - Check the job's image, services and runner variables.
    infrastructure:
      - Check the runner's config.toml.
  examples:
    - reason: runner_configuration_error

- id: reason-user-blocked
  reasons: [user_blocked]
  owner: unknown
  category: access
  summary: The user who started the job is blocked.
  advice:
    developer:
      - Start the pipeline as an active user, and take over its schedule if it has one.
  examples:
    - reason: user_blocked

- id: reason-project-off
  reasons: [project_deleted, builds_disabled]
  owner: unknown
  category: access
  summary: The project is being deleted, or has CI/CD turned off.
  advice:
    developer:
      - Ask a maintainer to restore the project or turn CI/CD on.
  examples:
    - reason: project_deleted

- id: reason-quota
  reasons: [ci_quota_exceeded]
  owner: infrastructure
  category: access
  summary: The group has used up its compute minutes.
  advice:
    infrastructure:
      - Add minutes, or give the project a runner of its own.
  examples:
    - reason: ci_quota_exceeded

- id: reason-ip
  reasons: [ip_restriction_failure]
  owner: infrastructure
  category: access
  summary: The runner's address is outside the range that the group allows.
  advice:
    infrastructure:
      - Add the runner's address to the group's allowed ranges.
  examples:
    - reason: ip_restriction_failure

- id: reason-secrets
  reasons: [secrets_provider_not_found, secrets_manager_access_denied]
  owner: unknown
  category: access
  summary: The job's secrets provider is not set up, or denied access.
  advice:
    developer:
      - Check the job's secrets section and the variables that name the provider.
    infrastructure:
      - Check that the provider's policy admits this project and branch.
  examples:
    - reason: secrets_provider_not_found

- id: reason-id-token
  reasons: [id_token_burned_project_path]
  owner: infrastructure
  category: access
  summary: GitLab issues no ID tokens for this project's path, since another project used it before.
  advice:
    infrastructure:
      - Give the project another path, or base the tokens' subject on the project's id.
  examples:
    - reason: id_token_burned_project_path

- id: reason-duo-denied
  reasons: [duo_workflow_not_allowed]
  owner: unknown
  category: access
  summary: GitLab Duo flows may not run for this project or user.
  advice:
    developer:
      - Ask an owner of the group to check its GitLab Duo settings.
  examples:
    - reason: duo_workflow_not_allowed

- id: reason-duo-connection
  reasons: [duo_workflow_connection_failure]
  owner: infrastructure
  category: network
  summary: The job could not connect to the GitLab Duo service.
  advice:
    infrastructure:
      - Check the connection from GitLab and the runner to that service.
  examples:
    - reason: duo_workflow_connection_failure

- id: reason-outdated-deployment
  reasons: [forward_deployment_failure, failed_outdated_deployment_job]
  owner: unknown
  category: deploy
  summary: A newer deployment has already reached this environment, so GitLab stopped this one.
  advice:
    developer:
      - Deploy from the newest pipeline; to go back, use the environment's rollback.
  examples:
    - reason: forward_deployment_failure

- id: reason-environment
  reasons: [environment_creation_failure]
  owner: developer
  category: ci-config
  summary: GitLab could not create the job's environment.
  advice:
    developer:
      - Check environment:name and environment:url, and the variables in them.
  examples:
    - reason: environment_creation_failure

- id: reason-deployment-rejected
  reasons: [deployment_rejected]
  owner: unknown
  category: deploy
  summary: An approver rejected the deployment.
  advice:
    developer:
      - Read the approver's comment on the deployment.
  examples:
    - reason: deployment_rejected

- id: reason-protected-environment
  reasons: [protected_environment_failure]
  owner: unknown
  category: access
  summary: The user who started the job may not deploy to this protected environment.
  advice:
    developer:
      - Ask someone who may deploy there to run the job.
  examples:
    - reason: protected_environment_failure

- id: reason-trigger-permission
  reasons: [insufficient_bridge_permissions, insufficient_upstream_permissions]
  owner: unknown
  category: access
  summary: The user who started the pipeline may not run or read pipelines in the other project.
  advice:
    developer:
      - Ask a maintainer of the other project for access, or to run the job.
  examples:
    - reason: insufficient_bridge_permissions

- id: reason-trigger-target
  reasons: [downstream_bridge_project_not_found, upstream_bridge_project_not_found, invalid_bridge_trigger, downstream_project_trigger_resolved_to_empty]
  owner: developer
  category: ci-config
  summary: The trigger job does not name a project that GitLab can find.
  advice:
    developer:
      - Check the project's path in the job and the variables in it, and that you can see that project.
  examples:
    - reason: downstream_bridge_project_not_found

- id: reason-trigger-nesting
  reasons: [pipeline_loop_detected, bridge_pipeline_is_child_pipeline, reached_max_descendant_pipelines_depth, reached_max_pipeline_hierarchy_size]
  owner: developer
  category: ci-config
  summary: The pipelines trigger each other in a loop, too deeply or too many times.
  advice:
    developer:
      - Remove a level of triggers, or add rules that end the chain.
  examples:
    - reason: pipeline_loop_detected

- id: reason-downstream
  reasons: [downstream_pipeline_creation_failed]
  owner: developer
  category: ci-config
  summary: GitLab could not create the downstream pipeline.
  advice:
    developer:
      - Validate its configuration, and check that its ref exists and its rules leave at least one job.
  examples:
    - reason: downstream_pipeline_creation_failed

- id: reason-trigger-rate
  reasons: [reached_downstream_pipeline_trigger_rate_limit]
  owner: unknown
  category: ci-config
  summary: Too many downstream pipelines were triggered in one minute.
  advice:
    developer:
      - Retry the job, and trigger fewer pipelines at once.
    infrastructure:
      - Raise the trigger rate limit if this use is fair.
  examples:
    - reason: reached_downstream_pipeline_trigger_rate_limit
