sink:
  url: s3://lake/%{queue}/country=%{.customer.country}/day=%{yyyy-MM-dd}/
bindings: [orders] # not in the manual
