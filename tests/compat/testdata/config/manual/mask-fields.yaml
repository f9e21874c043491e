bindings:
  - queueUrl: signups
    filter: .test != true
    transform: |
      del(.card)
      | if .email then .email |= sha256 end
sink: file:masked
dlq: file:letters
