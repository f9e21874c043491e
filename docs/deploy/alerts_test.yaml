# promtool test rules alerts_test.yaml
rule_files: [alerts.yaml]

tests:
  - name: down only once no replica is up
    interval: 1m
    input_series:
      - {series: 'up{job="source-sqs", instance="a"}', values: 0x30}
      - {series: 'up{job="source-sqs", instance="b"}', values: 1x14 stale}
    alert_rule_test:
      - {alertname: SourceSQSDown, eval_time: 18m}
      - alertname: SourceSQSDown
        eval_time: 21m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No capture is running. Its last log line names the cause.}

  - name: a sink's short failure is waited out
    interval: 1m
    input_series:
      - {series: 'source_sqs_sink_failing{instance="a"}', values: 1x3 0x5 1x10}
      - {series: 'source_sqs_sink_failing{instance="b"}', values: 0x20}
    alert_rule_test:
      - {alertname: SourceSQSSinkFailing, eval_time: 3m}
      - alertname: SourceSQSSinkFailing
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: Writes to the sink or the dead-letter store fail. Messages wait in SQS.}

  - name: neither an empty queue nor one idle replica is a stall
    interval: 1m
    input_series:
      - {series: 'source_sqs_backlog_messages{queue="orders", instance="a"}', values: 50x40}
      - {series: 'source_sqs_messages_deleted_total{queue="orders", instance="a"}', values: 7x40}
      - {series: 'source_sqs_messages_deleted_total{queue="orders", instance="b"}', values: 0+10x20 200x20}
      - {series: 'source_sqs_backlog_messages{queue="empty", instance="a"}', values: 0x40}
      - {series: 'source_sqs_messages_deleted_total{queue="empty", instance="a"}', values: 0x40}
    alert_rule_test:
      - {alertname: SourceSQSStalled, eval_time: 20m}
      - alertname: SourceSQSStalled
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: critical, queue: orders}
            exp_annotations: {summary: "orders has a backlog, and nothing is being deleted."}

  - name: behind by the recent mean wait
    interval: 1m
    input_series:
      - {series: 'source_sqs_message_wait_seconds_sum{queue="orders"}', values: 0+10000x30}
      - {series: 'source_sqs_message_wait_seconds_count{queue="orders"}', values: 0+10x30}
      - {series: 'source_sqs_message_wait_seconds_sum{queue="recovered"}', values: 9000000+10x30}
      - {series: 'source_sqs_message_wait_seconds_count{queue="recovered"}', values: 10+10x30}
    alert_rule_test:
      - {alertname: SourceSQSBehind, eval_time: 10m}
      - alertname: SourceSQSBehind
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, queue: orders}
            exp_annotations: {summary: Messages wait over 15 minutes in orders.}

  - name: held for an hour
    interval: 1m
    input_series:
      - {series: 'source_sqs_oldest_in_flight_age_seconds{queue="orders"}', values: 0+60x70}
    alert_rule_test:
      - {alertname: SourceSQSMessageHeld, eval_time: 59m}
      - alertname: SourceSQSMessageHeld
        eval_time: 61m
        exp_alerts:
          - exp_labels: {severity: warning, queue: orders}
            exp_annotations: {summary: A message of orders has been held for an hour. SQS takes it back after 12.}

  - name: a rejection alerts for a while, and a restart does not
    interval: 1m
    input_series:
      - {series: 'source_sqs_messages_dead_lettered_total{queue="orders"}', values: 0x4 1x20 0x10}
      - {series: 'source_sqs_messages_declined_total{queue="events"}', values: 0x4 1x20 0x10}
    alert_rule_test:
      - alertname: SourceSQSDeadLetters
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, queue: orders}
            exp_annotations: {summary: The sink rejected documents of orders. Read them with dlq show.}
      - alertname: SourceSQSDeclined
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, queue: events}
            exp_annotations: {summary: "The sink rejected documents of events, and they stay in the queue."}
      - {alertname: SourceSQSDeadLetters, eval_time: 30m}
      - {alertname: SourceSQSDeclined, eval_time: 30m}

  - name: an abandoned delete alerts for a while
    interval: 1m
    input_series:
      - {series: 'source_sqs_deletes_abandoned_total{queue="orders"}', values: 0x4 1x30}
    alert_rule_test:
      - alertname: SourceSQSDeletesAbandoned
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, queue: orders}
            exp_annotations: {summary: "SQS refused deletes in orders, so those messages are captured again."}
      - {alertname: SourceSQSDeletesAbandoned, eval_time: 30m}

  - name: SourceSQSQueueFailing waits out a short spell
    interval: 1m
    input_series:
      - {series: 'source_sqs_queue_failing{queue="orders"}', values: 0x30}
      - {series: 'source_sqs_queue_unreachable{queue="orders"}', values: 1x2 0x5 1x20}
    alert_rule_test:
      - {alertname: SourceSQSQueueFailing, eval_time: 7m}
      - alertname: SourceSQSQueueFailing
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: critical, queue: orders}
            exp_annotations: {summary: "orders cannot be read. The status page names the cause."}

  - name: SourceSQSSinkHanging waits out a short spell
    interval: 1m
    input_series:
      - {series: 'source_sqs_sink_hanging{sink="http"}', values: 0x2 1 0x5 1x20}
    alert_rule_test:
      - {alertname: SourceSQSSinkHanging, eval_time: 7m}
      - alertname: SourceSQSSinkHanging
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: critical, sink: http}
            exp_annotations: {summary: "The sink http does not answer. Messages wait."}

  - name: SourceSQSGroupsBlocked waits out a short spell
    interval: 1m
    input_series:
      - {series: 'source_sqs_blocked_groups{queue="orders"}', values: 1x2 0x5 2x20}
    alert_rule_test:
      - {alertname: SourceSQSGroupsBlocked, eval_time: 7m}
      - alertname: SourceSQSGroupsBlocked
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, queue: orders}
            exp_annotations: {summary: "FIFO groups of orders wait behind a message that was left in the queue."}

  - name: SourceSQSWaitGrowing waits out a short spell
    interval: 1m
    input_series:
      - {series: 'source_sqs_queue_falling_behind{queue="orders"}', values: 1x2 0x5 1x20}
    alert_rule_test:
      - {alertname: SourceSQSWaitGrowing, eval_time: 7m}
      - alertname: SourceSQSWaitGrowing
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, queue: orders}
            exp_annotations: {summary: "Messages arrive in orders faster than they are stored, so each waits longer."}
