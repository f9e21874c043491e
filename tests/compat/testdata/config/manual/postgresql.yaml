bindings:
  - queueUrl: order-updates
    key: .order_id
    time: .updated_at
sink:
  url: postgres://capture@db.example.com/shop?table=orders&sslmode=verify-full
  columns:
    order_id: integer
    total: decimal(12,2)
    country: {type: string, from: .address.country}
dlq: file:letters
