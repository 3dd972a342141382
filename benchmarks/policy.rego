# One rule for conftest: a platform workload whose pods are not marked for the reserved CPUs.
package main

objects := object.get(input, "items", [input])

warn contains workload.metadata.name if {
	some workload in objects
	workload.kind in {"CronJob", "DaemonSet", "Deployment", "StatefulSet"}
	startswith(workload.metadata.namespace, "openshift-")
	template := object.get(workload.spec, ["jobTemplate", "spec"], workload.spec).template
	not template.metadata.annotations["target.workload.openshift.io/management"]
}
