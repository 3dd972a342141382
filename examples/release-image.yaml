# OCPBUGS-11450: in a hosted control plane, an operand does not inherit the release image.
apiVersion: hypershift.openshift.io/v1beta1
kind: HostedControlPlane
metadata:
  name: blue
  namespace: clusters-blue
  uid: 00000000-0000-4000-8000-000000000051
spec:
  releaseImage: ocp-release:4.13.4
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cluster-network-operator
  namespace: clusters-blue
  uid: 00000000-0000-4000-8000-000000000052
spec:
  selector:
    matchLabels:
      app: cluster-network-operator
  template:
    metadata:
      annotations:
        hypershift.openshift.io/release-image: ocp-release:4.13.4
      labels:
        app: cluster-network-operator
    spec:
      containers:
      - name: main
        image: cluster-network-operator:latest
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: multus-admission-controller
  namespace: clusters-blue
  uid: 00000000-0000-4000-8000-000000000053
spec:
  selector:
    matchLabels:
      app: multus-admission-controller
  template:
    metadata:
      labels:
        app: multus-admission-controller
    spec:
      containers:
      - name: main
        image: multus-admission-controller:latest
