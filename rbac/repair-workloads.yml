# Tier 4, optional, on top of the other three: frees blocked drains. It can change any Deployment and delete any pod.
# To limit it to some namespaces, replace the ClusterRoleBinding with a RoleBinding in each.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: repair-workloads
  namespace: unstick-mco
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: unstick-mco-repair-workloads
rules:
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [patch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, delete]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: unstick-mco-repair-workloads
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: unstick-mco-repair-workloads}
subjects:
  - {kind: ServiceAccount, namespace: unstick-mco, name: repair-workloads}
