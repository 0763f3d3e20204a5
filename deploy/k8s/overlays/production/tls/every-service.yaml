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
            - {name: RIVERLOG_TLS_CERT_FILE, value: /etc/tls/tls.crt}
            - {name: RIVERLOG_TLS_KEY_FILE, value: /etc/tls/tls.key}
            - {name: RIVERLOG_TLS_CA_FILE, value: /etc/tls/ca.crt}
            # Table replicas are called by their pods' addresses, which no certificate has.
            - {name: RIVERLOG_TLS_REPLICA_NAME, value: table}
          volumeMounts:
            - {name: tls, mountPath: /etc/tls, readOnly: true}
