{{/* A string that Kubernetes passes on unchanged. It would expand $(NAME) in arguments and variables. */}}
{{- define "driftgauge.literal" -}}
{{ kindIs "string" . | ternary . (toJson .) | replace "$" "$$" | toJson }}
{{- end }}

{{/* A pod template up to its containers. Takes a dict of root and component. */}}
{{- define "driftgauge.pod" -}}
{{- $values := .root.Values -}}
{{- $own := get $values .component -}}
metadata:
  labels:
    {{- include "driftgauge.selector" (list .root .component) | nindent 4 }}
    {{- with $own.podLabels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  {{- with $own.podAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  serviceAccountName: {{ include "driftgauge.serviceAccount" .root }}
  automountServiceAccountToken: false
  # Service links would set DRIFTGAUGE_* variables, which driftgauge reads as options.
  enableServiceLinks: false
  securityContext: {{- toYaml $values.podSecurityContext | nindent 4 }}
  {{- with $values.image.pullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  {{- with pick $own "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" "priorityClassName" }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
  volumes:
    - name: tmp
      emptyDir: {}
    {{- with $values.kafka.existingSecret }}
    - name: kafka
      secret:
        secretName: {{ quote . }}
    {{- end }}
    {{- with $values.store.existingClaim }}
    - name: store
      persistentVolumeClaim:
        claimName: {{ quote . }}
    {{- end }}
{{- end }}

{{/* A container that runs one command. Takes a dict of root, component, args, and optionally env. */}}
{{- define "driftgauge.container" -}}
{{- $values := .root.Values -}}
{{- if eq (empty $values.store.url) (empty $values.store.existingClaim) -}}
{{- fail "Set one of store.url (object storage) and store.existingClaim (a shared volume)." -}}
{{- end -}}
{{- $env := dict
  "DRIFTGAUGE_BOOTSTRAP" (required "Set kafka.bootstrap to your brokers' HOST:PORT." $values.kafka.bootstrap)
  "DRIFTGAUGE_TOPIC" $values.kafka.topic
  "DRIFTGAUGE_DRIFT_TOPIC" $values.kafka.driftTopic
  "DRIFTGAUGE_DEAD_LETTER_TOPIC" $values.kafka.deadLetterTopic
  "DRIFTGAUGE_GROUP" $values.kafka.group
  "DRIFTGAUGE_STORE" ($values.store.url | default "/var/lib/driftgauge/store")
-}}
{{- if $values.kafka.existingSecret -}}
{{- $_ := set $env "DRIFTGAUGE_KAFKA_CONFIG" "/etc/driftgauge/kafka/client.properties" -}}
{{- end -}}
name: {{ first .args }}
image: {{ printf "%s:%s" $values.image.repository ($values.image.tag | default .root.Chart.AppVersion) | quote }}
imagePullPolicy: {{ $values.image.pullPolicy }}
args:
  {{- range .args }}
  - {{ include "driftgauge.literal" . }}
  {{- end }}
env:
  {{- range $name, $value := mergeOverwrite $env $values.env (.env | default dict) }}
  - name: {{ quote $name }}
    value: {{ include "driftgauge.literal" $value }}
  {{- end }}
{{- with append $values.envSecrets $values.store.existingSecret | compact }}
envFrom:
  {{- range . }}
  - secretRef:
      name: {{ quote . }}
  {{- end }}
{{- end }}
workingDir: /tmp
volumeMounts:
  - name: tmp
    mountPath: /tmp
  {{- if $values.kafka.existingSecret }}
  - name: kafka
    mountPath: /etc/driftgauge/kafka
    readOnly: true
  {{- end }}
  {{- if $values.store.existingClaim }}
  - name: store
    mountPath: /var/lib/driftgauge/store
    readOnly: {{ ne .component "calibration" }}
  {{- end }}
securityContext: {{- toYaml $values.securityContext | nindent 2 }}
resources: {{- toYaml (get $values .component).resources | nindent 2 }}
terminationMessagePolicy: FallbackToLogsOnError
{{- end }}

{{/* Takes the path that tells readiness. */}}
{{- define "driftgauge.probes" -}}
startupProbe:
  httpGet: {path: /healthz, port: http}
  periodSeconds: 2
  timeoutSeconds: 2
  failureThreshold: 60
livenessProbe:
  httpGet: {path: /healthz, port: http}
  timeoutSeconds: 5
  failureThreshold: 6
readinessProbe:
  httpGet: {path: {{ . }}, port: http}
  timeoutSeconds: 5
{{- end }}
