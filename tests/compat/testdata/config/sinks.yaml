bindings:
  - queuePrefix: orders-
    decode: [base64, gzip]
    split: .items
    filter: .test != true
    transform: del(.card)
    key: .id
    time: .at
sinks:
  - name: lake
    url: s3://lake/%{queue}/
    queues: [orders-*]
    filter: .total > 0
    transform: del(.note)
    format: parquet
    columns: {total: "decimal(12,2)", country: {type: string, from: .address.country}}
    dedupe: true
    flush_bytes: 1048576
    flush_age: 30s
    write_timeout: 2m
    max_retries: 5
    max_consecutive_rejections: 0
    region: eu-west-1
    endpoint: http://127.0.0.1:1
    sts_role_arn: arn:aws:iam::123456789012:role/lake
    sts_external_id: shop
    bucket_owner: "123456789012"
    force_path_style: true
    <<: &objects
      server_side_encryption: aws:kms
      kms_key_id: alias/lake
      acl: bucket-owner-full-control
      storage_class: STANDARD_IA
  - {name: archive, url: "file:archive", gzip: true, roll_bytes: 1048576, roll_age: 5m}
  - {name: hook, url: "http://127.0.0.1:1/orders", username: writer, password: "${PASSWORD}", headers: {X-Team: shop}}
  - {name: search, url: "opensearch+https://127.0.0.1:1/orders", sigv4: es}
dlq:
  <<: *objects
  url: s3://letters/orders
