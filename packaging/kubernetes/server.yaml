# The server, with its store on a volume. docs/kubernetes.md describes it.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: inquest-store
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 20Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: inquest
spec:
  # SQLite's file must not be shared between nodes.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: inquest}
  template:
    metadata:
      labels: {app.kubernetes.io/name: inquest}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: serve
          image: localhost/inquest:0.1.0
          args:
            - serve
            - --listen=0.0.0.0:8470
            - --jobs=2
            - --upload-token-file=/etc/inquest/upload
            - --read-token-file=/etc/inquest/read
          env:
            - {name: INQUEST_DB, value: /data/fleet.db}
            - {name: INQUEST_SYMBOL_STORE, value: /data/symbols}
            - {name: INQUEST_CACHE, value: /tmp/cache}
          ports:
            - {name: http, containerPort: 8470}
          # Not /healthz, which fails on a full disk, when the page is still needed.
          readinessProbe:
            tcpSocket: {port: http}
          resources:
            requests: {cpu: 250m, memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: store, mountPath: /data}
            - {name: temporary, mountPath: /tmp}
            - {name: tokens, mountPath: /etc/inquest, readOnly: true}
      volumes:
        - name: store
          persistentVolumeClaim: {claimName: inquest-store}
        - name: temporary
          emptyDir: {}
        - name: tokens
          secret: {secretName: inquest-tokens}
---
apiVersion: v1
kind: Service
metadata:
  name: inquest
spec:
  selector: {app.kubernetes.io/name: inquest}
  ports:
    - {name: http, port: 8470, targetPort: http}
