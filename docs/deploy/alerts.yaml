# These expect every replica to be scraped under the job "source-sqs".
groups:
  - name: source-sqs
    rules:
      - alert: SourceSQSDown
        expr: absent(up{job="source-sqs"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No capture is running. Its last log line names the cause.

      - alert: SourceSQSSinkFailing
        expr: max by (job) (source_sqs_sink_failing) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Writes to the sink or the dead-letter store fail. Messages wait in SQS.

      # Replicas all report the same backlog, and each its own deletes.
      - alert: SourceSQSStalled
        expr: |
          max by (job, queue) (source_sqs_backlog_messages) > 0
          and sum by (job, queue) (rate(source_sqs_messages_deleted_total[5m])) == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.queue }} has a backlog, and nothing is being deleted."

      - alert: SourceSQSBehind
        expr: |
          sum by (job, queue) (rate(source_sqs_message_wait_seconds_sum[5m]))
          / sum by (job, queue) (rate(source_sqs_message_wait_seconds_count[5m])) > 900
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Messages wait over 15 minutes in {{ $labels.queue }}.

      - alert: SourceSQSMessageHeld
        expr: max by (job, queue) (source_sqs_oldest_in_flight_age_seconds) > 3600
        labels: {severity: warning}
        annotations:
          summary: A message of {{ $labels.queue }} has been held for an hour. SQS takes it back after 12.

      - alert: SourceSQSDeadLetters
        expr: sum by (job, queue) (increase(source_sqs_messages_dead_lettered_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: The sink rejected documents of {{ $labels.queue }}. Read them with dlq show.

      - alert: SourceSQSDeletesAbandoned
        expr: sum by (job, queue) (increase(source_sqs_deletes_abandoned_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: SQS refused deletes in {{ $labels.queue }}, so those messages are captured again.

      - alert: SourceSQSDeclined
        expr: sum by (job, queue) (increase(source_sqs_messages_declined_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: The sink rejected documents of {{ $labels.queue }}, and they stay in the queue.

      - alert: SourceSQSQueueFailing
        expr: max by (job, queue) (source_sqs_queue_failing + source_sqs_queue_unreachable) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.queue }} cannot be read. The status page names the cause."

      - alert: SourceSQSSinkHanging
        expr: max by (job, sink) (avg_over_time(source_sqs_sink_hanging[5m])) > 0.5
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The sink {{ $labels.sink }} does not answer. Messages wait."

      - alert: SourceSQSGroupsBlocked
        expr: max by (job, queue) (source_sqs_blocked_groups) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "FIFO groups of {{ $labels.queue }} wait behind a message that was left in the queue."

      - alert: SourceSQSWaitGrowing
        expr: max by (job, queue) (avg_over_time(source_sqs_queue_falling_behind[5m])) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Messages arrive in {{ $labels.queue }} faster than they are stored, so each waits longer."
