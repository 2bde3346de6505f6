# No image is published: build one from deploy/Dockerfile, and name it with its tag.
image: ""
imagePullSecrets: []

# A Secret of yours. Each key becomes a variable. It must have PITCREW_GITLAB_TOKEN,
# PITCREW_MATTERMOST_TOKEN and PITCREW_DATABASE_URL, which names a PostgreSQL.
existingSecret: ""

# pitcrew.yml, without secrets. The chart sets listen, queues, cache_dir and fix.enabled.
settings: {}
# Certificates of your own authorities, in PEM form.
authorities: ""

# These pods take the calls, and work every queue but that of fixes.
server:
  replicas: 2
  queues: [chat, background, model, sweep, review]
  resources:
    requests: {cpu: 200m, memory: 256Mi}
    limits: {memory: 2Gi}
  # Keep it above the setting cache_size.
  cacheSize: 12Gi
  sandbox: false
  nodeSelector: {}
  tolerations: []

# These pods run the projects' code, and take no calls.
fix:
  # With none, no fix is offered.
  replicas: 0
  queues: [fix]
  # One with your projects' toolchains, built FROM the other; if empty, the other.
  image: ""
  # A pod works two fixes at once, each within fix.sandbox.memory_mib.
  resources:
    requests: {cpu: "1", memory: 2Gi}
    limits: {memory: 10Gi}
  cacheSize: 30Gi
  # The sandbox makes a user namespace and mounts a /proc in it. For that, a pod gets
  # hostUsers: false, procMount: Unmasked, and no seccomp or AppArmor profile. It takes
  # Kubernetes 1.33, and a namespace whose Pod Security level is privileged. The pod
  # still has no root and no capability. Language servers need it on the server too.
  sandbox: true
  nodeSelector: {}
  tolerations: []

# With a host, an Ingress passes /gitlab and /mattermost. Set settings.public_url to match.
ingress:
  host: ""
  className: ""
  tlsSecret: ""
  # GitLab's webhooks may have 25 MiB, which is more than most controllers pass by default.
  annotations: {}
  # Add /dashboard to open that too.
  paths: [/gitlab, /mattermost]
