bindings:
  - queueUrl: orders
    filter: .test != true
    transform: del(.card)
    time: .placed
sink: file:archive/day=%{yyyy-MM-dd}
dlq: file:letters
