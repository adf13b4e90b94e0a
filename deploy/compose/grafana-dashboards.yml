apiVersion: 1
providers:
  - name: driftgauge
    folder: driftgauge
    type: file
    options:
      path: /etc/grafana/dashboards
