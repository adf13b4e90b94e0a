{{- with .Values.grafana.dashboard }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "driftgauge.metadata" (dict "root" $ "component" "dashboard" "labels" .labels) | nindent 2 }}
data:
  driftgauge.json: | {{- $.Files.Get "files/grafana-dashboard.json" | nindent 4 }}
{{- end }}
{{- end }}
{{- with .Values.grafana.alerts }}
{{- if .enabled }}
{{- $file := $.Files.Get "files/grafana-alerts.json" | replace "\"prometheus-uid\"" (quote .datasourceUid) | fromJson }}
{{- include "driftgauge.fitAlerts" (list $ $file.groups) }}
{{- /* Several releases may share one Grafana, so each has its own folder, file and rule ids. */}}
{{- $folder := printf "%s-%s" $.Release.Namespace (include "driftgauge.name" $) }}
{{- range $file.groups }}
{{- $_ := set . "folder" $folder }}
{{- range .rules }}
{{- $_ := set . "uid" (printf "%s-%s" .uid (sha256sum $folder | trunc 8)) }}
{{- end }}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "driftgauge.metadata" (dict "root" $ "component" "grafana-alerts" "labels" .labels) | nindent 2 }}
data:
  {{ $folder }}.yaml: | {{- toYaml $file | nindent 4 }}
{{- end }}
{{- end }}
