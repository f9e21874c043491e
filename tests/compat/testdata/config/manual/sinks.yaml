sink:
  url: https://ingest.example.com/orders
  gzip: true
  headers:
    Authorization: Bearer ${INGEST_TOKEN}
bindings: [orders] # not in the manual
