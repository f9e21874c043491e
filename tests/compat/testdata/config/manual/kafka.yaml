bindings: [orders]
sink:
  url: kafka+tls://b1.example.com:9096,b2.example.com:9096/orders
  username: capture
  password: ${KAFKA_PASSWORD}
