# For an overlay whose secrets name an archive in S3: see docs/archive.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - network.yaml

configMapGenerator:
  - name: audit
    behavior: merge
    literals:
      - RIVERLOG_ARCHIVE_AFTER_S=604800
