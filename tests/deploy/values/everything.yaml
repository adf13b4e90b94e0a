# Values that switch on every part of the chart.
image: {repository: team/driftgauge, tag: "1.2", pullSecrets: [pull]}
kafka: {bootstrap: "kafka:9092", existingSecret: kafka-client}
store: {url: "s3://baselines/driftgauge", existingSecret: store-keys}
env: {DRIFTGAUGE_KAFKA_MESSAGE_MAX_BYTES: 2000000}
envSecrets: [registry-auth]
serviceAccount:
  annotations: {example.com/role: baselines}
worker:
  podLabels: {team: ml}
  podAnnotations: {example.com/note: text}
  nodeSelector: {pool: cpu}
  tolerations: [{key: batch, operator: Exists}]
  priorityClassName: low
  autoscaling: {enabled: true, prometheusUrl: "http://prometheus:9090"}
monitor: {url: "https://drift.example.com/"}
calibration:
  defaults: {schedule: "0 3 * * 1"}
  models:
    - {name: news, fit: true}
    - {name: speech, window: 1m, activate: false}
alerts:
  runbookUrl: https://example.com/runbook
  labels: {team: ml}
  disabled: [DriftgaugeDriftingWindows]
serviceMonitor: {enabled: true, labels: {release: prometheus}}
prometheusRule: {enabled: true, labels: {release: prometheus}}
grafana:
  dashboard: {enabled: true}
  alerts: {enabled: true, datasourceUid: metrics}
