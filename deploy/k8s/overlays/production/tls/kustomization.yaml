# TLS between pods: from the ingress to the gateways, between services, to NATS and between its
# nodes. The overlay makes the Secrets. Probes and metrics stay on plain HTTP.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - transport.yaml

patches:
  - path: every-service.yaml
    target: {kind: Deployment}
  - path: volumes.yaml
  - target: {kind: Service, name: gateway|gateway-grpc}
    patch: |
      - {op: add, path: /spec/ports/0/appProtocol, value: https}
      - op: add
        path: /metadata/annotations
        value:
          traefik.ingress.kubernetes.io/service.serversscheme: https
          # The namespace, a dash, and the name in transport.yaml.
          traefik.ingress.kubernetes.io/service.serverstransport: riverlog-gateway@kubernetescrd

configMapGenerator:
  - name: nats
    behavior: merge
    files: [tls.conf=nats-tls.conf]
