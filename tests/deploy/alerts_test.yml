# For `promtool test rules`. In each test the daemon "bad" must raise just the alerts named, and
# the others, which come as close as they can, none.
rule_files: [../../deploy/alerts.yml]
evaluation_interval: 1m

tests:
  - name: down, but not for one missed scrape or for another job
    interval: 1m
    input_series:
      - { series: 'up{job="grotto", instance="bad"}', values: 1 1 0 0 }
      - { series: 'up{job="grotto", instance="good"}', values: 1 1 1 0 }
      - { series: 'up{job="node", instance="good"}', values: 0 0 0 0 }
    promql_expr_test:
      - eval_time: 3m
        expr: &firing count by (alertname, instance, severity) (ALERTS{alertstate="firing"})
        exp_samples: [{ labels: '{alertname="GrottoDown", instance="bad", severity="critical"}', value: 1 }]

  - name: one PoSt fails, where one sealing job may; and the alert ends
    interval: 1m
    input_series:
      - { series: 'cuzk_proofs_failed{job="grotto", instance="bad", proof_kind="window_post"}', values: 0 0 1+0x20 }
      - { series: 'cuzk_proofs_failed{job="grotto", instance="good", proof_kind="porep_c2"}', values: 0 0 1+0x20 }
    promql_expr_test:
      - eval_time: 3m
        expr: *firing
        exp_samples: [{ labels: '{alertname="GrottoPoStFailed", instance="bad", severity="critical"}', value: 1 }]
      - { eval_time: 15m, expr: *firing, exp_samples: [] }
    alert_rule_test:
      - eval_time: 3m
        alertname: GrottoPoStFailed
        exp_alerts:
          - exp_labels: { job: grotto, instance: bad, proof_kind: window_post, severity: critical }
            exp_annotations:
              summary: A window_post failed on bad
              action: The dashboard and the log give the reason, and name any bad sector.

  - name: stalled, but not when busy, idle or just started
    interval: 1m
    input_series:
      - { series: 'cuzk_running_jobs{job="grotto", instance="bad"}', values: 2+0x12 }
      - { series: 'cuzk_uptime_seconds{job="grotto", instance="bad"}', values: 0+60x12 }
      - { series: 'cuzk_proofs_completed_total{job="grotto", instance="bad"}', values: 7+0x12 }
      - { series: 'cuzk_running_jobs{job="grotto", instance="good"}', values: 2+0x12 }
      - { series: 'cuzk_uptime_seconds{job="grotto", instance="good"}', values: 0+60x12 }
      - { series: 'cuzk_proofs_completed_total{job="grotto", instance="good"}', values: 0+1x12 }
      - { series: 'cuzk_running_jobs{job="grotto", instance="idle"}', values: 0+0x11 1 }
      - { series: 'cuzk_uptime_seconds{job="grotto", instance="idle"}', values: 0+60x12 }
      - { series: 'cuzk_proofs_completed_total{job="grotto", instance="idle"}', values: 7+0x12 }
    promql_expr_test:
      - { eval_time: 5m, expr: *firing, exp_samples: [] }
      - eval_time: 12m
        expr: *firing
        exp_samples: [{ labels: '{alertname="GrottoStalled", instance="bad", severity="critical"}', value: 1 }]

  - name: no GPU, but not one full card
    interval: 1m
    input_series:
      - { series: 'grotto_device_free_bytes{job="grotto", instance="bad", device="0"}', values: 0+0x5 }
      - { series: 'grotto_device_free_bytes{job="grotto", instance="good", device="0"}', values: 0+0x5 }
      - { series: 'grotto_device_free_bytes{job="grotto", instance="good", device="1"}', values: 1000+0x5 }
    promql_expr_test:
      - eval_time: 5m
        expr: *firing
        exp_samples: [{ labels: '{alertname="GrottoHasNoGpu", instance="bad", severity="critical"}', value: 1 }]

  - name: a card out of service, which is not the CPU, but not one being checked
    interval: 1m
    input_series:
      - { series: 'grotto_device_in_service{job="grotto", instance="bad", device="0"}', values: 1 0+0x4 }
      - { series: 'grotto_device_free_bytes{job="grotto", instance="bad", device="0"}', values: 9 0+0x4 }
      - { series: 'grotto_device_in_service{job="grotto", instance="good", device="0"}', values: 1 0 1 1 1 0 }
    promql_expr_test:
      - eval_time: 5m
        expr: *firing
        exp_samples: [{ labels: '{alertname="GrottoGpuOutOfService", instance="bad", severity="critical"}', value: 1 }]

  - name: three restarts, but not two
    interval: 1m
    input_series:
      - { series: 'cuzk_uptime_seconds{job="grotto", instance="bad"}', values: 900 10 70 10 70 10 }
      - { series: 'cuzk_uptime_seconds{job="grotto", instance="good"}', values: 900 10 70 10 70 130 }
    promql_expr_test:
      - eval_time: 5m
        expr: *firing
        exp_samples: [{ labels: '{alertname="GrottoRestarting", instance="bad", severity="critical"}', value: 1 }]

  - name: a slow WinningPoSt, but not a slow PoRep or none at all
    interval: 1m
    input_series:
      - { series: 'cuzk_proof_duration_seconds_sum{job="grotto", instance="bad", proof_kind="winning_post"}', values: 0 0 8 8 }
      - { series: 'cuzk_proof_duration_seconds_count{job="grotto", instance="bad", proof_kind="winning_post"}', values: 0 0 1 1 }
      - { series: 'cuzk_proof_duration_seconds_sum{job="grotto", instance="good", proof_kind="winning_post"}', values: 0 0 4 8 }
      - { series: 'cuzk_proof_duration_seconds_count{job="grotto", instance="good", proof_kind="winning_post"}', values: 0 0 1 2 }
      - { series: 'cuzk_proof_duration_seconds_sum{job="grotto", instance="good", proof_kind="porep_c2"}', values: 0 0 60 60 }
      - { series: 'cuzk_proof_duration_seconds_count{job="grotto", instance="good", proof_kind="porep_c2"}', values: 0 0 1 1 }
      - { series: 'cuzk_proof_duration_seconds_sum{job="grotto", instance="idle", proof_kind="winning_post"}', values: 0 0 0 0 }
      - { series: 'cuzk_proof_duration_seconds_count{job="grotto", instance="idle", proof_kind="winning_post"}', values: 0 0 0 0 }
    promql_expr_test:
      - eval_time: 3m
        expr: *firing
        exp_samples: [{ labels: '{alertname="GrottoWinningPoStSlow", instance="bad", severity="warning"}', value: 1 }]

  - name: three sealing jobs fail, but not two
    interval: 1m
    input_series:
      - { series: 'cuzk_proofs_failed{job="grotto", instance="bad", proof_kind="snap_update"}', values: 0+0x20 3+0x10 }
      - { series: 'cuzk_proofs_failed{job="grotto", instance="good", proof_kind="snap_update"}', values: 0+0x20 2+0x10 }
    promql_expr_test:
      - eval_time: 30m
        expr: *firing
        exp_samples: [{ labels: '{alertname="GrottoSealingFails", instance="bad", severity="warning"}', value: 1 }]

  - name: a retry, a refusal and a denial, but not old ones
    interval: 1m
    input_series:
      - { series: 'grotto_retries_total{job="grotto", instance="bad", device="1"}', values: 0 0 1 }
      - { series: 'grotto_retries_total{job="grotto", instance="good", device="1"}', values: 4 4 4 }
      - { series: 'grotto_jobs_refused_total{job="grotto", instance="bad", proof_kind="porep_c2"}', values: 0 0 1 }
      - { series: 'grotto_jobs_refused_total{job="grotto", instance="good", proof_kind="porep_c2"}', values: 4 4 4 }
      - { series: 'grotto_access_denied_total{job="grotto", instance="bad", reason="address"}', values: 0 0 1 }
      - { series: 'grotto_access_denied_total{job="grotto", instance="good", reason="address"}', values: 4 4 4 }
    promql_expr_test:
      - eval_time: 2m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="GrottoDeviceFaults", instance="bad", severity="warning"}', value: 1 }
          - { labels: '{alertname="GrottoQueueFull", instance="bad", severity="warning"}', value: 1 }
          - { labels: '{alertname="GrottoCallersTurnedAway", instance="bad", severity="warning"}', value: 1 }

  - name: over the memory budget, but not for a moment
    interval: 1m
    input_series:
      - { series: 'grotto_host_budget_bytes{job="grotto", instance="bad"}', values: 100+0x6 }
      - { series: 'grotto_host_memory_bytes{job="grotto", instance="bad"}', values: 50 110+0x5 }
      - { series: 'grotto_host_budget_bytes{job="grotto", instance="good"}', values: 100+0x6 }
      - { series: 'grotto_host_memory_bytes{job="grotto", instance="good"}', values: 50+0x4 110 110 }
    promql_expr_test:
      - eval_time: 6m
        expr: *firing
        exp_samples: [{ labels: '{alertname="GrottoOverMemoryBudget", instance="bad", severity="warning"}', value: 1 }]

  - name: a lost registration and a skipped sector, but not a miner's restart or old skips
    interval: 1m
    input_series:
      - { series: 'grotto_lotus_registered{job="grotto", instance="bad", role="sealing"}', values: 1 0+0x4 }
      - { series: 'grotto_lotus_registered{job="grotto", instance="good", role="sealing"}', values: 1 0 1 1 1 0 }
      - { series: 'grotto_lotus_skipped_sectors_total{job="grotto", instance="bad"}', values: 0+0x3 2 2 }
      - { series: 'grotto_lotus_skipped_sectors_total{job="grotto", instance="good"}', values: 4+0x5 }
    promql_expr_test:
      - eval_time: 5m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="GrottoLotusNotRegistered", instance="bad", severity="critical"}', value: 1 }
          - { labels: '{alertname="GrottoLotusSkipsSectors", instance="bad", severity="critical"}', value: 1 }

  - name: a store that is missing, but not one that is mounted again at once
    interval: 1m
    input_series:
      - { series: 'grotto_lotus_missing_stores{job="grotto", instance="bad"}', values: 0 1+0x4 }
      - { series: 'grotto_lotus_missing_stores{job="grotto", instance="good"}', values: 0 1 0 0 0 1 }
    promql_expr_test:
      - eval_time: 5m
        expr: *firing
        exp_samples: [{ labels: '{alertname="GrottoLotusStoreMissing", instance="bad", severity="critical"}', value: 1 }]

  - name: not ready, but not for the time that a key takes to load
    interval: 1m
    input_series:
      - { series: 'grotto_ready{job="grotto", instance="bad"}', values: 0+0x20 }
      - { series: 'grotto_ready{job="grotto", instance="good"}', values: 1 1 0 0 0 0 0 1+0x13 }
      - { series: 'grotto_circuit_ready{job="grotto", instance="bad", circuit="porep-32g"}', values: 0+0x20 }
      - { series: 'grotto_circuit_ready{job="grotto", instance="good", circuit="porep-32g"}', values: 0+0x10 1+0x10 }
    promql_expr_test:
      - eval_time: 6m
        expr: *firing
        exp_samples: [{ labels: '{alertname="GrottoNotReady", instance="bad", severity="critical"}', value: 1 }]
      - eval_time: 16m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="GrottoNotReady", instance="bad", severity="critical"}', value: 1 }
          - { labels: '{alertname="GrottoCircuitNotReady", instance="bad", severity="warning"}', value: 1 }

  - name: development keys
    interval: 1m
    input_series:
      - { series: 'grotto_development_keys{job="grotto", instance="bad"}', values: 1 1 }
      - { series: 'grotto_development_keys{job="grotto", instance="good"}', values: 0 0 }
    promql_expr_test:
      - eval_time: 1m
        expr: *firing
        exp_samples: [{ labels: '{alertname="GrottoDevelopmentKeys", instance="bad", severity="warning"}', value: 1 }]

  - name: a PoSt times out, where a sealing job may be cancelled
    interval: 1m
    input_series:
      - { series: 'grotto_jobs_unproved_total{job="grotto", instance="bad", proof_kind="winning_post", result="timed_out"}', values: 0 0 1 1 }
      - { series: 'grotto_jobs_unproved_total{job="grotto", instance="good", proof_kind="porep_c2", result="cancelled"}', values: 0 0 1 1 }
    promql_expr_test:
      - eval_time: 3m
        expr: *firing
        exp_samples: [{ labels: '{alertname="GrottoPoStLost", instance="bad", severity="critical"}', value: 1 }]

  - name: one miner's troubles name that miner, and no other
    interval: 1m
    input_series:
      - { series: 'grotto_lotus_registered{job="grotto", instance="bad", miner_name="east", role="sealing"}', values: 1 0+0x4 }
      - { series: 'grotto_lotus_registered{job="grotto", instance="bad", miner_name="west", role="sealing"}', values: 1+0x5 }
      - { series: 'grotto_lotus_missing_stores{job="grotto", instance="bad", miner_name="east"}', values: 0+0x5 }
      - { series: 'grotto_lotus_missing_stores{job="grotto", instance="bad", miner_name="west"}', values: 2+0x5 }
      - { series: 'grotto_lotus_skipped_sectors_total{job="grotto", instance="bad", miner_name="east"}', values: 4+0x5 }
      - { series: 'grotto_lotus_skipped_sectors_total{job="grotto", instance="bad", miner_name="west"}', values: 0+0x3 2 2 }
    alert_rule_test:
      - eval_time: 5m
        alertname: GrottoLotusNotRegistered
        exp_alerts:
          - exp_labels: { job: grotto, instance: bad, miner_name: east, role: sealing, severity: critical }
            exp_annotations:
              summary: bad is not registered with Lotus for sealing at east
              action: grotto status gives the reason, and grotto doctor tests the connection.
      - eval_time: 5m
        alertname: GrottoLotusStoreMissing
        exp_alerts:
          - exp_labels: { job: grotto, instance: bad, miner_name: west, severity: critical }
            exp_annotations:
              summary: bad cannot read 2 of the folders in lotus.stores for west
              action: grotto status names each one. Mount it again, or take it out of lotus.stores.
      - eval_time: 5m
        alertname: GrottoLotusSkipsSectors
        exp_alerts:
          - exp_labels: { job: grotto, instance: bad, miner_name: west, severity: critical }
            exp_annotations:
              summary: bad left sectors out of a WindowPoSt for west
              action: The log names each sector and its cause. Check the store with grotto sectors check.

  - name: a pause explains refused and withdrawn sealing, but not a lost PoSt role
    interval: 1m
    input_series:
      - { series: 'grotto_paused{job="grotto", instance="bad"}', values: 1+0x5 }
      - { series: 'grotto_lotus_registered{job="grotto", instance="bad", role="sealing"}', values: 0+0x5 }
      - { series: 'grotto_lotus_registered{job="grotto", instance="bad", role="window_post"}', values: 0+0x5 }
      - { series: 'grotto_paused{job="grotto", instance="good"}', values: 1+0x5 }
      - { series: 'grotto_lotus_registered{job="grotto", instance="good", miner_name="east", role="sealing"}', values: 0+0x5 }
      - { series: 'grotto_jobs_unproved_total{job="grotto", instance="good", proof_kind="porep_c2", result="refused"}', values: 0+3x5 }
      - { series: 'grotto_paused{job="grotto", instance="open"}', values: 0+0x5 }
      - { series: 'grotto_lotus_registered{job="grotto", instance="open", role="sealing"}', values: 0+0x5 }
    promql_expr_test:
      - eval_time: 5m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="GrottoLotusNotRegistered", instance="bad", severity="critical"}', value: 1 }
          - { labels: '{alertname="GrottoLotusNotRegistered", instance="open", severity="critical"}', value: 1 }

  - name: a daemon or a card that is left paused, but not one that is resumed in time
    interval: 1m
    input_series:
      - { series: 'grotto_paused{job="grotto", instance="bad"}', values: 1+0x125 }
      - { series: 'grotto_device_paused{job="grotto", instance="bad", device="0"}', values: 1+0x125 }
      - { series: 'grotto_paused{job="grotto", instance="card"}', values: 0+0x125 }
      - { series: 'grotto_device_paused{job="grotto", instance="card", device="1"}', values: 1+0x125 }
      - { series: 'grotto_paused{job="grotto", instance="good"}', values: 1+0x110 0 1+0x13 }
    promql_expr_test:
      - { eval_time: 115m, expr: *firing, exp_samples: [] }
      - eval_time: 125m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="GrottoLeftPaused", instance="bad", severity="warning"}', value: 1 }
          - { labels: '{alertname="GrottoGpuLeftPaused", instance="card", severity="warning"}', value: 1 }
