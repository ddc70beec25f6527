---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata:
  name: 50-mount-storage
  labels:
    machineconfiguration.openshift.io/role: worker
spec:
  config:
    ignition:
      version: 3.2.0
    systemd:
      units:
        - name: crio.service
          dropins:
            - name: 20-storage.conf
              contents: |
                [Service]
                ExecStartPre=/usr/local/bin/mount-storage
