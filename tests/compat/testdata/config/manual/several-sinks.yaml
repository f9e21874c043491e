bindings: [orders-eu, refunds]
dlq: file:letters
sinks:
  - name: archive
    url: file:archive
  - name: paid
    url: file:paid
    queues: [orders-*]
    filter: .status == "paid"
    transform: del(.card)
