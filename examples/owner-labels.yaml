# BZ 1723672: an OperatorSource made these, but they carry the labels of a CatalogSourceConfig.
apiVersion: v1
kind: Namespace
metadata:
  name: openshift-marketplace
  uid: 00000000-0000-4000-8000-000000000030
---
apiVersion: operators.coreos.com/v1
kind: OperatorSource
metadata:
  name: acme
  namespace: openshift-marketplace
  uid: 00000000-0000-4000-8000-000000000031
---
apiVersion: operators.coreos.com/v1alpha1
kind: CatalogSource
metadata:
  name: acme
  namespace: openshift-marketplace
  uid: 00000000-0000-4000-8000-000000000032
  labels:
    csc-owner-name: acme
    csc-owner-namespace: openshift-marketplace
---
apiVersion: v1
kind: Service
metadata:
  name: acme
  namespace: openshift-marketplace
  uid: 00000000-0000-4000-8000-000000000033
  labels:
    csc-owner-name: acme
    csc-owner-namespace: openshift-marketplace
spec:
  selector:
    marketplace.catalogSourceConfig: acme
  ports:
  - port: 50051
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: acme
  namespace: openshift-marketplace
  uid: 00000000-0000-4000-8000-000000000034
  labels:
    csc-owner-name: acme
    csc-owner-namespace: openshift-marketplace
spec:
  selector:
    matchLabels:
      marketplace.catalogSourceConfig: acme
  template:
    metadata:
      labels:
        marketplace.catalogSourceConfig: acme
    spec:
      containers:
      - name: main
        image: acme:latest
