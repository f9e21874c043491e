dataStreams:
  apiKey: YOUR_DATADOG_KEY
  site: datadoghq.eu
  env: prod
bindings: [orders] # not in the manual
