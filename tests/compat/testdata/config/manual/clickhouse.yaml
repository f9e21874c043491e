bindings: [orders]
sink:
  url: https://clickhouse.example.com:8443/?input_format_skip_unknown_fields=1&query=INSERT+INTO+orders+FORMAT+JSONEachRow
  username: capture
  password: ${CLICKHOUSE_PASSWORD}
  transform: .id = ._meta.messageId
  flush_age: 1s
