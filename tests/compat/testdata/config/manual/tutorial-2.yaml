bindings:
  - queueUrl: orders
    filter: .test != true
    transform: del(.card)
    time: .placed | sub(" "; "T") | rtrimstr("Z") + "Z"
sink: file:archive/day=%{yyyy-MM-dd}
dlq: file:letters
