# A patch for the six services, which share one skeleton.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  # Callers find replicas through DNS, whose answers may be 30 s old. An old pod therefore stays
  # until its successor is in every answer.
  minReadySeconds: 35
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9100"
    spec:
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/part-of: riverlog}
          matchLabelKeys: [app.kubernetes.io/name, pod-template-hash]
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/part-of: riverlog}
          matchLabelKeys: [app.kubernetes.io/name, pod-template-hash]
      containers:
        - name: riverlog
          env:
            - {name: RIVERLOG_LISTEN_ADDRESS, value: "0.0.0.0:9000"}
            - {name: RIVERLOG_METRICS_ADDRESS, value: "0.0.0.0:9100"}
          ports:
            - {name: grpc, containerPort: 9000}
            - {name: metrics, containerPort: 9100}
          # /healthz depends on nothing outside the process, so an outage restarts no pod.
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 3
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 3
