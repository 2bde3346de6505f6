apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "pitcrew.name" . }}
  labels: {{- include "pitcrew.labels" . | nindent 4 }}
data:
  {{- /* By way of JSON, or a million would be written as 1e+06. */}}
  pitcrew.yml: {{ toPrettyJson .Values.settings | quote }}
  {{- with .Values.authorities }}
  authorities.pem: {{ quote . }}
  {{- end }}
