# promtool test rules tests/deploy/alerts.test.yml
rule_files: [../../deploy/prometheus/alerts.yml]
evaluation_interval: 5m

tests:
  - name: a daemon that is down, after a restart that was not
    interval: 1m
    input_series:
      - {series: 'up{job="clickflock", instance="a"}', values: 1x8 0x2 1x8 0x10}
      - {series: 'up{job="other", instance="b"}', values: 0x40}
    alert_rule_test:
      - {eval_time: 10m, alertname: ClickflockDown}
      - {eval_time: 15m, alertname: ClickflockDown}
      - eval_time: 30m
        alertname: ClickflockDown
        exp_alerts:
          - exp_labels: {job: clickflock, instance: a, severity: critical}
            exp_annotations: {summary: a cannot be scraped}

  - name: a source that fails or is not read, beside a backlog, a half-written line and an idle worker
    interval: 1m
    input_series:
      - {series: 'clickflock_source_failing{job="failing", source="x"}', values: 0x20 1x20}
      - {series: 'clickflock_source_lag{job="stuck", source="x", unit="records"}', values: 0x20 1+1x20}
      - {series: 'clickflock_lines_total{job="stuck"}', values: 0+10x20 200x20}
      - {series: 'clickflock_source_lag{job="half", source="x", unit="bytes"}', values: 80x40}
      - {series: 'clickflock_lines_total{job="half"}', values: 5x40}
      - {series: 'clickflock_source_lag{job="busy", instance="a", source="x", unit="records"}', values: 900x40}
      - {series: 'clickflock_lines_total{job="busy", instance="a"}', values: 0x40}
      - {series: 'clickflock_lines_total{job="busy", instance="b"}', values: 0+1000x40}
    alert_rule_test:
      - {eval_time: 20m, alertname: ClickflockSourceStalled}
      - eval_time: 35m
        alertname: ClickflockSourceStalled
        exp_alerts:
          - exp_labels: {job: failing, source: x, severity: critical}
            exp_annotations: {summary: x is not being read}
          - exp_labels: {job: stuck, source: x, severity: critical}
            exp_annotations: {summary: x is not being read}

  - name: a busy log that stops, beside a small site at night and an office on Saturday
    interval: 5m
    input_series:
      - {series: 'clickflock_lines_total{job="busy"}', values: 0+500x2040 1020000x30}
      - {series: 'clickflock_lines_total{job="small"}', values: 0+5x2040 10200x30}
      - {series: 'clickflock_lines_total{job="office"}', values: 0x500 0+500x1539 769500x30}
    alert_rule_test:
      - {eval_time: 170h30m, alertname: ClickflockLogSilent}
      - eval_time: 171h30m
        alertname: ClickflockLogSilent
        exp_alerts:
          - exp_labels: {job: busy, severity: warning}
            exp_annotations: {summary: "No line has come for an hour, at a time that is usually busy"}

  - name: a changed log format, beside a night with nothing but a little junk
    interval: 5m
    input_series:
      - {series: 'clickflock_lines_total{job="changed", outcome="page_view"}', values: 0+1000x12 12000x12}
      - {series: 'clickflock_lines_total{job="changed", outcome="unparsed"}', values: 0+10x12 1000+1000x12}
      - {series: 'clickflock_lines_total{job="night", outcome="page_view"}', values: 7x24}
      - {series: 'clickflock_lines_total{job="night", outcome="unparsed"}', values: 0+3x24}
    alert_rule_test:
      - {eval_time: 60m, alertname: ClickflockParseFailures}
      - eval_time: 75m
        alertname: ClickflockParseFailures
        exp_alerts:
          - exp_labels: {job: changed, severity: warning}
            exp_annotations: {summary: More than 5% of the last hour's lines could not be parsed}

  - name: lost input, for an hour
    interval: 5m
    input_series:
      - {series: 'clickflock_source_lost_total{job="a", source="x"}', values: 0x3 900x30}
    alert_rule_test:
      - {eval_time: 15m, alertname: ClickflockLinesLost}
      - eval_time: 25m
        alertname: ClickflockLinesLost
        exp_alerts:
          - exp_labels: {job: a, source: x, severity: warning}
            exp_annotations: {summary: Part of x was gone before it could be read}
      - {eval_time: 90m, alertname: ClickflockLinesLost}

  - name: snapshots that stop, beside hourly ones
    interval: 1m
    input_series:
      - {series: 'clickflock_snapshot_age_seconds{job="a"}', values: 30x20 90+60x20}
      - {series: 'clickflock_snapshot_interval_seconds{job="a"}', values: 60x40}
      - {series: 'clickflock_snapshot_age_seconds{job="hourly"}', values: 0+60x40}
      - {series: 'clickflock_snapshot_interval_seconds{job="hourly"}', values: 3600x40}
    alert_rule_test:
      - {eval_time: 20m, alertname: ClickflockSnapshotStale}
      - eval_time: 35m
        alertname: ClickflockSnapshotStale
        exp_alerts:
          - exp_labels: {job: a, severity: warning}
            exp_annotations: {summary: Snapshots are not being stored}

  - name: models that collapse, beside one that always had one kind, a young one and two workers
    interval: 5m
    input_series:
      - {series: 'clickflock_cluster_share_ratio{job="a", model="markov", cluster="1"}', values: 0.5x10 1x20}
      - {series: 'clickflock_cluster_share_ratio{job="a", model="markov", cluster="2"}', values: 0.5x10 stale}
      - {series: 'clickflock_cluster_share_ratio{job="a", model="fuzzy", cluster="1"}', values: 0.5x10 0.05x20}
      - {series: 'clickflock_cluster_share_ratio{job="a", model="paths", cluster="1"}', values: 0.95x30}
      - {series: 'clickflock_sessions_closed_total{job="a"}', values: 0+500x30}
      - {series: 'clickflock_cluster_share_ratio{job="young", model="markov", cluster="1"}', values: 0.5x10 1x20}
      - {series: 'clickflock_sessions_closed_total{job="young"}', values: 0+5x30}
      - {series: 'clickflock_cluster_share_ratio{job="two", instance="a", model="m", cluster="1"}', values: 0.5x30}
      - {series: 'clickflock_cluster_share_ratio{job="two", instance="b", model="m", cluster="1"}', values: _x10 0.5x20}
      - {series: 'clickflock_sessions_closed_total{job="two"}', values: 0+500x30}
    alert_rule_test:
      - {eval_time: 50m, alertname: ClickflockClustersCollapsed}
      - eval_time: 2h
        alertname: ClickflockClustersCollapsed
        exp_alerts:
          - exp_labels: {job: a, model: markov, severity: warning}
            exp_annotations: {summary: The markov model no longer tells visits apart}
          - exp_labels: {job: a, model: fuzzy, severity: warning}
            exp_annotations: {summary: The fuzzy model no longer tells visits apart}

  - name: a lasting shift, after a blip, on workers whose values must not be added
    interval: 1m
    input_series:
      - {series: 'clickflock_shift{job="a", instance="a", model="markov"}', values: 0.6x9 1.2 0.6x10 1.4x20}
      - {series: 'clickflock_shift{job="a", instance="b", model="markov"}', values: 0.6x9 1.2 0.6x10 1.4x20}
    alert_rule_test:
      - {eval_time: 10m, alertname: ClickflockBehaviourShift}
      - {eval_time: 20m, alertname: ClickflockBehaviourShift}
      - eval_time: 30m
        alertname: ClickflockBehaviourShift
        exp_alerts:
          - exp_labels: {job: a, severity: warning}
            exp_annotations: {summary: Visitors are behaving differently from the last two hours}
