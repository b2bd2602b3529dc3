# The collector on every node. docs/kubernetes.md describes it.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: inquest-collect
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: inquest-collect}
  template:
    metadata:
      labels: {app.kubernetes.io/name: inquest-collect}
    spec:
      automountServiceAccountToken: false
      nodeSelector: {kubernetes.io/os: linux}
      tolerations:
        - operator: Exists
      initContainers:
        # The kernel starts its handler outside every container, so the program is copied to the node.
        # This sets the node's kernel.core_pattern.
        - name: install
          image: localhost/inquest:0.1.0
          command: [/bin/sh, -ec]
          args:
            - |
              cp -a --remove-destination /opt/inquest/. /node/opt/inquest/
              settings=/opt/inquest/collect.conf
              {
                echo "spool = /var/spool/inquest"
                echo "label = host=$NODE_NAME"
              } > /node$settings
              echo "|/opt/inquest/bin/inquest collect --config $settings --pid %P --time %t --dump-mode %d" \
                > /proc/sys/kernel/core_pattern
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          securityContext: {privileged: true, runAsUser: 0, runAsGroup: 0}
          volumeMounts:
            - {name: program, mountPath: /node/opt/inquest}
      containers:
        # It sends what the handler has spooled, and reports the node.
        - name: collect
          image: localhost/inquest:0.1.0
          args:
            - collect
            - --daemon
            - --spool=/var/spool/inquest
            - --server=http://inquest:8470
            - --token-file=/etc/inquest/upload
            - --label=host=$(NODE_NAME)
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 256Mi}
          securityContext:
            runAsUser: 0
            runAsGroup: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: spool, mountPath: /var/spool/inquest}
            - {name: system, mountPath: /etc/os-release, readOnly: true}
            - {name: tokens, mountPath: /etc/inquest, readOnly: true}
      volumes:
        - name: program
          hostPath: {path: /opt/inquest, type: DirectoryOrCreate}
        - name: spool
          hostPath: {path: /var/spool/inquest, type: DirectoryOrCreate}
        - name: system
          hostPath: {path: /etc/os-release, type: File}
        - name: tokens
          secret:
            secretName: inquest-tokens
            items: [{key: upload, path: upload}]
