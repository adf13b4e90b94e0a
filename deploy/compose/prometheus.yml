global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files:
  - /etc/prometheus/rules.yaml

scrape_configs:
  - job_name: driftgauge
    # By DNS, so that `docker compose up --scale worker=3` needs no change here.
    dns_sd_configs:
      - names: [worker]
        type: A
        port: 9464
        refresh_interval: 10s
