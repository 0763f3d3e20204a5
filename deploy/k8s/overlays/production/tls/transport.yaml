# How Traefik checks a gateway, which it calls by its pod's address.
apiVersion: traefik.io/v1alpha1
kind: ServersTransport
metadata:
  name: gateway
spec:
  serverName: gateway
  rootCAsSecrets: [pods-ca]
