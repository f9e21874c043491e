captures:
  acmeCo/sqs/source:
    endpoint:
      connector:
        image: source-sqs:local
        config:
          region: us-east-1
          credentials:
            auth_type: AWSAccessKey
            aws_access_key_id: YOUR_KEY_ID
            aws_secret_access_key: YOUR_SECRET
    bindings:
      - resource:
          queueUrl: https://sqs.us-east-1.amazonaws.com/123456789012/orders
        target: acmeCo/sqs/orders
