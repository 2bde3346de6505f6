# nginx, Ansible, Helm, Kubernetes and Terraform.

- id: nginx-config
  match: |
    \[emerg\] (?:\d+#\d+: )?(?P<message>.+?) in (?P<file>[^\s:"]+):%{line}
  unless: |
    host not found in
  owner: developer
  category: nginx
  summary: 'nginx refuses its configuration at {file}:{line}: {message}.'
  advice:
    developer:
      - Correct that line, or the one before it if a semicolon is missing. If the file is generated, edit its template (often a .j2 file), not the server's copy.
      - '`nginx -t -c FILE` checks a configuration without starting the server.'
  examples:
    - log: | # recorded
        2027/01/02 17:58:33 [emerg] 30446#30446: unknown directive "proxy_pas" in /builds/shop/web/nginx.conf:7
        nginx: configuration file /builds/shop/web/nginx.conf test failed
    - log: | # recorded
        2027/01/02 17:58:33 [emerg] 30451#30451: unexpected "}" in /builds/shop/web/nginx.conf:8
        nginx: configuration file /builds/shop/web/nginx.conf test failed
    - log: | # recorded
        2027/01/02 17:58:33 [emerg] 30456#30456: duplicate location "/api" in /builds/shop/web/nginx.conf:8
        nginx: configuration file /builds/shop/web/nginx.conf test failed
    - log: | # recorded
        TASK [Render the site] *********************************************************
        fatal: [web1]: FAILED! => {"changed": true, "cmd": ["nginx", "-t", "-e", "stderr", "-p", "/builds/shop/web", "-c", "nginx.conf"], "delta": "0:00:00.007386", "end": "2027-01-02 17:58:38.042717", "msg": "non-zero return code", "rc": 1, "start": "2027-01-02 17:58:38.035331", "stderr": "2027/01/02 17:58:38 [emerg] 30629#30629: unknown directive \"proxy_pas\" in /builds/shop/web/nginx.conf:7\nnginx: configuration file /builds/shop/web/nginx.conf test failed", "stderr_lines": ["2027/01/02 17:58:38 [emerg] 30629#30629: unknown directive \"proxy_pas\" in /builds/shop/web/nginx.conf:7", "nginx: configuration file /builds/shop/web/nginx.conf test failed"], "stdout": "", "stdout_lines": []}

        PLAY RECAP *********************************************************************
        web1                       : ok=0    changed=0    unreachable=0    failed=1    skipped=0    rescued=0    ignored=0

- id: nginx-surroundings
  match: |
    \[emerg\] (?:\d+#\d+: )?(?P<message>host not found in \w+ \\?"[^"]+"|cannot load certificate(?: key)? \\?"[^"]+"|bind\(\) to \S+ failed|(?:open|mkdir)\(\) \\?"[^"]+" failed)
  owner: unknown
  category: nginx
  summary: 'nginx cannot start with this configuration on this machine: {message}.'
  advice:
    developer:
      - If your change brought in that name, path or port, check it for a typo.
    infrastructure:
      - Otherwise check that the host resolves, the file exists or the port is free on the target server.
  examples:
    - log: | # recorded
        2027/01/02 17:58:33 [emerg] 30461#30461: cannot load certificate "/builds/shop/web/shop.pem": BIO_new_file() failed (SSL: error:80000002:system library::No such file or directory:calling fopen(/builds/shop/web/shop.pem, r) error:10000080:BIO routines::no such file)
        nginx: configuration file /builds/shop/web/nginx.conf test failed
    - log: |
        nginx: [emerg] host not found in upstream "app:3000" in /etc/nginx/conf.d/shop.conf:2
      summary: 'nginx cannot start with this configuration on this machine: host not found in upstream "app:3000".'

- id: nginx-template
  match: |
    AnsibleUndefinedVariable: (?P<message>[^."]+)
    template error while templating string: (?P<message>[^."]+)
  given: |
    ^TASK \[.*(?i:nginx)|nginx\S*\.j2
  owner: developer
  category: nginx
  summary: 'The template of the nginx configuration cannot be rendered: {message}.'
  advice:
    developer:
      - Correct the .j2 template, or define the variable in the role's defaults or in group_vars for this environment.
  examples:
    - log: |
        TASK [nginx : Render the site] ***
        fatal: [web1]: FAILED! => {"changed": false, "msg": "AnsibleUndefinedVariable: 'port' is undefined"}
      summary: 'The template of the nginx configuration cannot be rendered: ''port'' is undefined.'

- id: ansible-variable
  match: |
    (?:AnsibleUndefinedVariable|undefined variable\. The error was|Error while resolving value for '\w+'): (?P<message>[^."]+)
  above: |
    ^TASK \[(?P<task>.+)\]
  owner: developer
  category: deploy
  summary: 'An Ansible task[, "{task}",] uses a variable that has no value: {message}.'
  advice:
    developer:
      - 'Check the spelling, or define it for this environment: in the role''s defaults/main.yml, or in group_vars in the inventory.'
  examples:
    - log: | # recorded
        TASK [Render the site] *********************************************************
        An exception occurred during task execution. To see the full traceback, use -vvv. The error was: ansible.errors.AnsibleUndefinedVariable: 'port' is undefined. 'port' is undefined
        fatal: [web1]: FAILED! => {"changed": false, "msg": "AnsibleUndefinedVariable: 'port' is undefined. 'port' is undefined"}

        PLAY RECAP *********************************************************************
        web1                       : ok=0    changed=0    unreachable=0    failed=1    skipped=0    rescued=0    ignored=0
      summary: 'An Ansible task, "Render the site", uses a variable that has no value: ''port'' is undefined.'

- id: ansible-template
  match: |
    template error while templating string: (?P<message>[^."]+)
    Syntax error in template: (?P<message>[^."]+)
  above: |
    ^TASK \[(?P<task>.+)\]
  owner: developer
  category: deploy
  summary: 'A Jinja2 template[ of the task "{task}"] has a syntax error: {message}.'
  advice:
    developer:
      - Open the .j2 file that the task names as `src`, and look for an unclosed {{ }}, {% if %} or {% for %}.
  examples:
    - log: | # recorded
        TASK [Render the site] *********************************************************
        fatal: [web1]: FAILED! => {"changed": false, "msg": "AnsibleError: template error while templating string: unexpected '}'. String: listen {{ port };\n. unexpected '}'"}

        PLAY RECAP *********************************************************************
        web1                       : ok=0    changed=0    unreachable=0    failed=1    skipped=0    rescued=0    ignored=0
      summary: 'A Jinja2 template of the task "Render the site" has a syntax error: unexpected ''}''.'

- id: ansible-playbook
  match: |
    ^(?:ERROR!|\[ERROR\]:) (?P<message>(?:couldn't resolve module|conflicting action|no module/action|the (?:role|playbook)|Syntax Error while|We were unable to read|YAML parsing failed|'\w+' is not a valid attribute|The requested handler).*?)(?:\. |$)
  below: |
    The error appears to be in '%{file}': line %{line}
  owner: developer
  category: deploy
  summary: 'Ansible cannot load the playbook[ at {file}:{line}]: {message}.'
  advice:
    developer:
      - Correct the name or the indentation; `ansible-playbook --syntax-check PLAYBOOK` checks it without touching a server.
  examples:
    - log: | # recorded
        ERROR! couldn't resolve module/action 'templat'. This often indicates a misspelling, missing collection, or incorrect module path.

        The error appears to be in '/builds/shop/web/deploy.yml': line 5, column 5, but may
        be elsewhere in the file depending on the exact syntax problem.

        The offending line appears to be:

          tasks:
          - name: Render the site
            ^ here

- id: ansible-unreachable
  match: |
    ^fatal: \[(?P<host>[^\]]+)\]: UNREACHABLE!.*
  unless: |
    Permission denied|Host key verification|Load key|\.\.\.ignoring
  owner: infrastructure
  category: deploy
  role: root
  summary: Ansible cannot reach the server {host} over SSH.
  advice:
    developer:
      - Retry the job; if the server is new in the inventory, check its name.
    infrastructure:
      - Check that {host} is up and accepts SSH from the runner.
  examples:
    - log: |
        fatal: [web1]: UNREACHABLE! => {"changed": false, "msg": "Failed to connect to the host via ssh: ssh: connect to host web1 port 22: Connection timed out", "unreachable": true}
      summary: Ansible cannot reach the server web1 over SSH.

- id: ansible-task
  match: |
    ^(?:fatal|failed): \[(?P<server>[^\]]+)\](?:: FAILED!| \(item)(?:.*"stderr": "(?P<message>[^"]+)|.*"msg": "(?P<message>[^"]+))?
  unless: |
    ^\.\.\.ignoring
  above: |
    ^TASK \[(?P<task>.+)\]
  owner: unknown
  category: deploy
  role: hint
  summary: 'An Ansible task[, "{task}",] failed on {server}[: {message}].'
  advice:
    developer:
      - Search the playbooks for the task's name to see what it runs; if your change touches neither it nor what it deploys, ask the infrastructure team.
    infrastructure:
      - Check the state of {server}.
  examples:
    - log: | # recorded
        TASK [Render the site] *********************************************************
        fatal: [web1]: FAILED! => {"changed": true, "cmd": ["/bin/false"], "delta": "0:00:00.003504", "end": "2027-01-02 17:58:35.993314", "msg": "non-zero return code", "rc": 1, "start": "2027-01-02 17:58:35.989810", "stderr": "", "stderr_lines": [], "stdout": "", "stdout_lines": []}

        PLAY RECAP *********************************************************************
        web1                       : ok=0    changed=0    unreachable=0    failed=1    skipped=0    rescued=0    ignored=0
      summary: 'An Ansible task, "Render the site", failed on web1: non-zero return code.'
  counterexamples:
    - log: | # recorded
        TASK [Render the site] *********************************************************
        fatal: [web1]: FAILED! => {"changed": true, "cmd": ["/bin/false"], "delta": "0:00:00.003333", "end": "2027-01-02 17:58:37.250431", "msg": "non-zero return code", "rc": 1, "start": "2027-01-02 17:58:37.247098", "stderr": "", "stderr_lines": [], "stdout": "", "stdout_lines": []}
        ...ignoring

        PLAY RECAP *********************************************************************
        web1                       : ok=1    changed=1    unreachable=0    failed=0    skipped=0    rescued=0    ignored=1

- id: helm-template
  match: |
    YAML parse error on %{file}: (?:error converting YAML to JSON: )?%{message}
    (?:execution|parse) error at \(%{file}:%{line}[:\d]*\): %{message}
    ^(?:Error:|\[ERROR\]) .*?(?P<file>[^\s:]+/templates/[^\s:]+):%{line}:\d+(?:: executing "\S+" at <(?P<value>[^>]+)>: %{message})?
    (?P<message>values don't meet the specifications of the schema)
  below: |
    ^executing "\S+" at <(?P<value>[^>]+)>
    ^(?P<message>nil pointer.*|error calling.*|wrong type.*|can't evaluate.*)
  owner: developer
  category: deploy
  summary: 'Helm cannot render the chart[ at {file}][:{line}][, reading {value}][: {message}].'
  advice:
    developer:
      - Correct the template, or set the missing value in this environment's values file.
      - '`helm template CHART -f VALUES --debug` renders it locally, with no cluster.'
  examples:
    - log: | # recorded
        Error: web/templates/app.yaml:1:17
          executing "web/templates/app.yaml" at <.Values.image.tag>:
            nil pointer evaluating interface {}.tag

        Use --debug flag to render out invalid YAML
      summary: 'Helm cannot render the chart at web/templates/app.yaml:1, reading .Values.image.tag: nil pointer evaluating interface {}.tag.'
    - log: | # recorded
        ==> Linting .
        [INFO] Chart.yaml: icon is recommended
        [INFO] values.yaml: file does not exist
        [ERROR] templates/: web/templates/app.yaml:1:17
          executing "web/templates/app.yaml" at <.Values.image.tag>:
            nil pointer evaluating interface {}.tag

        Error: 1 chart(s) linted, 1 chart(s) failed
      summary: 'Helm cannot render the chart at web/templates/app.yaml:1, reading .Values.image.tag: nil pointer evaluating interface {}.tag.'
    - log: | # recorded
        Error: YAML parse error on web/templates/app.yaml: error converting YAML to JSON: yaml: line 2: mapping values are not allowed in this context

        Use --debug flag to render out invalid YAML
      summary: 'Helm cannot render the chart at web/templates/app.yaml: yaml: line 2: mapping values are not allowed in this context.'
    - log: | # recorded
        Error: execution error at (web/templates/app.yaml:1:6): domain is required

        Use --debug flag to render out invalid YAML
      summary: 'Helm cannot render the chart at web/templates/app.yaml:1: domain is required.'

- id: helm-dependencies
  match: |
    found in Chart\.yaml, but missing in charts/ directory: %{chart}
    Chart\.lock\) is out of sync
  owner: developer
  category: deploy
  summary: The chart's dependencies[ ({chart})] are not in place.
  advice:
    developer:
      - Run `helm dependency update`, commit Chart.lock, and run `helm dependency build` in the job before the chart is used.
  examples:
    - log: | # recorded
        Error: an error occurred while checking for chart dependencies. You may need to run 'helm dependency build' to fetch missing dependencies: found in Chart.yaml, but missing in charts/ directory: redis
      summary: The chart's dependencies (redis) are not in place.

- id: helm-locked
  match: |
    another operation \(install/upgrade/rollback\) is in progress
  owner: infrastructure
  category: deploy
  summary: The Helm release is locked by another deploy, which is running or was cut off.
  advice:
    developer:
      - Wait for any other deploy of this application to end, then retry.
    infrastructure:
      - If none is running, find the pending revision with `helm history` and roll back to the one before it.
  examples:
    - log: |
        Error: UPGRADE FAILED: another operation (install/upgrade/rollback) is in progress
      summary: The Helm release is locked by another deploy, which is running or was cut off.

- id: kubernetes-manifest
  match: |
    error validating data: (?P<message>(?:\[?ValidationError|apiVersion|kind|invalid|found)[^;]*)
    (?P<message>[A-Z][\w.]+ "[^"]*" is invalid: .+)
    (?P<message>strict decoding error: .+|no matches for kind "\w+" in version "\S+")
    ^error: (?P<message>error parsing \S+ error converting YAML.+)
  owner: developer
  category: deploy
  summary: 'A Kubernetes manifest is not valid: {message}.'
  advice:
    developer:
      - Correct that field in the manifest or the chart; one that is "immutable" can change only by recreating the object, so ask the infrastructure team.
  examples:
    - log: |
        The Deployment "web" is invalid: spec.template.spec.containers[0].image: Required value
      summary: 'A Kubernetes manifest is not valid: Deployment "web" is invalid: spec.template.spec.containers[0].image: Required value.'

- id: kustomize
  match: |
    accumulating resources from '%{file}'
  owner: developer
  category: deploy
  summary: Kustomize cannot load {file}.
  advice:
    developer:
      - Check that the path under `resources:` in kustomization.yaml exists and holds valid YAML; `kubectl kustomize FOLDER` checks it with no cluster.
  examples:
    - log: | # recorded
        error: accumulating resources: accumulation err='accumulating resources from 'app.yaml': evalsymlink failure on '/builds/shop/web/app.yaml' : lstat /builds/shop/web/app.yaml: no such file or directory': must build at directory: not a valid directory: evalsymlink failure on '/builds/shop/web/app.yaml' : lstat /builds/shop/web/app.yaml: no such file or directory

- id: kubernetes-rollout
  match: |
    deployment "%{name}" exceeded its progress deadline
    (?:UPGRADE|INSTALLATION) FAILED: .*(?:timed out waiting|context deadline exceeded|not ready|hooks failed|failed post-install|failed pre-install)
    ^error: timed out waiting for the condition
    \bCrashLoopBackOff\b
    \bImagePullBackOff\b
  owner: unknown
  category: deploy
  role: hint
  summary: The new version[ of {name}] was sent to the cluster but did not become ready.
  advice:
    developer:
      - 'See why with `kubectl describe pod` and `kubectl logs --previous`: usually it crashes at start, fails its health check, or its image tag is missing.'
    infrastructure:
      - If the pods are Pending, check the cluster's capacity and quota.
  examples:
    - log: |
        error: deployment "web" exceeded its progress deadline
      summary: The new version of web was sent to the cluster but did not become ready.
    - log: |
        Error: UPGRADE FAILED: timed out waiting for the condition
      summary: The new version was sent to the cluster but did not become ready.

- id: kubernetes-denied
  match: |
    (?P<message>User "[^"]+" cannot \w+ resource "[^"]+")
    (?P<message>You must be logged in to the server)
    is forbidden: (?P<message>exceeded quota: [\w-]+)
  owner: infrastructure
  category: access
  summary: 'The cluster refused the deploy: {message}.'
  advice:
    developer:
      - Tell the infrastructure team, and mention it if your change deploys a new kind of object or to a new namespace.
    infrastructure:
      - Check the token, role and quota of the job's service account.
  examples:
    - log: |
        Error from server (Forbidden): secrets is forbidden: User "system:serviceaccount:ci:deploy" cannot list resource "secrets" in API group "" in the namespace "shop"
      summary: 'The cluster refused the deploy: User "system:serviceaccount:ci:deploy" cannot list resource "secrets".'

- id: kubernetes-api
  match: |
    (?P<message>etcdserver: (?:request timed out|leader changed|no leader|mvcc: database space exceeded))
    (?P<message>the server is currently unable to handle the request)
    (?P<message>failed calling webhook "[^"]+")
  owner: infrastructure
  category: deploy
  role: root
  summary: 'The Kubernetes cluster failed to handle the request: {message}.'
  advice:
    developer:
      - Retry the job in a few minutes.
    infrastructure:
      - Check the cluster's API server, etcd and admission webhooks.
  examples:
    - log: |
        Error: UPGRADE FAILED: etcdserver: request timed out
      summary: 'The Kubernetes cluster failed to handle the request: etcdserver: request timed out.'

- id: kubernetes-no-context
  match: |
    The connection to the server localhost:8080 was refused.*
    Kubernetes cluster unreachable: Get "http://(?:localhost|127\.0\.0\.1):8080.*
    no context exists with the name.*
  owner: unknown
  category: ci-config
  role: root
  summary: The job has no Kubernetes configuration for this cluster.
  advice:
    developer:
      - 'Check that the job selects its context, and gets KUBECONFIG: protected variables reach only protected branches and tags.'
    infrastructure:
      - Check that the cluster's agent grants this project access.
  examples:
    - log: |
        The connection to the server localhost:8080 was refused - did you specify the right host or port?
      summary: The job has no Kubernetes configuration for this cluster.

- id: helm-failed
  match: |
    ^Error: (?:UPGRADE|INSTALLATION) FAILED: %{message}
  unless: |
    timed out waiting|context deadline exceeded|not ready|hooks failed
  owner: unknown
  category: deploy
  role: hint
  summary: 'Helm could not deploy the release: {message}.'
  advice:
    developer:
      - Render the chart locally with `helm template`; if that works, take the message to the infrastructure team.
  examples:
    - log: |
        Error: UPGRADE FAILED: "web" has no deployed releases
      summary: 'Helm could not deploy the release: "web" has no deployed releases.'

- id: terraform-config
  match: |
    ^Error: (?P<message>(?:Reference to|Unsupported|Missing|Invalid|Duplicate|Unclosed|Argument or block|Incorrect|Inconsistent conditional|No value for|Call to unknown|Error in function|Unknown|Extraneous|Insufficient|Too many).*)
  next: |
    ^on (?P<file>\S+\.(?:tf|tfvars|hcl|tofu)) line %{line}
  owner: developer
  category: deploy
  summary: 'Terraform rejects the configuration at {file}:{line}: {message}.'
  advice:
    developer:
      - Correct that line; `terraform init -backend=false && terraform validate` checks it without touching anything.
  examples:
    - log: | # recorded
        Error: Reference to undeclared input variable

          on main.tf line 2, in output "url":
           2:   value =  var.domain

        An input variable with the name "domain" has not been declared. This variable
        can be declared with a variable "domain" {} block.
      summary: 'Terraform rejects the configuration at main.tf:2: Reference to undeclared input variable.'
    - log: | # recorded
        ╷
        │ Error: Reference to undeclared input variable
        │
        │   on main.tf line 2, in output "url":
        │    2:   value =  var.domain
        │
        │ An input variable with the name "domain" has not been declared. This
        │ variable can be declared with a variable "domain" {} block.
        ╵
      summary: 'Terraform rejects the configuration at main.tf:2: Reference to undeclared input variable.'
    - log: | # recorded
        Error: No value for required variable

          on main.tf line 1:
           1: variable "domain" {}

        The root module input variable "domain" is not set, and has no default value.
        Use a -var or -var-file command line argument to provide a value for this
        variable.
      summary: 'Terraform rejects the configuration at main.tf:1: No value for required variable.'

- id: terraform-lockfile
  match: |
    ^Error: Inconsistent dependency lock file
    does not match configured version constraint
  owner: developer
  category: dependencies
  summary: .terraform.lock.hcl does not match the providers that the configuration asks for.
  advice:
    developer:
      - Run `terraform init -upgrade` and commit .terraform.lock.hcl.
  examples:
    - log: |
        Error: Inconsistent dependency lock file
      summary: .terraform.lock.hcl does not match the providers that the configuration asks for.

- id: terraform-format
  match: |
    ^--- old/(?P<file>\S+\.tf\w*)
  owner: developer
  category: format
  summary: '{file} is not formatted as Terraform requires.'
  advice:
    developer:
      - Run `terraform fmt -recursive` and commit the result.
  examples:
    - log: | # recorded
        main.tf
        --- old/main.tf
        +++ new/main.tf
        @@ -1,3 +1,3 @@
         output "url" {
        -  value =  var.domain
        +  value = var.domain
         }
      summary: main.tf is not formatted as Terraform requires.

- id: terraform-locked
  match: |
    Error acquiring the state lock
  below: |
    ^ID: +%{lock}
  owner: infrastructure
  category: deploy
  summary: Terraform's state is locked by another run, which is still going or was cut off.
  advice:
    developer:
      - Wait for other pipelines of this environment to end, then retry.
    infrastructure:
      - If none is running, release it with `terraform force-unlock {lock}`.
  examples:
    - log: | # recorded
        Error: Error acquiring the state lock

        Error message: resource temporarily unavailable
        Lock Info:
          ID:        2f1a9ff3-715c-716b-2c44-1130c9563e00
          Path:      terraform.tfstate
          Operation: OperationTypeApply
      summary: Terraform's state is locked by another run, which is still going or was cut off.

- id: terraform-resource
  match: |
    ^Error: %{message}
  next: |
    ^with (?P<resource>[\w.\[\]"-]+),$
  owner: unknown
  category: deploy
  role: hint
  summary: 'Terraform failed on {resource}: {message}.'
  advice:
    developer:
      - If your change touches {resource}, check its arguments against the message.
    infrastructure:
      - Otherwise check the provider's quota and permissions, and whether the resource was changed by hand.
  examples:
    - log: |
        │ Error: creating bucket: BucketAlreadyExists
        │
        │   with aws_s3_bucket.assets,
      summary: 'Terraform failed on aws_s3_bucket.assets: creating bucket: BucketAlreadyExists.'
