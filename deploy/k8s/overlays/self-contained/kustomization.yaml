# A card room for play money that needs nothing outside the cluster. It has one Postgres, which
# nothing backs up, and no ingress.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: riverlog

resources:
  - ../../base
  - ../../nats
  - postgres.yaml

images:
  - {name: riverlog, newTag: dev}

configMapGenerator:
  - name: wallet
    behavior: merge
    literals:
      - RIVERLOG_PLAY_MONEY=true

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
  - {name: postgres, envs: [secrets/postgres.env]}
