{{- if .Values.monitor.enabled }}
{{- $monitor := dict "root" $ "component" "monitor" }}
{{- $selector := include "driftgauge.selector" (list $ "monitor") }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "driftgauge.metadata" $monitor | nindent 2 }}
spec:
  replicas: 1
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  template:
    {{- include "driftgauge.pod" $monitor | nindent 4 }}
      containers:
        {{- $args := concat (list "monitor" "--host=0.0.0.0" "--port=8050") .Values.monitor.args }}
        - {{- include "driftgauge.container" (merge (dict "args" $args) $monitor) | nindent 10 }}
          ports:
            - {name: http, containerPort: 8050}
          {{- include "driftgauge.probes" "/healthz" | nindent 10 }}
---
apiVersion: v1
kind: Service
metadata: {{- include "driftgauge.metadata" $monitor | nindent 2 }}
spec:
  selector: {{- $selector | nindent 4 }}
  ports:
    - {name: http, port: 8050, targetPort: http}
{{- end }}
