# Nothing comes in unless a policy below, or an overlay's, lets it. Nothing leaves the namespace
# but DNS.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: closed
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  egress:
    - to:
        - podSelector: {}
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
      to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: kube-system}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: metrics
spec:
  podSelector:
    matchExpressions:
      - key: app.kubernetes.io/name
        operator: In
        values: [table, wallet, lobby, tournament, audit, gateway]
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 9100}]
      from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: table
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: table}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 9000}]
      from:
        - podSelector:
            matchExpressions:
              - key: app.kubernetes.io/name
                operator: In
                # After a failover, a table's new owner asks its former one what was committed.
                values: [gateway, lobby, table, tournament]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: wallet
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: wallet}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 9000}]
      from:
        - podSelector:
            matchExpressions:
              - key: app.kubernetes.io/name
                operator: In
                values: [gateway, lobby, table, tournament]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: lobby
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: lobby}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 9000}]
      from:
        - podSelector:
            matchExpressions:
              - key: app.kubernetes.io/name
                operator: In
                values: [gateway, audit, tournament]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: tournament
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: tournament}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 9000}]
      from:
        - podSelector:
            matchExpressions:
              - key: app.kubernetes.io/name
                operator: In
                # A replica passes calls on to a tournament's owner.
                values: [gateway, lobby, tournament]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: audit
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: audit}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 9000}]
      from:
        - podSelector:
            matchExpressions:
              - key: app.kubernetes.io/name
                operator: In
                values: [gateway]
