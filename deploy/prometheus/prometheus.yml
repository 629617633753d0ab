global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

# One job for each site, with a name that begins with "clickflock". Its targets are one daemon, or each worker.
scrape_configs:
  - job_name: clickflock
    authorization:
      credentials_file: /run/secrets/metrics_token
    static_configs:
      - targets: ["clickflock:8470"]
