bindings: [orders]
sink:
  url: opensearch+https://search.example.com/orders
  username: writer
  password: ${SEARCH_PASSWORD}
dlq: s3://letters/orders
