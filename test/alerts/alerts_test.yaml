# Unit tests of deploy/alerts.yaml, for `promtool test rules`. A series has one sample a minute.
rule_files: [../../deploy/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a failure is one alert with the cluster's labels, whichever workers report it
    interval: 1m
    input_series:
      - series: slipway_cluster_state{instance="a",cluster="shop",label_env="prod",state="failed"}
        values: 1 1 1 stale
      - series: slipway_cluster_state{instance="b",cluster="shop",label_env="prod",state="failed"}
        values: 1+0x10 stale
      - series: slipway_cluster_state{instance="b",cluster="blog",label_env="prod",state="ready"}
        values: 1+0x20
    alert_rule_test:
      - {alertname: SlipwayClusterFailed, eval_time: 4m}
      - alertname: SlipwayClusterFailed
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, cluster: shop, label_env: prod, state: failed}
            exp_annotations: {summary: The last job of shop failed; see slipway why shop}
      - {alertname: SlipwayClusterFailed, eval_time: 12m}

  - name: a missing cluster pages at once, and is not reported as drifted too
    interval: 1m
    input_series:
      - {series: 'slipway_cluster_missing{instance="a",cluster="shop"}', values: 1+0x200}
      - {series: 'slipway_cluster_state{instance="a",cluster="shop",state="drifted"}', values: 1+0x200}
      - {series: 'slipway_cluster_state{instance="a",cluster="blog",state="drifted"}', values: 1+0x200}
    alert_rule_test:
      - alertname: SlipwayClusterMissing
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: critical, cluster: shop}
            exp_annotations: {summary: shop is gone from its cloud}
      - {alertname: SlipwayClusterDrifted, eval_time: 2h}
      - alertname: SlipwayClusterDrifted
        eval_time: 190m
        exp_alerts:
          - exp_labels: {severity: warning, cluster: blog, state: drifted}
            exp_annotations: {summary: blog differs from its spec; see slipway why blog}

  - name: an outage is one alert for its account, and a job that is stuck by itself has its own
    interval: 1m
    input_series:
      - {series: 'slipway_job_stuck_seconds{instance="a",cluster="x",account="prod",region="eu-de",class="parked"}', values: 0+60x40}
      - {series: 'slipway_job_stuck_seconds{instance="b",cluster="x",account="prod",region="eu-de",class="parked"}', values: 0+60x40}
      - {series: 'slipway_job_stuck_seconds{instance="a",cluster="y",account="prod",region="eu-de",class="parked"}', values: 0+60x40}
      - {series: 'slipway_job_stuck_seconds{instance="a",cluster="shop",class="capacity"}', values: 0+60x40}
      - {series: 'slipway_cluster_state{instance="a",cluster="v",account="prod",region="eu-de",state="unknown"}', values: 1+0x40}
      - {series: 'slipway_cluster_state{instance="a",cluster="w",account="prod",region="eu-de",state="unknown"}', values: 1+0x40}
    alert_rule_test:
      - alertname: SlipwayAccountParked
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: critical, account: prod, region: eu-de}
            exp_annotations: {summary: 2 jobs wait for the account prod in eu-de}
      - alertname: SlipwayClustersUnreadable
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, account: prod, region: eu-de}
            exp_annotations: {summary: 2 clusters of the account prod in eu-de cannot be read}
      - {alertname: SlipwayJobStuck, eval_time: 29m}
      - alertname: SlipwayJobStuck
        eval_time: 32m
        exp_alerts:
          - exp_labels: {severity: warning, cluster: shop}
            exp_annotations: {summary: The job of shop gets nowhere; see slipway why shop}

  - name: checks are late by each cluster's own interval, and not during a job
    interval: 1m
    input_series:
      - {series: 'slipway_cluster_state{cluster="often",label_env="prod",state="ready"}', values: 1+0x100}
      - {series: 'slipway_check_age_seconds{cluster="often"}', values: 0+60x100}
      - {series: 'slipway_check_interval_seconds{cluster="often"}', values: 600+0x100}
      - {series: 'slipway_cluster_state{cluster="daily",state="ready"}', values: 1+0x100}
      - {series: 'slipway_check_age_seconds{cluster="daily"}', values: 0+60x100}
      - {series: 'slipway_check_interval_seconds{cluster="daily"}', values: 86400+0x100}
      - {series: 'slipway_cluster_state{cluster="busy",state="applying"}', values: 1+0x100}
      - {series: 'slipway_check_age_seconds{cluster="busy"}', values: 0+60x100}
      - {series: 'slipway_check_interval_seconds{cluster="busy"}', values: 600+0x100}
    alert_rule_test:
      - alertname: SlipwayChecksStopped
        eval_time: 95m
        exp_alerts:
          - exp_labels: {severity: warning, cluster: often, label_env: prod}
            exp_annotations: {summary: often has missed three checks}

  - name: old nodes, a halted rollout and a sink that is down
    interval: 1m
    input_series:
      - {series: 'slipway_cluster_outdated_nodes{cluster="shop"}', values: 3+0x1450}
      - {series: 'slipway_cluster_outdated_nodes{cluster="blog"}', values: 0+0x1450}
      - {series: 'slipway_rollout_state{instance="a",rollout="upgrade",state="halted"}', values: 1+0x5}
      - {series: 'slipway_rollout_state{instance="a",rollout="patch",state="soaking"}', values: 1+0x5}
      - {series: 'slipway_undelivered_events{instance="a",sink="hook"}', values: 0+1x20}
      - {series: 'slipway_undelivered_events{instance="a",sink="file"}', values: 0+0x20}
    alert_rule_test:
      - alertname: SlipwayNodesOutdated
        eval_time: 1445m
        exp_alerts:
          - exp_labels: {severity: info, cluster: shop}
            exp_annotations: {summary: shop has 3 nodes that slipway roll would replace}
      - alertname: SlipwayRolloutHalted
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: warning, rollout: upgrade, state: halted}
            exp_annotations: {summary: The rollout upgrade has halted; see slipway rollout status upgrade}
      - {alertname: SlipwayEventsUndelivered, eval_time: 14m}
      - alertname: SlipwayEventsUndelivered
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: warning, sink: hook}
            exp_annotations: {summary: Events do not reach hook; see slipway doctor}

  - name: silence is an alert, also from a worker that has never listed the clusters
    interval: 1m
    input_series:
      - {series: 'slipway_build_info{job="blind"}', values: 1+0x10 stale}
      - {series: 'slipway_build_info{job="sound"}', values: 1+0x10 stale}
      - {series: 'slipway_fleet_list_age_seconds{job="sound"}', values: 5+0x10 stale}
    alert_rule_test:
      - {alertname: SlipwayDown, eval_time: 10m}
      - alertname: SlipwayFleetMetricsStale
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, job: blind}
            exp_annotations: {summary: "No worker can list the clusters, so their alerts are out of date"}
      - alertname: SlipwayDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No worker answers, so nothing is checked or repaired"}

  - name: throttling, slow queues and failing workflow tasks
    interval: 1m
    input_series:
      - {series: 'slipway_cloud_calls_total{account="prod",status="200"}', values: 0+90x30}
      - {series: 'slipway_cloud_calls_total{account="prod",status="429"}', values: 0+10x30}
      - {series: 'slipway_cloud_calls_total{account="dev",status="200"}', values: 0+99x30}
      - {series: 'slipway_cloud_calls_total{account="dev",status="429"}', values: 0+1x30}
      - {series: 'slipway_queue_wait_seconds_bucket{le="10"}', values: 0+5x30}
      - {series: 'slipway_queue_wait_seconds_bucket{le="30"}', values: 0+10x30}
      - {series: 'slipway_queue_wait_seconds_bucket{le="+Inf"}', values: 0+10x30}
      - {series: 'slipway_workflow_task_failures_total{workflow_type="Cluster"}', values: 0+1x30}
    alert_rule_test:
      - alertname: SlipwayThrottled
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, account: prod}
            exp_annotations: {summary: "The account prod is throttled: its budget is too high, or --workers too low"}
      - alertname: SlipwayQueueSlow
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Work waits for a worker; there are too few, or Temporal is slow"}
      - alertname: SlipwayWorkflowTasksFailing
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, workflow_type: Cluster}
            exp_annotations: {summary: "Cluster workflows cannot go on: an old worker is still running, or a bug"}
