apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ocpcheck-reader
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: ocpcheck-reader
subjects:
  - kind: ServiceAccount
    name: ocpcheck
    namespace: ocpcheck
