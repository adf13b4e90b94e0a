# The alerts, for a scrape job named driftgauge. docs/alerting.md is their runbook.
# Grafana's rules are made from this file: run `make grafana` after a change.
#
# Each worker reports its own partitions, so rules aggregate by model. Names come from users' events, so
# annotations quote them.
groups:
  - name: driftgauge-drift
    rules:
      # The gauge is held for two minutes, which bridges a worker's restart. The counter shows an alert that
      # came and went between two scrapes, and the timestamp one that did so before a worker's first scrape.
      - alert: DriftgaugeSustainedDrift
        expr: |
          group by (model) (
            max_over_time(driftgauge_alert{job="driftgauge"}[2m]) == 1
            or increase(driftgauge_alert_windows_total{job="driftgauge"}[2m]) > 0
            or driftgauge_last_alert_timestamp_seconds{job="driftgauge"} > time() - 120
          )
        labels:
          severity: critical
        annotations:
          summary: The inputs of model {{ printf "%q" $labels.model }} have drifted.
          monitor_url: http://127.0.0.1:8050/#model={{ urlquery $labels.model }}
          runbook_url: docs/alerting.md#driftgaugesustaineddrift

      - alert: DriftgaugeFddAboveThreshold
        expr: max by (model) (driftgauge_fdd_ratio{job="driftgauge"}) > 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The FDD of model {{ printf "%q" $labels.model }} stays above its threshold.
          monitor_url: http://127.0.0.1:8050/#model={{ urlquery $labels.model }}
          runbook_url: docs/alerting.md#driftgaugefddabovethreshold

      - alert: DriftgaugeLabelDrift
        expr: max by (model, label) (driftgauge_label_drift{job="driftgauge"}) == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Label {{ printf "%q" $labels.label }} of model {{ printf "%q" $labels.model }} drifts.
          monitor_url: http://127.0.0.1:8050/#model={{ urlquery $labels.model }}
          runbook_url: docs/alerting.md#driftgaugelabeldrift

      # One clean window in a hundred drifts by chance, so a single one is no news.
      - alert: DriftgaugeDriftingWindows
        expr: |
          sum by (model) (increase(driftgauge_drift_windows_total{job="driftgauge"}[2m])) >= 3
            > 0.2 * sum by (model) (increase(driftgauge_windows_total{job="driftgauge"}[2m]))
        labels:
          severity: info
        annotations:
          summary: Several recent windows of model {{ printf "%q" $labels.model }} drifted.
          monitor_url: http://127.0.0.1:8050/#model={{ urlquery $labels.model }}
          runbook_url: docs/alerting.md#driftgaugedriftingwindows

  - name: driftgauge-pipeline
    rules:
      # The minimum, because a model is not stale while any worker still gets its events.
      - alert: DriftgaugeModelStale
        expr: min by (model) (driftgauge_model_state{job="driftgauge", state="stale"}) == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Model {{ printf "%q" $labels.model }} has stopped sending events.
          runbook_url: docs/alerting.md#driftgaugemodelstale

      - alert: DriftgaugeBaselineMissing
        expr: max by (model) (driftgauge_model_state{job="driftgauge", state="no_baseline"}) == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Model {{ printf "%q" $labels.model }} has no baseline, so its events are skipped.
          runbook_url: docs/alerting.md#driftgaugebaselinemissing

      - alert: DriftgaugeBaselineUnreadable
        expr: max by (model) (driftgauge_baseline_unreadable{job="driftgauge"}) == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The active baseline of model {{ printf "%q" $labels.model }} cannot be read.
          runbook_url: docs/alerting.md#driftgaugebaselineunreadable

      - alert: DriftgaugeStoreDown
        expr: min(driftgauge_store_up{job="driftgauge"}) == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A worker cannot reach the baseline store.
          runbook_url: docs/alerting.md#driftgaugestoredown

      # In this rule and the next, the second part shows what a counter had reached by its first scrape.
      - alert: DriftgaugeDeadLetters
        expr: |
          group by (reason) (
            increase(driftgauge_dead_letters_total{job="driftgauge"}[15m]) > 0
            or (
              driftgauge_dead_letters_total{job="driftgauge"} > 0
              unless last_over_time(driftgauge_dead_letters_total{job="driftgauge"}[1h] offset 15m)
            )
          )
        labels:
          severity: warning
        annotations:
          summary: Events went to the dead-letter topic, for the reason {{ printf "%q" $labels.reason }}.
          runbook_url: docs/alerting.md#driftgaugedeadletters

      - alert: DriftgaugeOffsetsLost
        expr: |
          group(
            increase(driftgauge_lost_offsets_total{job="driftgauge"}[15m]) > 0
            or (
              driftgauge_lost_offsets_total{job="driftgauge"} > 0
              unless last_over_time(driftgauge_lost_offsets_total{job="driftgauge"}[1h] offset 15m)
            )
          )
        labels:
          severity: warning
        annotations:
          summary: Retention deleted events before a worker read them.
          runbook_url: docs/alerting.md#driftgaugeoffsetslost

      # Lag is weighed against throughput, so one rule fits ten events a second and a hundred thousand.
      - alert: DriftgaugeLag
        expr: |
          sum(max by (topic, partition) (driftgauge_consumer_lag{job="driftgauge"}))
            > 1000 + 60 * (sum(rate(driftgauge_events_total{job="driftgauge"}[5m])) or vector(0))
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The workers are more than a minute's work behind.
          runbook_url: docs/alerting.md#driftgaugelag

      - alert: DriftgaugeWorkerDown
        expr: up{job="driftgauge"} == 0 or absent(up{job="driftgauge"})
        for: 3m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ with $labels.instance }}Worker {{ . }} does not answer.{{ else }}No worker is running.{{ end }}
          runbook_url: docs/alerting.md#driftgaugeworkerdown
