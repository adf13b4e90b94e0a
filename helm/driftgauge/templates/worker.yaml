{{- $worker := dict "root" $ "component" "worker" -}}
{{- $selector := include "driftgauge.selector" (list $ "worker") -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "driftgauge.metadata" $worker | nindent 2 }}
spec:
  {{- if not .Values.worker.autoscaling.enabled }}
  replicas: {{ .Values.worker.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  template:
    {{- include "driftgauge.pod" $worker | nindent 4 }}
      containers:
        {{- $args := concat (list "worker" "--host=0.0.0.0" "--metrics-port=9464") .Values.worker.args }}
        - {{- include "driftgauge.container" (merge (dict "args" $args) $worker) | nindent 10 }}
          ports:
            - {name: http, containerPort: 9464}
          {{- include "driftgauge.probes" "/readyz" | nindent 10 }}
---
apiVersion: v1
kind: Service
metadata: {{- include "driftgauge.metadata" $worker | nindent 2 }}
spec:
  clusterIP: None
  # The metrics of a worker that is not ready say why.
  publishNotReadyAddresses: true
  selector: {{- $selector | nindent 4 }}
  ports:
    - {name: metrics, port: 9464, targetPort: http}
{{- if .Values.worker.disruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "driftgauge.metadata" $worker | nindent 2 }}
spec:
  maxUnavailable: {{ .Values.worker.disruptionBudget.maxUnavailable }}
  # A store outage makes every worker unready, and must not block a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- $selector | nindent 6 }}
{{- end }}
