credentials:
  auth_type: AWSIAM
  aws_region: us-east-1
  aws_role_arn: arn:aws:iam::123456789012:role/capture
bindings: [orders] # not in the manual
