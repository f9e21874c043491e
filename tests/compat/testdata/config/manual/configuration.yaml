region: us-east-1
bindings:
  - queueUrl: orders
    unwrap: [sns]
  - payments.fifo
sink: file:archive
dlq: s3://letters/orders/%{yyyy}/%{MM}/%{dd}
