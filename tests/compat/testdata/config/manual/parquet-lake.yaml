bindings:
  - queueUrl: sales
    time: .sold_at
sink:
  url: file:lake/sales/dt=%{yyyy-MM-dd}/
  format: parquet
  dedupe: true
  columns:
    order_id: integer
    total: decimal(12,2)
    country: {type: string, from: .address.country}
dlq: file:letters
