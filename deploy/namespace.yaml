apiVersion: v1
kind: Namespace
metadata:
  name: ocpcheck
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
    pod-security.kubernetes.io/audit: restricted
