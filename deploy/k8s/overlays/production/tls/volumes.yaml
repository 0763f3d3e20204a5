# Each pod gets its own key, and no other.
apiVersion: apps/v1
kind: Deployment
metadata: {name: table}
spec:
  template:
    spec:
      volumes: [{name: tls, secret: {secretName: table-tls}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: wallet}
spec:
  template:
    spec:
      volumes: [{name: tls, secret: {secretName: wallet-tls}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: lobby}
spec:
  template:
    spec:
      volumes: [{name: tls, secret: {secretName: lobby-tls}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: tournament}
spec:
  template:
    spec:
      volumes: [{name: tls, secret: {secretName: tournament-tls}}]
      containers:
        - name: riverlog
          # Its replicas too call each other by their pods' addresses.
          env: [{name: RIVERLOG_TLS_PEER_NAME, value: tournament}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: audit}
spec:
  template:
    spec:
      volumes: [{name: tls, secret: {secretName: audit-tls}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: gateway}
spec:
  template:
    spec:
      volumes: [{name: tls, secret: {secretName: gateway-tls}}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: nats}
spec:
  template:
    spec:
      volumes: [{name: tls, secret: {secretName: nats-tls}}]
      containers:
        - name: nats
          volumeMounts: [{name: tls, mountPath: /etc/tls, readOnly: true}]
