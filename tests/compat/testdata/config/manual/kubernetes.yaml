region: us-east-1
bindings:
  - queueUrl: https://sqs.us-east-1.amazonaws.com/123456789012/orders
sinks:
  - name: lake
    url: s3://lake/orders/%{yyyy}/%{MM}/%{dd}/
  - name: ingest
    url: https://ingest.example.com/orders
    headers:
      Authorization: Bearer ${INGEST_TOKEN}
