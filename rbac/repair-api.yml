# Tier 2, on top of diagnose.yml: repairs of API objects. Whoever may write a MachineConfig decides what nodes run.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: repair-api
  namespace: unstick-mco
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: unstick-mco-repair-api
rules:
  - apiGroups: [machineconfiguration.openshift.io]
    resources: [containerruntimeconfigs, kubeletconfigs]
    verbs: [create, patch, delete]
  - apiGroups: [machineconfiguration.openshift.io]
    resources: [machineconfigs]
    verbs: [create, patch, delete]
  - apiGroups: [machineconfiguration.openshift.io]
    resources: [machineconfigpools]
    verbs: [patch]
  - apiGroups: [config.openshift.io]
    resources: [images]
    verbs: [patch]
  - apiGroups: [config.openshift.io]
    resources: [imagedigestmirrorsets, imagetagmirrorsets]
    verbs: [create, patch, delete]
  - apiGroups: [operator.openshift.io]
    resources: [imagecontentsourcepolicies]
    verbs: [create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: unstick-mco-repair-api
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: unstick-mco-repair-api}
subjects:
  - {kind: ServiceAccount, namespace: unstick-mco, name: repair-api}
  - {kind: ServiceAccount, namespace: unstick-mco, name: repair-nodes}
  - {kind: ServiceAccount, namespace: unstick-mco, name: repair-workloads}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: unstick-mco-repair-api
  namespace: openshift-machine-config-operator
rules:
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs: [patch]
  # Deleting its pod restarts the controller.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, delete]
  # One run at a time.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update, delete]
  # The journal of old values.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, create, update, delete]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: unstick-mco-repair-api
  namespace: openshift-machine-config-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: unstick-mco-repair-api}
subjects:
  - {kind: ServiceAccount, namespace: unstick-mco, name: repair-api}
  - {kind: ServiceAccount, namespace: unstick-mco, name: repair-nodes}
  - {kind: ServiceAccount, namespace: unstick-mco, name: repair-workloads}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: unstick-mco-repair-api
  namespace: default
rules:
  # Events about objects that have no namespace are kept here.
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: unstick-mco-repair-api
  namespace: default
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: unstick-mco-repair-api}
subjects:
  - {kind: ServiceAccount, namespace: unstick-mco, name: repair-api}
  - {kind: ServiceAccount, namespace: unstick-mco, name: repair-nodes}
  - {kind: ServiceAccount, namespace: unstick-mco, name: repair-workloads}
