captures:
  acmeCo/sqs/source:
    endpoint:
      local:
        command: ["./source-sqs"]
        config:
          region: us-east-1
          credentials:
            auth_type: AWSAccessKey
            aws_access_key_id: YOUR_KEY_ID
            aws_secret_access_key: YOUR_SECRET
          advanced:
            queuePrefix: scratch-
    bindings: [{resource: {queueUrl: scratch-orders}, target: acmeCo/sqs/orders}] # empty in the manual
