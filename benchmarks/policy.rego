# One rule for conftest: a platform Deployment whose pods are not marked for the reserved CPUs.
package main

objects := object.get(input, "items", [input])

warn contains deployment.metadata.name if {
	some deployment in objects
	deployment.kind == "Deployment"
	startswith(deployment.metadata.namespace, "openshift-")
	not deployment.spec.template.metadata.annotations["target.workload.openshift.io/management"]
}
