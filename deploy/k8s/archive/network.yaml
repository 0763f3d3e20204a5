apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: archive
spec:
  podSelector:
    matchExpressions:
      - key: app.kubernetes.io/name
        operator: In
        values: [table, audit]
  policyTypes: [Egress]
  egress:
    - ports: [{port: 443}]
      to:
        # The network of the S3 server, or of the private endpoint that leads to it.
        - ipBlock: {cidr: 10.0.0.0/16} # YOURS
