{{- define "pitcrew.name" -}}
{{ ternary .Release.Name (printf "%s-pitcrew" .Release.Name) (contains "pitcrew" .Release.Name) | trunc 56 | trimSuffix "-" }}
{{- end }}

{{- define "pitcrew.labels" -}}
app.kubernetes.io/name: pitcrew
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}
