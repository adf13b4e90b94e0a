{{/*
Fits the rule groups of Prometheus or Grafana to this release, in place. Takes (list $ GROUPS).
The files are no templates, so that Compose and promtool can read them as they are.
*/}}
{{- define "driftgauge.fitAlerts" -}}
{{- $root := first . -}}
{{- $alerts := $root.Values.alerts -}}
{{- $job := printf "job=%q" (include "driftgauge.job" $root) -}}
{{- range $group := last . -}}
  {{- $kept := list -}}
  {{- range $rule := $group.rules -}}
    {{- $query := $rule -}}
    {{- with $rule.data }}{{ $query = (first .).model }}{{ end -}}
    {{- $_ := set $query "expr" (replace "job=\"driftgauge\"" $job $query.expr) -}}
    {{- $_ = mergeOverwrite $rule.labels (dict "namespace" $root.Release.Namespace "release" $root.Release.Name) $alerts.labels -}}
    {{- $links := $rule.annotations -}}
    {{- $_ = set $links "runbook_url" (replace "docs/alerting.md" $alerts.runbookUrl $links.runbook_url) -}}
    {{- with $links.monitor_url -}}
      {{- $_ = set $links "monitor_url" (replace "http://127.0.0.1:8050" (trimSuffix "/" $root.Values.monitor.url) .) -}}
    {{- end -}}
    {{- if not (has ($rule.alert | default $rule.title) $alerts.disabled) -}}
      {{- $kept = append $kept $rule -}}
    {{- end -}}
  {{- end -}}
  {{- $_ := set $group "rules" $kept -}}
{{- end -}}
{{- end }}
