apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: source-sqs
spec:
  # KEDA reads the depth with its own role, which needs sqs:GetQueueAttributes on the queue.
  podIdentity: {provider: aws}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: source-sqs
spec:
  scaleTargetRef: {name: source-sqs}
  minReplicaCount: 1 # with none there are no metrics, and SourceSQSDown fires
  maxReplicaCount: 4 # a sink's outage deepens the queue too, and more replicas do not fix that
  triggers:
    - type: aws-sqs-queue
      authenticationRef: {name: source-sqs}
      metadata:
        queueURL: https://sqs.us-east-1.amazonaws.com/123456789012/orders
        awsRegion: us-east-1
        queueLength: "100000" # waiting messages for each replica
        scaleOnInFlight: "false" # a healthy replica may hold a large backlog in flight while its sink commits
