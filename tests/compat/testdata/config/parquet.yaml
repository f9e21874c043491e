bindings: [orders]
sink:
  name: lake
  url: s3://lake/orders/
  queues: [orders]
  filter: .total > 0
  transform: del(.note)
  format: parquet
  columns: {total: double}
  dedupe: false
  write_timeout: 2m
  max_consecutive_rejections: 10
  <<: &objects
    server_side_encryption: aws:kms
    kms_key_id: alias/lake
    acl: bucket-owner-full-control
    storage_class: STANDARD_IA
dlq:
  s3:
    <<: *objects
    bucket: letters
