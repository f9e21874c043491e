bindings:
  - queueUrl: orders
sink:
  url: file:archive
  roll_bytes: 1048576
  roll_age: 5m
dlq:
  url: file:letters
