apiVersion: apps/v1
kind: Deployment
metadata:
  name: tournament
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: tournament}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: tournament
    spec:
      containers:
        - name: riverlog
          command: [riverlog, serve, tournament]
          envFrom:
            - configMapRef: {name: tournament}
            - secretRef: {name: tournament}
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
            # A replica passes a call on to the tournament's owner, at the address in its lease.
            - {name: RIVERLOG_ADVERTISE_ADDRESS, value: "$(POD_IP):9000"}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: tournament
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: tournament}
  ports:
    - {name: grpc, port: 9000, targetPort: grpc}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tournament
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: tournament}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: tournament
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: tournament}
  minReplicas: 2
  maxReplicas: 3
  metrics:
    # A replica is one event loop, so it is full at about one core, whatever it requests.
    - type: Resource
      resource:
        name: cpu
        target: {type: AverageValue, averageValue: 600m}
  behavior:
    # Each change moves tournaments in play, so it shrinks slowly.
    scaleDown:
      stabilizationWindowSeconds: 900
      policies:
        - {type: Pods, value: 1, periodSeconds: 300}
