# Prometheus alerting rules. docs/on-call.md says what to do about each.
#
# Every worker reports the whole namespace, so the rules take the max over workers. An alert of one cluster keeps
# its cloud, region, account and --metrics-labels, for Alertmanager to route by.
groups:
  - name: slipway-clusters
    rules:
      - alert: SlipwayClusterMissing
        expr: max without (instance, pod) (slipway_cluster_missing)
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.cluster }} is gone from its cloud"
      - alert: SlipwayClusterFailed
        expr: max without (instance, pod) (slipway_cluster_state{state="failed"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The last job of {{ $labels.cluster }} failed; see slipway why {{ $labels.cluster }}"
      # SlipwayAccountParked stands for all the jobs of an account that is down.
      - alert: SlipwayJobStuck
        expr: max without (instance, pod, class) (slipway_job_stuck_seconds{class!="parked"}) > 1800
        labels: {severity: warning}
        annotations:
          summary: "The job of {{ $labels.cluster }} gets nowhere; see slipway why {{ $labels.cluster }}"
      - alert: SlipwayAccountParked
        expr: count by (job, cloud, region, account) (max without (instance, pod) (slipway_job_stuck_seconds{class="parked"}))
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} jobs wait for the account {{ $labels.account }} in {{ $labels.region }}"
      - alert: SlipwayClustersUnreadable
        expr: count by (job, cloud, region, account) (max without (instance, pod) (slipway_cluster_state{state="unknown"}))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} clusters of the account {{ $labels.account }} in {{ $labels.region }} cannot be read"
      - alert: SlipwayClusterDrifted
        expr: >-
          max without (instance, pod) (slipway_cluster_state{state="drifted"})
          unless on (job, cluster) slipway_cluster_missing
        for: 3h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.cluster }} differs from its spec; see slipway why {{ $labels.cluster }}"
      - alert: SlipwayNodesOutdated
        expr: max without (instance, pod) (slipway_cluster_outdated_nodes) > 0
        for: 1d
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.cluster }} has {{ $value }} nodes that slipway roll would replace"
      # No check is made while a job runs.
      - alert: SlipwayChecksStopped
        expr: >-
          max without (instance, pod, state) (slipway_cluster_state{state!~"applying|repairing|destroying|forgetting"})
          and on (job, cluster) (slipway_check_age_seconds > 3 * slipway_check_interval_seconds)
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.cluster }} has missed three checks"
      - alert: SlipwayRolloutHalted
        expr: max without (instance, pod) (slipway_rollout_state{state="halted"})
        labels: {severity: warning}
        annotations:
          summary: "The rollout {{ $labels.rollout }} has halted; see slipway rollout status {{ $labels.rollout }}"

  - name: slipway-engine
    rules:
      - alert: SlipwayDown
        expr: absent(slipway_build_info)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No worker answers, so nothing is checked or repaired
      - alert: SlipwayFleetMetricsStale
        expr: >-
          count by (job) (slipway_build_info) unless min by (job) (slipway_fleet_list_age_seconds) < 300
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No worker can list the clusters, so their alerts are out of date
      - alert: SlipwayEventsUndelivered
        expr: max without (instance, pod) (slipway_undelivered_events) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Events do not reach {{ $labels.sink }}; see slipway doctor"
      - alert: SlipwayThrottled
        expr: >-
          sum by (job, cloud, account) (rate(slipway_cloud_calls_total{status="429"}[10m]))
          / sum by (job, cloud, account) (rate(slipway_cloud_calls_total[10m])) > 0.02
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The account {{ $labels.account }} is throttled: its budget is too high, or --workers too low"
      - alert: SlipwayQueueSlow
        expr: histogram_quantile(0.95, sum by (job, le) (rate(slipway_queue_wait_seconds_bucket[10m]))) > 10
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Work waits for a worker; there are too few, or Temporal is slow
      - alert: SlipwayWorkflowTasksFailing
        expr: sum by (job, workflow_type) (rate(slipway_workflow_task_failures_total[10m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.workflow_type }} workflows cannot go on: an old worker is still running, or a bug"
