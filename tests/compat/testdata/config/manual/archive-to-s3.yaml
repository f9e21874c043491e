bindings: [orders]
sink:
  url: s3://lake/orders/%{yyyy}/%{MM}/%{dd}/
  dedupe: true # do not store a message twice after a crash
  storage_class: STANDARD_IA
