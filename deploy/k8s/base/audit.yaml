apiVersion: apps/v1
kind: Deployment
metadata:
  name: audit
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: audit}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: audit
    spec:
      containers:
        - name: riverlog
          command: [riverlog, serve, audit]
          envFrom:
            - configMapRef: {name: audit}
            - secretRef: {name: audit}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: audit
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: audit}
  ports:
    - {name: grpc, port: 9000, targetPort: grpc}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: audit
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: audit}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: audit
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: audit}
  minReplicas: 2
  maxReplicas: 3
  metrics:
    # A replica is one event loop, so it is full at about one core, whatever it requests.
    - type: Resource
      resource:
        name: cpu
        target: {type: AverageValue, averageValue: 600m}
  behavior:
    # A replica that gains partitions reads their open tables again, so it shrinks slowly.
    scaleDown:
      stabilizationWindowSeconds: 900
      policies:
        - {type: Pods, value: 1, periodSeconds: 300}
