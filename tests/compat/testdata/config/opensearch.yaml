region: us-east-1
pipeline: shop
credentials:
  auth_type: AWSAccessKey
  aws_access_key_id: AKIDFAKEFORTESTS
  aws_secret_access_key: ${PASSWORD}
  aws_session_token: fake
advanced:
  endpoint: http://127.0.0.1:1
  queuePrefix: orders
dataStreams:
  enabled: false
  apiKey: fake
  site: datadoghq.eu
  service: capture
  env: test
  version: "1.0"
bindings:
  - &binding
    queueUrl: https://sqs.us-east-1.amazonaws.com/123456789012/orders
    routingKeys: [order.*]
    onMismatch: delete
    unwrap: [sns, s3]
    payloadBuckets: [payloads]
  - <<: *binding
    queueUrl: arn:aws:sqs:us-east-1:123456789012:orders.fifo
    onMismatch: leave
sink:
  url: opensearch+http://127.0.0.1:1/orders
  username: writer
  password: ${PASSWORD}
  headers: {X-Team: shop}
  gzip: true
  max_retries: 5
  flush_bytes: 1048576
  flush_age: 1m30s
dlq:
  bucket: letters
  key_path_prefix: orders/%{yyyy}/%{MM}/%{dd}
  format: dlqObjects
  region: eu-west-1
  endpoint: http://127.0.0.1:1
  sts_role_arn: arn:aws:iam::123456789012:role/letters
  sts_external_id: shop
  bucket_owner: "123456789012"
  force_path_style: true
