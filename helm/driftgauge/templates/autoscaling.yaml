{{- with .Values.worker.autoscaling }}
{{- if .enabled }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{- include "driftgauge.metadata" (dict "root" $ "component" "worker") | nindent 2 }}
spec:
  scaleTargetRef:
    name: {{ include "driftgauge.name" $ }}-worker
  minReplicaCount: {{ .minReplicas }}
  maxReplicaCount: {{ .maxReplicas }}
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # Low lag says only that there are enough workers, not how many are spare. Let them go one by one.
        scaleDown:
          stabilizationWindowSeconds: 600
          policies:
            - {type: Pods, value: 1, periodSeconds: 300}
  triggers:
    - type: prometheus
      metadata:
        serverAddress: {{ required "Set worker.autoscaling.prometheusUrl." .prometheusUrl | quote }}
        query: sum(max by (topic, partition) (driftgauge_consumer_lag{job={{ include "driftgauge.job" $ | quote }}}))
        threshold: {{ int .lagPerWorker | quote }}
        # Missing metrics must not read as no lag.
        ignoreNullValues: "false"
{{- end }}
{{- end }}
