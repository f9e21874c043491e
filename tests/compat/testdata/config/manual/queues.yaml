bindings:
  - queuePrefix: orders-
  - queuePrefix: orders-eu-
    transform: del(.email)
  - queueUrl: orders-legacy
    decode: [base64]
sink: file:archive
