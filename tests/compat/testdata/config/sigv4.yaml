bindings:
  - queueUrl: orders
sink:
  url: opensearch+https://127.0.0.1:1/orders
  sigv4: aoss
  region: us-east-1
dlq:
  s3:
    bucket: letters
    url: "" # the schema has this field, but a bucket is required and excludes it
