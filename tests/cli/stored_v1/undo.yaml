# For `oc ocpcheck apply`. A field without `from` is added; one without `to` is removed.
apiVersion: ocpcheck/v1
kind: Undo
cluster:
  name: examples
  id: 0c9c4ec0-0000-4000-8000-00000000de30
  server: null
steps:
- rule: workload-target-missing
  object:
    apiVersion: apps/v1
    kind: Deployment
    namespace: openshift-platform-operators
    name: rukpak-core
    uid: 00000000-0000-4000-8000-000000000042
  safety: unsafe
  risk: restarts pods
  warning: null
  changes:
  - field: /spec/template/metadata/annotations/target.workload.openshift.io~1management
    from: '{"effect": "PreferredDuringScheduling"}'
  unchanged: {}
  preconditions: []
- rule: owner-label-wrong-kind
  object:
    apiVersion: operators.coreos.com/v1alpha1
    kind: CatalogSource
    namespace: openshift-marketplace
    name: acme
    uid: 00000000-0000-4000-8000-000000000032
  safety: unsafe
  risk: changes what the operator deletes
  warning: null
  changes:
  - field: /metadata/labels/csc-owner-name
    to: acme
  - field: /metadata/labels/csc-owner-namespace
    to: openshift-marketplace
  - field: /metadata/labels/opsrc-owner-name
    from: acme
  - field: /metadata/labels/opsrc-owner-namespace
    from: openshift-marketplace
  unchanged: {}
  preconditions: []
- rule: owner-label-wrong-kind
  object:
    apiVersion: apps/v1
    kind: Deployment
    namespace: openshift-marketplace
    name: acme
    uid: 00000000-0000-4000-8000-000000000034
  safety: unsafe
  risk: changes what the operator deletes
  warning: null
  changes:
  - field: /metadata/labels/csc-owner-name
    to: acme
  - field: /metadata/labels/csc-owner-namespace
    to: openshift-marketplace
  - field: /metadata/labels/opsrc-owner-name
    from: acme
  - field: /metadata/labels/opsrc-owner-namespace
    from: openshift-marketplace
  unchanged: {}
  preconditions: []
- rule: owner-label-wrong-kind
  object:
    apiVersion: v1
    kind: Service
    namespace: openshift-marketplace
    name: acme
    uid: 00000000-0000-4000-8000-000000000033
  safety: unsafe
  risk: changes what the operator deletes
  warning: null
  changes:
  - field: /metadata/labels/csc-owner-name
    to: acme
  - field: /metadata/labels/csc-owner-namespace
    to: openshift-marketplace
  - field: /metadata/labels/opsrc-owner-name
    from: acme
  - field: /metadata/labels/opsrc-owner-namespace
    from: openshift-marketplace
  unchanged: {}
  preconditions: []
- rule: release-image-missing
  object:
    apiVersion: apps/v1
    kind: Deployment
    namespace: clusters-blue
    name: multus-admission-controller
    uid: 00000000-0000-4000-8000-000000000053
  safety: unsafe
  risk: restarts pods
  warning: null
  changes:
  - field: /spec/template/metadata/annotations/hypershift.openshift.io~1release-image
    from: ocp-release:4.13.4
  unchanged: {}
  preconditions: []
- rule: owner-ref-kind-mismatch
  object:
    apiVersion: machineconfiguration.openshift.io/v1
    kind: MachineConfig
    namespace: null
    name: 99-worker-generated-kubelet
    uid: 00000000-0000-4000-8000-000000000022
  safety: safe
  risk: null
  warning: null
  changes:
  - field: /metadata/ownerReferences/0/kind
    from: KubeletConfig
    to: ContainerRuntimeConfig
  unchanged:
    /metadata/ownerReferences/0/apiVersion: machineconfiguration.openshift.io/v1
    /metadata/ownerReferences/0/name: more-pods
    /metadata/ownerReferences/0/uid: 00000000-0000-4000-8000-000000000021
  preconditions: []
- rule: workload-namespace-missing
  object:
    apiVersion: v1
    kind: Namespace
    namespace: null
    name: openshift-platform-operators
    uid: 00000000-0000-4000-8000-000000000041
  safety: safe
  risk: null
  warning: null
  changes:
  - field: /metadata/annotations/workload.openshift.io~1allowed
    from: management
  unchanged: {}
  preconditions: []
