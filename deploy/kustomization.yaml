apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: ocpcheck
labels:
  - pairs:
      app.kubernetes.io/name: ocpcheck
    includeTemplates: true
resources:
  - namespace.yaml
  - service-account.yaml
  - cluster-role.yaml
  - cluster-role-binding.yaml
  - cron-job.yaml
