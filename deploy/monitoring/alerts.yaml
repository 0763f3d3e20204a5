# Prometheus rules for one Riverlog. Each alert has a section of its name in docs/runbook.md.
groups:
  - name: riverlog
    rules:
      - alert: RiverlogServiceDown
        expr: |
          max by (component) (riverlog_ready) == 0
          or absent(riverlog_ready{component="gateway"})
          or absent(riverlog_ready{component="table"})
          or absent(riverlog_ready{component="wallet"})
          or absent(riverlog_ready{component="lobby"})
          or absent(riverlog_ready{component="audit"})
          or (absent(riverlog_ready{component="tournament"}) and on () riverlog_gateway_reaches{upstream="tournament"})
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No replica of {{ $labels.component }} is ready.

      - alert: RiverlogReplicaNotReady
        expr: riverlog_ready == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.component }} at {{ $labels.instance }} is running but not ready.

      - alert: RiverlogServiceUnreachable
        expr: riverlog_gateway_reaches == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: The gateway at {{ $labels.instance }} cannot reach {{ $labels.upstream }}.

      - alert: RiverlogPartitionsUnowned
        expr: sum(riverlog_table_partitions) < 256
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Only {{ $value }} of 256 partitions have an owner, so some tables stand still.

      - alert: RiverlogLobbyPartitionsUnowned
        expr: sum(riverlog_lobby_partitions) < 256
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: Only {{ $value }} of 256 partitions have a lobby, so some listings go stale.

      - alert: RiverlogAuditPartitionsUnowned
        expr: sum(riverlog_audit_partitions) < 256
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Only {{ $value }} of 256 partitions have an audit replica to verify them.

      - alert: RiverlogCommitsFailing
        expr: |
          sum(increase(riverlog_table_failed_commits_total[10m])) > 3
          or sum(increase(riverlog_tournament_failed_commits_total[10m])) > 3
        labels: {severity: critical}
        annotations:
          summary: Appends to a log keep failing.

      - alert: RiverlogPostgresFailing
        expr: increase(riverlog_postgres_failures_total[1m]) > 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} keeps losing Postgres or timing out on it."

      - alert: RiverlogDatabaseWentBack
        expr: max(riverlog_wallet_withdrawals_held) == 1
        labels: {severity: critical}
        annotations:
          summary: The database was restored or has lost commits. Withdrawals wait until payments are reconciled.

      - alert: RiverlogReplicationNotSynchronous
        expr: max(riverlog_table_commits_synchronous) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Commits wait for no standby, so a failover can drop what players were told of.

      - alert: RiverlogNatsDisconnected
        expr: riverlog_nats_connected == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is not connected to NATS."

      - alert: RiverlogActionsSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(riverlog_gateway_action_seconds_bucket[5m]))) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One action in a hundred takes over {{ $value | humanizeDuration }}.

      - alert: RiverlogReplicaOverloaded
        expr: rate(riverlog_loop_lag_seconds_sum[5m]) / rate(riverlog_loop_lag_seconds_count[5m]) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The event loop at {{ $labels.instance }} runs {{ $value | humanizeDuration }} late.

      - alert: RiverlogPublishingLags
        expr: max(riverlog_table_publish_lag_seconds) > 10
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Committed events have waited {{ $value | humanizeDuration }} for JetStream.

      - alert: RiverlogPayoutsLag
        expr: max(riverlog_table_payout_lag_seconds) > 30
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Settlements or cash-outs have waited {{ $value | humanizeDuration }} for the wallet.

      # A parked or set-aside table is tried again every few seconds, and is not counted meanwhile.
      - alert: RiverlogTableParked
        expr: sum(max_over_time(riverlog_table_parked_tables[2m])) > 0
        labels: {severity: critical}
        annotations:
          summary: The wallet refuses a table's record.

      - alert: RiverlogTableSetAside
        expr: sum(max_over_time(riverlog_table_set_aside_tables[1m])) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: A table keeps failing, or cannot be loaded.

      - alert: RiverlogHandStuck
        expr: sum(riverlog_table_stuck_hands) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A hand cannot go on.

      - alert: RiverlogTournamentPartitionsUnowned
        expr: sum(riverlog_tournament_partitions) < 256
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Only {{ $value }} of 256 partitions have a tournament replica, so some tournaments stand still.

      - alert: RiverlogTournamentSetAside
        expr: sum(max_over_time(riverlog_tournament_set_aside[1m])) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: A tournament keeps failing, or cannot be loaded.

      - alert: RiverlogTournamentParked
        expr: sum(max_over_time(riverlog_tournament_parked[2m])) > 0
        labels: {severity: critical}
        annotations:
          summary: The wallet refuses a tournament's record.

      - alert: RiverlogDirectivesLag
        expr: max(riverlog_tournament_oldest_directive_seconds) > 30
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A tournament's directive has waited {{ $value | humanizeDuration }} for its table.

      - alert: RiverlogPrizesLag
        expr: max(riverlog_tournament_oldest_record_seconds) > 30
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Prizes or refunds have waited {{ $value | humanizeDuration }} for the wallet.

      - alert: RiverlogGuaranteeRefused
        expr: sum(increase(riverlog_tournament_guarantees_refused_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: A tournament was called off, as the house could not cover its guarantee.

      # Findings are never removed, so this fires for a day after each new one.
      - alert: RiverlogAuditFinding
        expr: |
          max(riverlog_audit_findings)
          > (max(max_over_time(riverlog_audit_findings[1h] offset 1d)) or vector(0))
        labels: {severity: critical}
        annotations:
          summary: Verification has found a fault in the log or the ledger.

      # Each replica answers for its own partitions, so one that keeps up must not hide another.
      - alert: RiverlogAuditBehind
        expr: time() - riverlog_audit_verified_timestamp_seconds > 600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Verification at {{ $labels.instance }} last caught up {{ $value | humanizeDuration }} ago.

      - alert: RiverlogSweepOverdue
        expr: max by (part) (riverlog_audit_sweep_overdue_seconds) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The sweep of the {{ $labels.part }} has outlasted its interval by {{ $value | humanizeDuration }}.

      # A table that cannot be archived is tried again every ten minutes.
      - alert: RiverlogArchiveFailing
        expr: increase(riverlog_archive_failures_total[15m]) > 0
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps failing to use the archive."

      - alert: RiverlogArchiveBehind
        expr: max(riverlog_archive_lag_seconds) > 21600
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Archiving is {{ $value | humanizeDuration }} behind.

      - alert: RiverlogStreamsNearLimit
        expr: riverlog_gateway_streams / riverlog_gateway_streams_limit > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The gateway at {{ $labels.instance }} has {{ $value | humanizePercentage }} of its streams open.

      - alert: RiverlogClientsTurnedAway
        expr: sum by (reason) (rate(riverlog_gateway_refusals_total{reason=~"UNAVAILABLE|INTERNAL"}[2m])) > 0.1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Clients keep getting {{ $labels.reason }}.

      - alert: RiverlogManyWrongPasswords
        expr: sum(rate(riverlog_gateway_refusals_total{reason="WRONG_CREDENTIALS"}[5m])) > 2
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Somebody may be trying passwords.

      - alert: RiverlogErrorsLogged
        expr: increase(riverlog_logged_errors_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has logged an error."
