# The Prometheus operator pays no heed to the pods' prometheus.io annotations.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: riverlog
  labels:
    # What your Prometheus's podMonitorSelector asks for.
    release: kube-prometheus-stack # YOURS
spec:
  selector:
    matchExpressions:
      - key: app.kubernetes.io/name
        operator: In
        values: [table, wallet, lobby, tournament, audit, gateway]
  podMetricsEndpoints:
    - {port: metrics, path: /metrics, interval: 15s}
