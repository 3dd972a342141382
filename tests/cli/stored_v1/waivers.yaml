apiVersion: ocpcheck/v1
kind: Waivers
waivers:
- rule: workload-*
  object: deployment/openshift-etcd/*
  reason: Fixed upstream
  expires: 2027-06-30
- rule: owner-ref-kind-mismatch
  object: machineconfig/99-worker-generated-kubelet
  reason: Known
