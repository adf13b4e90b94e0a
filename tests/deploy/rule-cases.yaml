# For `promtool test rules`. A sample comes every 30 s, and a check without exp_alerts expects silence.
rule_files: [../../helm/driftgauge/files/prometheus-rules.yaml]
evaluation_interval: 30s

tests:
  - name: sustained drift on two workers pages once, outlasts their restart, and resolves
    interval: 30s
    input_series:
      - {series: 'driftgauge_alert{job="driftgauge", model="m", instance="a"}', values: 0x9 1x3 stale _ 1x3 0x20}
      - {series: 'driftgauge_alert{job="driftgauge", model="m", instance="b"}', values: 0x9 1x3 stale _ 0x24}
      - {series: 'driftgauge_alert{job="driftgauge", model="calm", instance="a"}', values: 0x40}
      - {series: 'driftgauge_alert{job="another", model="theirs", instance="c"}', values: 1x40}
    alert_rule_test:
      - {alertname: DriftgaugeSustainedDrift, eval_time: 4m30s}
      - alertname: DriftgaugeSustainedDrift
        eval_time: 5m
        exp_alerts: &page
          - exp_labels: {model: m, severity: critical}
            exp_annotations:
              summary: The inputs of model "m" have drifted.
              monitor_url: http://127.0.0.1:8050/#model=m
              runbook_url: docs/alerting.md#driftgaugesustaineddrift
      - {alertname: DriftgaugeSustainedDrift, eval_time: 7m30s, exp_alerts: *page}
      - {alertname: DriftgaugeSustainedDrift, eval_time: 12m}

  - name: an alert between two scrapes pages, and a counter's reset does not
    interval: 30s
    input_series:
      - {series: 'driftgauge_alert{job="driftgauge", model="m"}', values: 0x40}
      - {series: 'driftgauge_alert_windows_total{job="driftgauge", model="m"}', values: 7x9 9x9 0x20}
    alert_rule_test:
      - {alertname: DriftgaugeSustainedDrift, eval_time: 4m30s}
      - {alertname: DriftgaugeSustainedDrift, eval_time: 5m, exp_alerts: *page}
      - {alertname: DriftgaugeSustainedDrift, eval_time: 10m30s}

  - name: an alert just before a worker's first scrape pages, and one long before does not
    interval: 30s
    input_series:
      - {series: 'driftgauge_alert_windows_total{job="driftgauge", model="m"}', values: _x10 4x20}
      - {series: 'driftgauge_last_alert_timestamp_seconds{job="driftgauge", model="m"}', values: _x10 290x20}
      - {series: 'driftgauge_alert_windows_total{job="driftgauge", model="old"}', values: _x10 4x20}
      - {series: 'driftgauge_last_alert_timestamp_seconds{job="driftgauge", model="old"}', values: _x10 9x20}
    alert_rule_test:
      - {alertname: DriftgaugeSustainedDrift, eval_time: 5m, exp_alerts: *page}
      - {alertname: DriftgaugeSustainedDrift, eval_time: 7m}

  - name: a model's name stays text
    interval: 30s
    input_series:
      - {series: 'driftgauge_alert{job="driftgauge", model="<script>\"{{ 1 }}\n&x"}', values: 1x2}
    alert_rule_test:
      - alertname: DriftgaugeSustainedDrift
        eval_time: 30s
        exp_alerts:
          - exp_labels: {model: "<script>\"{{ 1 }}\n&x", severity: critical}
            exp_annotations:
              summary: The inputs of model "<script>\"{{ 1 }}\n&x" have drifted.
              monitor_url: http://127.0.0.1:8050/#model=%3Cscript%3E%22%7B%7B+1+%7D%7D%0A%26x
              runbook_url: docs/alerting.md#driftgaugesustaineddrift

  - name: FDD and labels warn when they stay high, not for a moment
    interval: 30s
    input_series:
      - {series: 'driftgauge_fdd_ratio{job="driftgauge", model="m"}', values: 1.2x3 0.9x5 1.2x20}
      - {series: 'driftgauge_label_drift{job="driftgauge", model="m", label="sport"}', values: 1x3 0x5 1x20}
      - {series: 'driftgauge_label_drift{job="driftgauge", model="m", label="world"}', values: 0x30}
    alert_rule_test:
      - {alertname: DriftgaugeFddAboveThreshold, eval_time: 9m}
      - {alertname: DriftgaugeLabelDrift, eval_time: 9m}
      - alertname: DriftgaugeFddAboveThreshold
        eval_time: 10m
        exp_alerts:
          - exp_labels: {model: m, severity: warning}
            exp_annotations:
              summary: The FDD of model "m" stays above its threshold.
              monitor_url: http://127.0.0.1:8050/#model=m
              runbook_url: docs/alerting.md#driftgaugefddabovethreshold
      - alertname: DriftgaugeLabelDrift
        eval_time: 10m
        exp_alerts:
          - exp_labels: {model: m, label: sport, severity: warning}
            exp_annotations:
              summary: Label "sport" of model "m" drifts.
              monitor_url: http://127.0.0.1:8050/#model=m
              runbook_url: docs/alerting.md#driftgaugelabeldrift

  - name: a short drift between two scrapes is reported, and chance is not
    interval: 30s
    input_series:
      - {series: 'driftgauge_windows_total{job="driftgauge", model="m"}', values: 0+5x30}
      - {series: 'driftgauge_drift_windows_total{job="driftgauge", model="m"}', values: 0x3 1x9 6x20}
      - {series: 'driftgauge_windows_total{job="driftgauge", model="fast"}', values: 0+1000x30}
      - {series: 'driftgauge_drift_windows_total{job="driftgauge", model="fast"}', values: 0+10x30}
    alert_rule_test:
      - {alertname: DriftgaugeDriftingWindows, eval_time: 2m30s}
      - alertname: DriftgaugeDriftingWindows
        eval_time: 7m
        exp_alerts:
          - exp_labels: {model: m, severity: info}
            exp_annotations:
              summary: Several recent windows of model "m" drifted.
              monitor_url: http://127.0.0.1:8050/#model=m
              runbook_url: docs/alerting.md#driftgaugedriftingwindows

  - name: a model is stale only when it is stale on every worker
    interval: 30s
    input_series:
      - {series: 'driftgauge_model_state{job="driftgauge", model="m", state="stale", instance="a"}', values: 1x40}
      - {series: 'driftgauge_model_state{job="driftgauge", model="m", state="stale", instance="b"}', values: 0x19 1x20}
    alert_rule_test:
      - {alertname: DriftgaugeModelStale, eval_time: 14m}
      - alertname: DriftgaugeModelStale
        eval_time: 15m
        exp_alerts:
          - exp_labels: {model: m, severity: warning}
            exp_annotations:
              summary: Model "m" has stopped sending events.
              runbook_url: docs/alerting.md#driftgaugemodelstale

  - name: troubles with baselines and the store warn once they last
    interval: 30s
    input_series:
      - {series: 'driftgauge_model_state{job="driftgauge", model="m", state="no_baseline"}', values: 1x40}
      - {series: 'driftgauge_model_state{job="driftgauge", model="fine", state="healthy"}', values: 1x40}
      - {series: 'driftgauge_baseline_unreadable{job="driftgauge", model="m"}', values: 1x40}
      - {series: 'driftgauge_store_up{job="driftgauge", instance="a"}', values: 0x40}
      - {series: 'driftgauge_store_up{job="driftgauge", instance="b"}', values: 1x40}
    alert_rule_test:
      - {alertname: DriftgaugeBaselineMissing, eval_time: 14m}
      - {alertname: DriftgaugeBaselineUnreadable, eval_time: 4m}
      - {alertname: DriftgaugeStoreDown, eval_time: 9m}
      - alertname: DriftgaugeBaselineMissing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {model: m, severity: warning}
            exp_annotations:
              summary: Model "m" has no baseline, so its events are skipped.
              runbook_url: docs/alerting.md#driftgaugebaselinemissing
      - alertname: DriftgaugeBaselineUnreadable
        eval_time: 5m
        exp_alerts:
          - exp_labels: {model: m, severity: warning}
            exp_annotations:
              summary: The active baseline of model "m" cannot be read.
              runbook_url: docs/alerting.md#driftgaugebaselineunreadable
      - alertname: DriftgaugeStoreDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: A worker cannot reach the baseline store.
              runbook_url: docs/alerting.md#driftgaugestoredown

  - name: dead letters and lost offsets warn, from before the first scrape too, and resolve
    interval: 30s
    input_series:
      - {series: 'driftgauge_dead_letters_total{job="driftgauge", reason="bad"}', values: 5x39 6x40}
      - {series: 'driftgauge_dead_letters_total{job="driftgauge", reason="never"}', values: 0x80}
      - {series: 'driftgauge_lost_offsets_total{job="driftgauge"}', values: 900x39 950x40}
    alert_rule_test:
      - alertname: DriftgaugeDeadLetters
        eval_time: 1m
        exp_alerts: &letters
          - exp_labels: {reason: bad, severity: warning}
            exp_annotations:
              summary: Events went to the dead-letter topic, for the reason "bad".
              runbook_url: docs/alerting.md#driftgaugedeadletters
      - alertname: DriftgaugeOffsetsLost
        eval_time: 1m
        exp_alerts: &lost
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Retention deleted events before a worker read them.
              runbook_url: docs/alerting.md#driftgaugeoffsetslost
      - {alertname: DriftgaugeDeadLetters, eval_time: 19m}
      - {alertname: DriftgaugeOffsetsLost, eval_time: 19m}
      - {alertname: DriftgaugeDeadLetters, eval_time: 20m, exp_alerts: *letters}
      - {alertname: DriftgaugeOffsetsLost, eval_time: 20m, exp_alerts: *lost}

  - name: a fast stream's usual lag is fine, and a growing one is not
    interval: 30s
    input_series:
      - {series: 'driftgauge_events_total{job="driftgauge", model="m"}', values: 0+3000000x80}
      - {series: 'driftgauge_consumer_lag{job="driftgauge", topic="t", partition="0"}', values: 200000x39 0+1000000x40}
    alert_rule_test:
      - {alertname: DriftgaugeLag, eval_time: 30m}
      - alertname: DriftgaugeLag
        eval_time: 35m
        exp_alerts: &lag
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The workers are more than a minute's work behind.
              runbook_url: docs/alerting.md#driftgaugelag

  - name: a worker that has never got through an event lags
    interval: 30s
    input_series:
      - {series: 'driftgauge_consumer_lag{job="driftgauge", topic="t", partition="0"}', values: 5000x30}
    alert_rule_test:
      - {alertname: DriftgaugeLag, eval_time: 10m, exp_alerts: *lag}

  - name: a worker that is down warns, and so does having none, but a restart does not
    interval: 30s
    input_series:
      - {series: 'up{job="driftgauge", instance="a"}', values: 1 0 0 1x6 0x9 stale}
    alert_rule_test:
      - {alertname: DriftgaugeWorkerDown, eval_time: 4m}
      - alertname: DriftgaugeWorkerDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: {job: driftgauge, instance: a, severity: warning}
            exp_annotations:
              summary: Worker a does not answer.
              runbook_url: docs/alerting.md#driftgaugeworkerdown
      - alertname: DriftgaugeWorkerDown
        eval_time: 13m
        exp_alerts:
          - exp_labels: {job: driftgauge, severity: warning}
            exp_annotations:
              summary: No worker is running.
              runbook_url: docs/alerting.md#driftgaugeworkerdown
