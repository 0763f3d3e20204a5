# One NATS server with JetStream. The production overlay makes a cluster of it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - nats.yaml

configMapGenerator:
  - name: nats
    files: [nats.conf]
    # Empty, unless an overlay turns TLS on.
    literals: ["tls.conf="]
