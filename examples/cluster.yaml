# A made-up cluster, small enough to read. Each of the other files holds one upstream bug.
apiVersion: config.openshift.io/v1
kind: ClusterVersion
metadata:
  name: version
  uid: 00000000-0000-4000-8000-000000000001
spec:
  clusterID: 0c9c4ec0-0000-4000-8000-00000000de30
status:
  desired:
    version: 4.8.11
  history:
  - state: Completed
    version: 4.8.11
  conditions:
  - type: Failing
    status: "False"
  - type: Progressing
    status: "False"
---
apiVersion: config.openshift.io/v1
kind: Infrastructure
metadata:
  name: cluster
  uid: 00000000-0000-4000-8000-000000000002
status:
  controlPlaneTopology: HighlyAvailable
  platformStatus:
    type: Azure
