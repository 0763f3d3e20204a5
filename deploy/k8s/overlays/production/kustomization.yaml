# A managed Postgres, three NATS nodes, and TLS on every hop. Lines marked YOURS need your values.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: riverlog

resources:
  - ../../base
  - ../../nats
  - ingress.yaml
  - managed-postgres.yaml
  - nats-cluster.yaml
  # Take it out if you have no Prometheus operator.
  - prometheus.yaml # YOURS

components:
  - tls
  # With an archive in S3, so that the log does not stay in Postgres for ever: docs/archive.md.
  # - ../../archive

images:
  - {name: riverlog, newName: registry.example.com/riverlog, newTag: 0.1.0} # YOURS

patches:
  - path: nats-nodes.yaml
  - path: postgres-client.yaml
    target: {kind: Deployment, name: table|wallet|lobby|tournament|audit}
  - path: postgres-client.yaml
    target: {kind: Job}
  - target: {kind: HorizontalPodAutoscaler, name: table|gateway}
    patch: |
      - {op: replace, path: /spec/minReplicas, value: 3}
      - {op: replace, path: /spec/maxReplicas, value: 8}
  - target: {kind: HorizontalPodAutoscaler, name: audit}
    patch: |
      - {op: replace, path: /spec/maxReplicas, value: 6}
  - target: {kind: HorizontalPodAutoscaler, name: lobby|wallet|tournament}
    patch: |
      - {op: replace, path: /spec/maxReplicas, value: 4}
  # The namespace that Prometheus's pods are in.
  - target: {kind: NetworkPolicy, name: metrics}
    patch: |
      - op: replace
        path: /spec/ingress/0/from/0/namespaceSelector/matchLabels
        value: {kubernetes.io/metadata.name: monitoring} # YOURS

configMapGenerator:
  - name: table
    behavior: merge
    literals:
      - RIVERLOG_STREAM_REPLICAS=3
  - name: tournament
    behavior: merge
    literals:
      - RIVERLOG_STREAM_REPLICAS=3
  - name: gateway
    behavior: merge
    literals:
      # The network that the ingress controller's pods are in.
      - RIVERLOG_TRUSTED_PROXIES=10.244.0.0/16 # YOURS
      # Longer than the 90 s for which Traefik keeps an idle connection, so that it closes first.
      - RIVERLOG_HTTP_WAIT_S=120
  - name: nats
    behavior: merge
    files: [cluster.conf]
  - name: postgres-ca
    files: [secrets/postgres-ca.pem] # YOURS

# `riverlog secrets` writes these. A Secret is named by its contents, so a new key rolls its pods.
secretGenerator:
  - {name: table, envs: [secrets/table.env]}
  - {name: wallet, envs: [secrets/wallet.env]}
  - {name: lobby, envs: [secrets/lobby.env]}
  - {name: tournament, envs: [secrets/tournament.env]}
  - {name: audit, envs: [secrets/audit.env]}
  - {name: gateway, envs: [secrets/gateway.env]}
  - {name: migrate, envs: [secrets/migrate.env]}
  - {name: nats, envs: [secrets/nats.env]}
  - name: table-tls
    files: [tls.crt=secrets/tls/table.crt, tls.key=secrets/tls/table.key, secrets/tls/ca.crt]
  - name: wallet-tls
    files: [tls.crt=secrets/tls/wallet.crt, tls.key=secrets/tls/wallet.key, secrets/tls/ca.crt]
  - name: lobby-tls
    files: [tls.crt=secrets/tls/lobby.crt, tls.key=secrets/tls/lobby.key, secrets/tls/ca.crt]
  - name: tournament-tls
    files:
      - tls.crt=secrets/tls/tournament.crt
      - tls.key=secrets/tls/tournament.key
      - secrets/tls/ca.crt
  - name: audit-tls
    files: [tls.crt=secrets/tls/audit.crt, tls.key=secrets/tls/audit.key, secrets/tls/ca.crt]
  - name: gateway-tls
    files: [tls.crt=secrets/tls/gateway.crt, tls.key=secrets/tls/gateway.key, secrets/tls/ca.crt]
  - name: nats-tls
    files: [tls.crt=secrets/tls/nats.crt, tls.key=secrets/tls/nats.key, secrets/tls/ca.crt]
  # For Traefik, which finds it by this very name.
  - name: pods-ca
    files: [secrets/tls/ca.crt]
    options: {disableNameSuffixHash: true}
