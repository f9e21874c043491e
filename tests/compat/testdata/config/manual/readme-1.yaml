bindings:
  - queueUrl: orders
    transform: del(.card)
    time: .placed_at
sink:
  url: s3://lake/orders/dt=%{yyyy-MM-dd}/
  format: parquet
  dedupe: true
dlq: s3://letters/orders
