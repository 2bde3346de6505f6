apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "pitcrew.name" . }}
  labels: {{- include "pitcrew.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "pitcrew.labels" . | nindent 6 }}
      app.kubernetes.io/component: server
