# The six services and the migration. An overlay adds Postgres, NATS and the Secrets.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - namespace.yaml
  - migrate.yaml
  - table.yaml
  - wallet.yaml
  - lobby.yaml
  - tournament.yaml
  - audit.yaml
  - gateway.yaml
  - network.yaml

patches:
  - path: every-pod.yaml
    target: {kind: Deployment}
  - path: every-pod.yaml
    target: {kind: Job}
  - path: every-service.yaml
    target: {kind: Deployment}

# The services that are called are headless: a caller gets every replica's address, and takes turns.
configMapGenerator:
  - name: table
    literals:
      - RIVERLOG_WALLET_ADDRESS=wallet:9000
  - name: wallet
    literals:
      - RIVERLOG_PLAY_MONEY=false
  - name: lobby
    literals:
      - RIVERLOG_TABLE_ADDRESS=table:9000
      - RIVERLOG_WALLET_ADDRESS=wallet:9000
      - RIVERLOG_TOURNAMENT_ADDRESS=tournament:9000
  - name: tournament
    literals:
      - RIVERLOG_TABLE_ADDRESS=table:9000
      - RIVERLOG_WALLET_ADDRESS=wallet:9000
      - RIVERLOG_LOBBY_ADDRESS=lobby:9000
  - name: audit
    literals:
      - RIVERLOG_LOBBY_ADDRESS=lobby:9000
  - name: gateway
    literals:
      - RIVERLOG_HTTP_ADDRESS=0.0.0.0:8080
      - RIVERLOG_TABLE_ADDRESS=table:9000
      - RIVERLOG_WALLET_ADDRESS=wallet:9000
      - RIVERLOG_LOBBY_ADDRESS=lobby:9000
      - RIVERLOG_TOURNAMENT_ADDRESS=tournament:9000
      - RIVERLOG_AUDIT_ADDRESS=audit:9000
