{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "driftgauge.metadata" (dict "root" $ "component" "worker" "labels" .Values.serviceMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "driftgauge.selector" (list $ "worker") | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .Values.serviceMonitor.interval }}
      relabelings:
        - action: replace
          targetLabel: job
          replacement: {{ include "driftgauge.job" . | quote }}
{{- end }}
{{- if .Values.prometheusRule.enabled }}
{{- $rules := .Files.Get "files/prometheus-rules.yaml" | fromYaml }}
{{- include "driftgauge.fitAlerts" (list $ $rules.groups) }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "driftgauge.metadata" (dict "root" $ "component" "alerts" "labels" .Values.prometheusRule.labels) | nindent 2 }}
spec: {{- toYaml $rules | nindent 2 }}
{{- end }}
