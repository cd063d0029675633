# An example for a Prometheus on the same host.
rule_files:
  - alerts.yml
scrape_configs:
  - job_name: dsh-keeper
    scrape_interval: 60s
    static_configs:
      - targets: ["127.0.0.1:8770"]
