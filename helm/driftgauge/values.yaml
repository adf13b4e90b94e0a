# docs/deployment.md explains these values. kafka.bootstrap and a store are required.

image:
  # Build it from the Dockerfile and push it to your registry.
  repository: driftgauge
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

kafka:
  # HOST:PORT, or several with commas.
  bootstrap: ""
  topic: embeddings
  driftTopic: driftgauge-drift
  deadLetterTopic: driftgauge-dead-letters
  group: driftgauge
  # A Secret whose key client.properties holds librdkafka settings. All its keys, certificates too, become
  # files in /etc/driftgauge/kafka.
  existingSecret: ""

# Set either url or existingClaim.
store:
  # Object storage, such as s3://bucket/driftgauge.
  url: ""
  # A Secret whose keys become variables, such as AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
  existingSecret: ""
  # A PersistentVolumeClaim that every pod can mount: ReadWriteMany, unless there is one node.
  existingClaim: ""

# Variables for every container. Each option of the command line is a DRIFTGAUGE_* variable.
env: {}
# Names of further Secrets whose keys become variables, such as a schema registry's credentials.
envSecrets: []

serviceAccount:
  create: true
  # Empty means the release's own name, or the namespace's default account where none is created.
  name: ""
  # For workload identity.
  annotations: {}

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

worker:
  # Workers beyond the topic's number of partitions stay idle.
  replicas: 2
  args: []
  resources:
    requests: {cpu: "1", memory: 1Gi}
    limits: {memory: 2Gi}
  # Also in monitor and calibration: podAnnotations, podLabels, nodeSelector, tolerations, affinity,
  # topologySpreadConstraints and priorityClassName.
  podAnnotations: {}
  disruptionBudget:
    enabled: true
    maxUnavailable: 1
  # Needs KEDA, and a Prometheus that scrapes the workers.
  autoscaling:
    enabled: false
    prometheusUrl: ""
    minReplicas: 2
    # At most the topic's number of partitions, which is 6 if a worker created it.
    maxReplicas: 6
    # Keep it above what one worker reads in a second, since offsets are committed about that often.
    lagPerWorker: 200000

monitor:
  enabled: true
  # Where people open the monitor. Alerts link to it. The default fits `kubectl port-forward`.
  url: http://127.0.0.1:8050
  args: []
  resources:
    requests: {cpu: 100m, memory: 512Mi}
    limits: {memory: 2Gi}

calibration:
  # Each entry needs a name and may override any key of `defaults`.
  models: []
  defaults:
    # A number of events, or a duration such as 1m.
    window: 1000
    # Run a Job that fits a baseline and calibrates it. Unset it afterwards: an upgrade that changes the Job
    # runs it again.
    fit: false
    # Let that Job activate its baseline although the history has drifted. The CronJob never does.
    acceptDrift: false
    # The baseline is fitted on the events from fitSince to since, and calibrated on those after since.
    fitSince: 14d
    since: 7d
    # When a CronJob renews the thresholds. Empty means never.
    schedule: ""
    # Whether the CronJob activates thresholds from a history without drift, or only stores them.
    activate: true
    fitArgs: []
    calibrateArgs: []
  activeDeadlineSeconds: 7200
  resources:
    requests: {cpu: "1", memory: 2Gi}
    limits: {memory: 4Gi}

alerts:
  # The workers' job label in Prometheus. Empty means NAMESPACE/NAME, which the ServiceMonitor sets.
  job: ""
  # Where people read docs/alerting.md.
  runbookUrl: docs/alerting.md
  # Labels for every alert, for routing.
  labels: {}
  # Names of alerts to leave out.
  disabled: []

# These two need the Prometheus Operator. `labels` are those that your Prometheus selects by.
serviceMonitor:
  enabled: false
  interval: 15s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}

# ConfigMaps for the sidecars of Grafana's chart.
grafana:
  dashboard:
    enabled: false
    labels: {grafana_dashboard: "1"}
  alerts:
    enabled: false
    datasourceUid: prometheus
    labels: {grafana_alert: "1"}
