# Prometheus alert rules for Grotto. They expect the daemons to be scraped as the job "grotto".
groups:
  - name: grotto
    rules:
      - alert: GrottoDown
        expr: up{job="grotto"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} is not answering"
          action: Curio cannot prove through it, PoSts included. Read its log, and start it again.

      - alert: GrottoNotReady
        expr: grotto_ready{job="grotto"} == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} is running, but is not ready to prove"
          action: grotto status and the dashboard give the reason and the fix.

      - alert: GrottoCircuitNotReady
        expr: grotto_circuit_ready{job="grotto"} == 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} cannot prove {{ $labels.circuit }}"
          action: grotto status and the dashboard give the reason and the fix.

      - alert: GrottoDevelopmentKeys
        expr: grotto_development_keys{job="grotto"} == 1
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} accepts keys whose proofs the chain rejects"
          action: Leave out --dev-params and srs.dev_params, and restart it.

      - alert: GrottoPoStLost
        expr: |
          increase(grotto_jobs_unproved_total{job="grotto", proof_kind=~".+_post", result!="failed"}[10m]) > 0
        labels: { severity: critical }
        annotations:
          summary: "A {{ $labels.proof_kind }} ended as {{ $labels.result }} on {{ $labels.instance }}"
          action: A WinningPoSt that is not proved is a lost block. The dashboard shows where it waited.

      - alert: GrottoPoStFailed
        expr: increase(cuzk_proofs_failed{job="grotto", proof_kind=~".+_post"}[10m]) > 0
        labels: { severity: critical }
        annotations:
          summary: "A {{ $labels.proof_kind }} failed on {{ $labels.instance }}"
          action: The dashboard and the log give the reason, and name any bad sector.

      - alert: GrottoStalled
        expr: |
          min_over_time(cuzk_running_jobs{job="grotto"}[10m]) > 0
          and cuzk_uptime_seconds > 600
          and increase(cuzk_proofs_completed_total[10m]) == 0
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} has had work for 10 minutes, and has proved nothing"
          action: See on the dashboard where its jobs stop, and check its GPUs.

      # The CPU back end has no memory of its own to report.
      - alert: GrottoHasNoGpu
        expr: |
          max without (device) (grotto_device_free_bytes{job="grotto"}) == 0
          unless max without (device) (grotto_device_in_service) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} is proving on the CPU"
          action: Check the NVIDIA driver, then restart the daemon.

      - alert: GrottoGpuOutOfService
        expr: grotto_device_in_service{job="grotto"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "Device {{ $labels.device }} of {{ $labels.instance }} is given no work"
          action: The dashboard and the log say why. A card that was taken out stays out until a restart.

      - alert: GrottoRestarting
        expr: resets(cuzk_uptime_seconds{job="grotto"}[30m]) >= 3
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} has restarted {{ $value }} times in 30 minutes"
          action: The end of each run's log, or the kernel's, says why.

      - alert: GrottoWinningPoStSlow
        expr: |
          increase(cuzk_proof_duration_seconds_sum{job="grotto", proof_kind="winning_post"}[10m])
          / increase(cuzk_proof_duration_seconds_count[10m]) > 5
        labels: { severity: warning }
        annotations:
          summary: "WinningPoSt takes over 5 s of the 30 s epoch on {{ $labels.instance }}"
          action: Put its key in srs.preload, and see that nothing else uses the GPU.

      - alert: GrottoSealingFails
        expr: increase(cuzk_proofs_failed{job="grotto", proof_kind!~".+_post"}[30m]) >= 3
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.proof_kind }} jobs keep failing on {{ $labels.instance }}"
          action: The dashboard and the log say whether the inputs or this machine are at fault.

      - alert: GrottoDeviceFaults
        expr: increase(grotto_retries_total{job="grotto"}[1h]) > 0
        labels: { severity: warning }
        annotations:
          summary: "Work on device {{ $labels.device }} of {{ $labels.instance }} had to be redone"
          action: Look for Xid errors in the kernel's log, and run grotto params check.

      - alert: GrottoQueueFull
        expr: increase(grotto_jobs_refused_total{job="grotto"}[10m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is refusing {{ $labels.proof_kind }} jobs"
          action: Raise memory.total_budget or scheduler.max_queued_jobs, or send it less.

      - alert: GrottoLeftPaused
        expr: grotto_paused{job="grotto"} == 1
        for: 2h
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} has been paused for two hours, and takes no sealing jobs"
          action: Run grotto resume, or silence this alert if the pause is meant to last.

      - alert: GrottoGpuLeftPaused
        expr: grotto_device_paused{job="grotto"} == 1 unless on (job, instance) grotto_paused == 1
        for: 2h
        labels: { severity: warning }
        annotations:
          summary: "Device {{ $labels.device }} of {{ $labels.instance }} has been paused for two hours"
          action: Run grotto resume with --gpu, or silence this alert if the pause is meant to last.

      - alert: GrottoOverMemoryBudget
        expr: grotto_host_memory_bytes{job="grotto"} > grotto_host_budget_bytes
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} uses more memory than its budget"
          action: Lower memory.total_budget by the excess, which the GPU driver may be holding.

      - alert: GrottoCallersTurnedAway
        expr: increase(grotto_access_denied_total{job="grotto"}[10m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is turning callers away for their {{ $labels.reason }}"
          action: If one of them is Curio, add the address in the log to daemon.allow.

      # A pause withdraws the sealing role on purpose.
      - alert: GrottoLotusNotRegistered
        expr: |
          grotto_lotus_registered{job="grotto"} == 0
          unless (grotto_lotus_registered{role="sealing"} and on (job, instance) grotto_paused == 1)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} is not registered with Lotus for {{ $labels.role }}{{ with $labels.miner_name }} at {{ . }}{{ end }}"
          action: grotto status gives the reason, and grotto doctor tests the connection.

      - alert: GrottoLotusStoreMissing
        expr: grotto_lotus_missing_stores{job="grotto"} > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot read {{ $value }} of the folders in lotus.stores{{ with $labels.miner_name }} for {{ . }}{{ end }}"
          action: grotto status names each one. Mount it again, or take it out of lotus.stores.

      - alert: GrottoLotusSkipsSectors
        expr: increase(grotto_lotus_skipped_sectors_total{job="grotto"}[30m]) > 0
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} left sectors out of a WindowPoSt{{ with $labels.miner_name }} for {{ . }}{{ end }}"
          action: The log names each sector and its cause. Check the store with grotto sectors check.
