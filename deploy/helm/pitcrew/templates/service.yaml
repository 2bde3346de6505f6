apiVersion: v1
kind: Service
metadata:
  name: {{ include "pitcrew.name" . }}
  labels: {{- include "pitcrew.labels" . | nindent 4 }}
spec:
  selector: {{- include "pitcrew.labels" . | nindent 4 }}
    app.kubernetes.io/component: server
  ports:
    - {name: http, port: 80, targetPort: http}
