# A patch for every pod that uses Postgres. These are libpq's variables, which a DSN can override.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      containers:
        - name: riverlog
          env:
            - {name: PGSSLMODE, value: verify-full}
            - {name: PGSSLROOTCERT, value: /etc/postgres-ca/postgres-ca.pem}
          volumeMounts:
            - {name: postgres-ca, mountPath: /etc/postgres-ca, readOnly: true}
      volumes:
        - name: postgres-ca
          configMap: {name: postgres-ca}
