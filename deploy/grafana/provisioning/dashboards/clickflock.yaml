apiVersion: 1
providers:
  - name: clickflock
    folder: clickflock
    type: file
    options:
      path: /etc/grafana/dashboards
