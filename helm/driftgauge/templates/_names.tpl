{{/* Short enough to leave room for a model's part in a CronJob's 52 characters. */}}
{{- define "driftgauge.name" -}}
{{- $name := contains "driftgauge" .Release.Name | ternary .Release.Name (print .Release.Name "-driftgauge") | replace "." "-" -}}
{{- if gt (len $name) 30 -}}
{{ trunc 23 $name }}-{{ sha256sum $name | trunc 6 }}
{{- else -}}
{{ $name }}
{{- end -}}
{{- end }}

{{/* Takes (list $ COMPONENT). */}}
{{- define "driftgauge.selector" -}}
app.kubernetes.io/name: driftgauge
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* An object's metadata. Takes a dict of root, component, and optionally name (a suffix) and labels. */}}
{{- define "driftgauge.metadata" -}}
name: {{ include "driftgauge.name" .root }}-{{ .name | default .component }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- include "driftgauge.selector" (list .root .component) | nindent 2 }}
  app.kubernetes.io/version: {{ .root.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .root.Release.Service }}
  {{- with .labels }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}

{{- define "driftgauge.serviceAccount" -}}
{{- $account := .Values.serviceAccount -}}
{{ $account.name | default (ternary (include "driftgauge.name" .) "default" $account.create) }}
{{- end }}

{{- define "driftgauge.job" -}}
{{ .Values.alerts.job | default (printf "%s/%s" .Release.Namespace (include "driftgauge.name" .)) }}
{{- end }}
