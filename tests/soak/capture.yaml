# The configuration of both replicas. The soak sets the variables.
bindings:
  - &binding
    queueUrl: orders
    unwrap: [s3-event]
    payloadBuckets: [uploads]
    transform: .email |= sha256
  - {<<: *binding, queueUrl: events}
  - {<<: *binding, queueUrl: payments.fifo}
sinks:
  - name: lake
    url: s3://lake/%{queue}/dt=%{yyyy-MM-dd}/
    endpoint: ${LAKE_URL}
    format: parquet
    columns: {"n": integer, email: string}
    dedupe: true
    flush_age: 2s
  - name: webhook
    url: ${WEBHOOK_URL}
  - name: archive
    url: file:${FOLDER}/archive
    gzip: true
    roll_age: 10s
dlq: file:${FOLDER}/letters
