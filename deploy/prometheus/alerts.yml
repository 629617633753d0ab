# docs/operations.md says what to do about each. Counters are summed over a job's instances; the series of
# the model are the same on every worker, so one of them is taken, by max.
groups:
  - name: clickflock-operations
    rules:
      - alert: ClickflockDown
        expr: up{job=~"clickflock.*"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped"

      - alert: ClickflockSourceStalled
        # A half-written line is lag too, and on a quiet site it can wait for hours.
        expr: |
          max by (job, source) (clickflock_source_failing) == 1
          or (
            max by (job, source) (clickflock_source_lag{unit="bytes"} > 65536 or clickflock_source_lag{unit="records"} > 0)
            and on (job) sum by (job) (increase(clickflock_lines_total[5m])) == 0
          )
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.source }} is not being read"

      - alert: ClickflockLogSilent
        expr: |
          sum by (job) (increase(clickflock_lines_total[1h])) == 0
          and sum by (job) (increase(clickflock_lines_total[1h] offset 1d)) > 1000
          and sum by (job) (increase(clickflock_lines_total[1h] offset 7d)) > 1000
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: No line has come for an hour, at a time that is usually busy

      - alert: ClickflockParseFailures
        # The 50 lines allow for junk on a site that is otherwise asleep.
        expr: |
          sum by (job) (increase(clickflock_lines_total{outcome=~"unparsed|too_long"}[1h]))
          > 50 + 0.05 * sum by (job) (increase(clickflock_lines_total[1h]))
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: More than 5% of the last hour's lines could not be parsed

      - alert: ClickflockLinesLost
        expr: max by (job, source) (increase(clickflock_source_lost_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Part of {{ $labels.source }} was gone before it could be read"

      - alert: ClickflockSnapshotStale
        expr: max by (job) (clickflock_snapshot_age_seconds > 3 * clickflock_snapshot_interval_seconds + 120)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Snapshots are not being stored

  - name: clickflock-behaviour
    rules:
      # The sessions that fit no cluster count as one more group.
      - record: job_model:clickflock_largest_share:max
        expr: |
          max by (job, model) (
            clickflock_cluster_share_ratio or 1 - sum without (cluster) (clickflock_cluster_share_ratio)
          )

      - alert: ClickflockClustersCollapsed
        # A site that always had one kind of visit is healthy, and a young model still changes freely.
        expr: |
          job_model:clickflock_largest_share:max > 0.9
          and min_over_time(job_model:clickflock_largest_share:max[7d]) < 0.6
          and on (job) sum by (job) (increase(clickflock_sessions_closed_total[7d])) > 1000
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.model }} model no longer tells visits apart"

      - alert: ClickflockBehaviourShift
        # The measure reaches 1 only for a change that is both large and no accident, so thin traffic is quiet.
        expr: max by (job) (clickflock_shift) >= 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: Visitors are behaving differently from the last two hours
