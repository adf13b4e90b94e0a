{{/* A Job's spec. Takes a dict of root, calibrate (arguments), and optionally fit (arguments) and env. */}}
{{- define "driftgauge.calibration" -}}
{{- $step := dict "root" .root "component" "calibration" "env" .env -}}
# A history that has drifted fails the same way on every try.
backoffLimit: 0
activeDeadlineSeconds: {{ int .root.Values.calibration.activeDeadlineSeconds }}
template:
  {{- include "driftgauge.pod" $step | nindent 2 }}
    restartPolicy: Never
    {{- with .fit }}
    initContainers:
      - {{- include "driftgauge.container" (set $step "args" .) | nindent 8 }}
    {{- end }}
    containers:
      - {{- include "driftgauge.container" (set $step "args" .calibrate) | nindent 8 }}
{{- end }}

{{- $source := printf "kafka://%s/%s" .Values.kafka.bootstrap .Values.kafka.topic }}
{{- range .Values.calibration.models }}
{{- $model := mergeOverwrite (deepCopy $.Values.calibration.defaults) . }}
{{- $common := list $source (print "--model=" .name) }}
{{- $window := toJson $model.window | trimAll "\"" }}
{{- $calibrate := concat (list "calibrate") $common (list (print "--window=" $window) (print "--since=" $model.since)) $model.calibrateArgs }}
{{- $slug := regexReplaceAll "[^a-z0-9]+" (lower .name) "-" | trunc 12 | trimAll "-" | default "model" }}
{{- $object := dict "root" $ "component" "calibration" }}
{{- /* Neither `env` nor a Secret may switch the drift check off. */}}
{{- $guard := dict "DRIFTGAUGE_ACCEPT_DRIFT" "false" }}

{{- if $model.fit }}
{{- $fit := concat (list "fit") $common (list (print "--since=" $model.fitSince) (print "--until=" $model.since)) $model.fitArgs }}
{{- $args := ternary (append $calibrate "--accept-drift") $calibrate $model.acceptDrift }}
{{- $spec := include "driftgauge.calibration" (dict "root" $ "fit" $fit "calibrate" $args "env" $guard) }}
---
apiVersion: batch/v1
kind: Job
{{- /* A Job cannot be changed, so another spec gets another name. */}}
metadata: {{- include "driftgauge.metadata" (set $object "name" (printf "fit-%s-%s" $slug (sha256sum $spec | trunc 8))) | nindent 2 }}
spec: {{- $spec | nindent 2 }}
{{- end }}

{{- if $model.schedule }}
{{- /* The active baseline, not the newest, or a scheduled run would undo a rollback. */}}
{{- $args := concat $calibrate (list "--revision=active" (ternary "--activate" "--no-activate" $model.activate)) }}
---
apiVersion: batch/v1
kind: CronJob
metadata: {{- include "driftgauge.metadata" (set $object "name" (printf "%s-%s" $slug (sha256sum .name | trunc 8))) | nindent 2 }}
spec:
  schedule: {{ quote $model.schedule }}
  concurrencyPolicy: Forbid
  failedJobsHistoryLimit: 3
  jobTemplate:
    spec: {{- include "driftgauge.calibration" (dict "root" $ "calibrate" $args "env" $guard) | nindent 6 }}
{{- end }}
{{- end }}
