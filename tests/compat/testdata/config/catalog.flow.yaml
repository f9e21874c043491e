captures:
  acme/sqs:
    endpoint:
      connector:
        image: ghcr.io/estuary/source-sqs:v1
        config:
          region: us-east-1
          credentials:
            aws_access_key_id: AKIDFAKEFORTESTS
            aws_secret_access_key: fake
          advanced:
            endpoint: http://127.0.0.1:1
    bindings:
      - resource:
          queueUrl: https://sqs.us-east-1.amazonaws.com/123456789012/orders
        target: acme/orders
      - resource:
          queueUrl: https://sqs.us-east-1.amazonaws.com/123456789012/unused
        target: acme/unused
        disable: true
sink: sqs:forwarded
dlq: s3://letters/orders
pipeline: shop
