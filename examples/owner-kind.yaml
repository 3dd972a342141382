# BZ 1743160: the reference has the KubeletConfig's name and uid, but another kind.
apiVersion: machineconfiguration.openshift.io/v1
kind: KubeletConfig
metadata:
  name: more-pods
  uid: 00000000-0000-4000-8000-000000000021
spec:
  kubeletConfig:
    maxPods: 400
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata:
  name: 99-worker-generated-kubelet
  uid: 00000000-0000-4000-8000-000000000022
  ownerReferences:
  - apiVersion: machineconfiguration.openshift.io/v1
    kind: ContainerRuntimeConfig
    name: more-pods
    uid: 00000000-0000-4000-8000-000000000021
    controller: true
    blockOwnerDeletion: true
