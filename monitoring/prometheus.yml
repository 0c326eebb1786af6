# Use this file as it is, or add its two jobs to your own.
scrape_configs:
  # A run with `monitoring: {port: 9464}`. The target is down between runs, so do not alert on `up`.
  - job_name: translation-pipeline
    scrape_interval: 5s
    static_configs:
      - targets: ["127.0.0.1:9464"]

  # The last run's figures. `monitoring.textfile` lies in the node exporter's --collector.textfile.directory.
  - job_name: node
    scrape_interval: 30s
    static_configs:
      - targets: ["127.0.0.1:9100"]
