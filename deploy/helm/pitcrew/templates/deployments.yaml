{{- range $role, $pool := dict "server" .Values.server "fix" .Values.fix }}
{{- if int $pool.replicas }}
{{- with $ }}
{{- $secret := required "existingSecret must name the Secret with the tokens and PITCREW_DATABASE_URL" .Values.existingSecret }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "pitcrew.name" . }}-{{ $role }}
  labels: {{- include "pitcrew.labels" . | nindent 4 }}
spec:
  replicas: {{ int $pool.replicas }}
  selector:
    matchLabels: {{- include "pitcrew.labels" . | nindent 6 }}
      app.kubernetes.io/component: {{ $role }}
  template:
    metadata:
      labels: {{- include "pitcrew.labels" . | nindent 8 }}
        app.kubernetes.io/component: {{ $role }}
      annotations:
        checksum/settings: {{ include (print .Template.BasePath "/settings.yaml") . | sha256sum }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45
      {{- if $pool.sandbox }}
      hostUsers: false
      {{- end }}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson $pool.nodeSelector }}
      tolerations: {{ toJson $pool.tolerations }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "pitcrew.labels" . | nindent 14 }}
              app.kubernetes.io/component: {{ $role }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
      containers:
        - name: pitcrew
          image: {{ $pool.image | default .Values.image | required "image must name one that you have built from deploy/Dockerfile" | quote }}
          args: [serve]
          envFrom:
            - secretRef: {name: {{ quote $secret }}}
          env:
            - {name: PITCREW_CONFIG, value: /etc/pitcrew/pitcrew.yml}
            - {name: PITCREW_LISTEN, value: ":8080"}
            - {name: PITCREW_CACHE_DIR, value: /var/cache/pitcrew}
            - {name: PITCREW_QUEUES, value: {{ join "," $pool.queues | quote }}}
            - {name: PITCREW_FIX_ENABLED, value: {{ gt (int .Values.fix.replicas) 0 | quote }}}
            {{- if .Values.authorities }}
            - {name: PITCREW_CA_FILE, value: /etc/pitcrew/authorities.pem}
            {{- end }}
            # By name too, so that no pod starts without it.
            - name: PITCREW_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: {{ quote $secret }}, key: PITCREW_DATABASE_URL}
          ports:
            - {name: http, containerPort: 8080}
          # The port opens once the database has been migrated.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 3
            periodSeconds: 5
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 3
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 3
          # Calls still arrive for a moment after a pod is told to stop.
          lifecycle:
            preStop:
              exec: {command: [sleep, "5"]}
          resources: {{ toJson $pool.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            {{- if $pool.sandbox }}
            procMount: Unmasked
            seccompProfile: {type: Unconfined}
            appArmorProfile: {type: Unconfined}
            {{- else }}
            seccompProfile: {type: RuntimeDefault}
            {{- end }}
          volumeMounts:
            - {name: settings, mountPath: /etc/pitcrew, readOnly: true}
            - {name: cache, mountPath: /var/cache/pitcrew}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: settings
          configMap: {name: {{ include "pitcrew.name" . }}}
        - name: cache
          emptyDir: {sizeLimit: {{ $pool.cacheSize }}}
        - name: tmp
          emptyDir: {}
{{- end }}
{{- end }}
{{- end }}
