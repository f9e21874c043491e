# The configuration of both replicas. The soak sets the variables.
maskKey: ${MASK_KEY}
bindings:
  - &binding
    queueUrl: orders
    unwrap: [s3-event]
    payloadBuckets: [uploads]
    mask: {card: drop, email: hash}
  - {<<: *binding, queueUrl: events}
  - {<<: *binding, queueUrl: payments.fifo}
sinks:
  - name: table
    url: iceberg+s3://lake/orders
    endpoint: ${LAKE_URL}
    columns: {number: integer}
    flush_age: 2s
  - name: database
    url: ${DATABASE_URL}
    columns: {number: integer, email: string, quantity: integer}
  - name: archive
    url: file:${FOLDER}/archive
    gzip: true
    roll_age: 10s
dlq: file:${FOLDER}/letters
