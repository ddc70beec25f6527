# Tier 3, on top of the other two: repairs of nodes. Exec in a daemon's pod is root on its node.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: repair-nodes
  namespace: unstick-mco
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: unstick-mco-repair-nodes
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [patch]
  # What a rollout may be given to apply, beside the kinds of repair-api.yml.
  - apiGroups: [config.openshift.io]
    resources: [clusterimagepolicies, imagepolicies]
    verbs: [create, patch, delete]
  - {apiGroups: [operator.openshift.io], resources: [machineconfigurations], verbs: [patch]}
  # A DaemonSet that is deleted during a rollout need not have its pod back.
  - {apiGroups: [apps], resources: [daemonsets], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: unstick-mco-repair-nodes
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: unstick-mco-repair-nodes}
subjects:
  - {kind: ServiceAccount, namespace: unstick-mco, name: repair-nodes}
  - {kind: ServiceAccount, namespace: unstick-mco, name: repair-workloads}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: unstick-mco-repair-nodes
  namespace: openshift-machine-config-operator
rules:
  # Exec over a WebSocket needs both verbs.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [get, create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: unstick-mco-repair-nodes
  namespace: openshift-machine-config-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: unstick-mco-repair-nodes}
subjects:
  - {kind: ServiceAccount, namespace: unstick-mco, name: repair-nodes}
  - {kind: ServiceAccount, namespace: unstick-mco, name: repair-workloads}
