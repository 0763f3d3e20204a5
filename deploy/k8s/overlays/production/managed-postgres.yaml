apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: managed-postgres
spec:
  podSelector:
    matchExpressions:
      - key: app.kubernetes.io/name
        operator: In
        values: [table, wallet, lobby, tournament, audit, migrate]
  policyTypes: [Egress]
  egress:
    - ports: [{port: 5432}]
      to:
        # The network of the primary and of its standbys.
        - ipBlock: {cidr: 10.0.0.0/16} # YOURS
