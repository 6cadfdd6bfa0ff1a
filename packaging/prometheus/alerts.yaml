# Example alerts for `sysdrill --metrics`. The last three need --metrics-of requests or waits.
groups:
  - name: sysdrill
    rules:
      - alert: SysdrillSavedACapture
        expr: increase(sysdrill_flight_saves_total[10m]) > 0
        labels: {severity: info}
        annotations:
          summary: "The flight recorder on {{ $labels.instance }} saved a capture."
      - alert: SysdrillCannotSave
        expr: increase(sysdrill_flight_failed_saves_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The flight recorder on {{ $labels.instance }} could not save. Its disk may be full."
      - alert: SysdrillDropsEvents
        expr: rate(sysdrill_dropped_events_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Totals on {{ $labels.instance }} are incomplete. Narrow the filter, or raise --buffer-size."
      - alert: SysdrillIsShedding
        expr: sysdrill_budget_step > 0
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "sysdrill on {{ $labels.instance }} leaves out events to keep within --budget."
      - alert: SysdrillRuleMatched
        expr: increase(sysdrill_alerts_total[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "A rule matched on {{ $labels.instance }}. sysdrill_rule_alerts_total says which."
      - alert: RequestsAreFailing
        expr: |
          rate(sysdrill_request_failures_total{side="server"}[5m])
            > 0.05 * rate(sysdrill_requests_total{side="server"}[5m])
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Over 5% of the {{ $labels.protocol }} requests to {{ $labels.process }} fail."
      - alert: RequestsAreSlow
        expr: histogram_quantile(0.99, rate(sysdrill_request_duration_seconds_bucket{side="server"}[5m])) > 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "1% of the {{ $labels.protocol }} requests to {{ $labels.process }} take over a second."
      - alert: ProcessIsStarvedOfCpu
        expr: sum without (kind) (rate(sysdrill_thread_seconds_total{kind=~"runnable|throttled"}[5m])) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.process }} on {{ $labels.instance }} spends much of its time waiting for a CPU."
