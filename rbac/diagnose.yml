# Tier 1: reads, and nothing else. MachineConfigs hold the pull secret, so guard this account's token too.
---
apiVersion: v1
kind: Namespace
metadata:
  name: unstick-mco
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: diagnose
  namespace: unstick-mco
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: unstick-mco-diagnose
rules:
  - apiGroups: [machineconfiguration.openshift.io]
    resources:
      - containerruntimeconfigs
      - controllerconfigs
      - kubeletconfigs
      - machineconfignodes
      - machineconfigpools
      - machineconfigs
      - machineosbuilds
      - machineosconfigs
      - osimagestreams
      - pinnedimagesets
    verbs: [get, list]
  - apiGroups: [config.openshift.io]
    resources:
      - apiservers
      - clusterimagepolicies
      - clusteroperators
      - clusterversions
      - criocredentialproviderconfigs
      - imagedigestmirrorsets
      - imagepolicies
      - images
      - imagetagmirrorsets
      - infrastructures
      - nodes
      - proxies
    verbs: [get, list]
  - apiGroups: [operator.openshift.io]
    resources: [etcds, imagecontentsourcepolicies, machineconfigurations]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list]
  # The gates that an upgrade waits at, and which of them are acknowledged.
  - {apiGroups: [""], resources: [configmaps], resourceNames: [admin-acks, admin-gates], verbs: [get]}
  # Pods and budgets of every namespace: any of them can block a drain.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  # Read one by one, and only for a pod that blocks a drain.
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list]
  # What can hold, delete or explain a node. Most clusters lack some of these APIs, which is harmless.
  - {apiGroups: [certificates.k8s.io], resources: [certificatesigningrequests], verbs: [list]}
  - {apiGroups: [compliance.openshift.io], resources: [complianceremediations, compliancesuites], verbs: [list]}
  - {apiGroups: [hypershift.openshift.io], resources: [nodepools], verbs: [list]}
  - {apiGroups: [kubevirt.io], resources: [virtualmachineinstances], verbs: [list]}
  - {apiGroups: [machine.openshift.io], resources: [machinehealthchecks, machines], verbs: [list]}
  - {apiGroups: [managedupgrade.appuio.io], resources: [upgradejobs], verbs: [list]}
  - {apiGroups: [nodemaintenance.medik8s.io], resources: [nodemaintenances], verbs: [list]}
  - {apiGroups: [performance.openshift.io], resources: [performanceprofiles], verbs: [list]}
  - {apiGroups: [tuned.openshift.io], resources: [tuneds], verbs: [list]}
  # A policy can hold a Secret. Without this line, findings do not name the ACM policy that keeps an object.
  - {apiGroups: [policy.open-cluster-management.io], resources: [configurationpolicies], verbs: [list]}
  # A webhook can refuse an eviction. The webhooks also tell ROSA and OSD, which are only diagnosed.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: unstick-mco-diagnose
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: unstick-mco-diagnose}
subjects:
  - {kind: ServiceAccount, namespace: unstick-mco, name: diagnose}
  - {kind: ServiceAccount, namespace: unstick-mco, name: repair-api}
  - {kind: ServiceAccount, namespace: unstick-mco, name: repair-nodes}
  - {kind: ServiceAccount, namespace: unstick-mco, name: repair-workloads}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: unstick-mco-diagnose
  namespace: openshift-machine-config-operator
rules:
  - apiGroups: [apps]
    resources: [daemonsets, deployments]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  # It tells a rollout that is at work from one that was killed.
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [unstick-mco], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: unstick-mco-diagnose
  namespace: openshift-machine-config-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: unstick-mco-diagnose}
subjects:
  - {kind: ServiceAccount, namespace: unstick-mco, name: diagnose}
  - {kind: ServiceAccount, namespace: unstick-mco, name: repair-api}
  - {kind: ServiceAccount, namespace: unstick-mco, name: repair-nodes}
  - {kind: ServiceAccount, namespace: unstick-mco, name: repair-workloads}
