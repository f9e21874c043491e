apiVersion: v1
kind: ConfigMap
metadata:
  name: source-sqs
data:
  capture.yaml: |
    region: us-east-1
    bindings:
      - queueUrl: https://sqs.us-east-1.amazonaws.com/123456789012/orders
    sinks:
      - name: lake
        url: s3://lake/orders/%{yyyy}/%{MM}/%{dd}/
      - name: ingest
        url: https://ingest.example.com/orders
        headers:
          Authorization: Bearer ${INGEST_TOKEN}
---
apiVersion: v1
kind: Secret
metadata:
  name: source-sqs
stringData:
  INGEST_TOKEN: replace-me # keep the real value out of version control
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: source-sqs
  annotations:
    # On EKS: a role with the policy that "source-sqs validate --policy" prints.
    eks.amazonaws.com/role-arn: arn:aws:iam::123456789012:role/source-sqs
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: source-sqs
spec:
  # No replicas, so that applying this again does not undo the scaler's choice.
  selector:
    matchLabels:
      app.kubernetes.io/name: source-sqs
  template:
    metadata:
      labels:
        app.kubernetes.io/name: source-sqs
    spec:
      serviceAccountName: source-sqs
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 30 # a stop takes at most 10
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: source-sqs
          image: source-sqs:local
          args: [capture, --config, /etc/source-sqs/capture.yaml, --listen, ":9090", --json]
          env:
            - name: INGEST_TOKEN
              valueFrom:
                secretKeyRef: {name: source-sqs, key: INGEST_TOKEN}
          ports:
            - {name: metrics, containerPort: 9090}
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {cpu: "2", memory: 512Mi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/source-sqs, readOnly: true}
            - {name: tmp, mountPath: /tmp} # for messages that arrive while memory is full
      volumes:
        - name: config
          configMap: {name: source-sqs}
        - name: tmp
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: source-sqs
spec:
  selector:
    app.kubernetes.io/name: source-sqs
  # A pod whose sink fails is not ready, and that is when its status page is needed.
  publishNotReadyAddresses: true
  ports:
    - {name: metrics, port: 9090, targetPort: metrics}
---
# This needs the Prometheus Operator. Remove it if the cluster has none.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: source-sqs
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: source-sqs
  jobLabel: app.kubernetes.io/name # gives job="source-sqs", which the alerts expect
  podMetricsEndpoints:
    - {port: metrics, path: /metrics}
