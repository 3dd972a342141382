"""The cloud credentials rules, as `explain` and the reference describe them."""

from kubectl_ocpcheck.model.finding import Bug, Rule
from kubectl_ocpcheck.rules.upgradeable.gate import MINOR_ONLY
from kubectl_ocpcheck.rules.upgradeable.upgradeable_to import UPGRADEABLE_TO

BUG = Bug("BZ 1976674", "4.10")

ANNOTATION_MISSING = Rule(
    "upgrade-credentials-annotation-missing",
    "error",
    "The cloud credentials are not declared ready for the next minor release",
    "In Manual mode nothing creates the credentials that the next release needs. Updating without "
    "them leaves operators unable to reach the cloud, half way through the update.",
    "Extract the new release's CredentialsRequests and update the credentials. Then run `oc ocpcheck "
    f"upgradeable --to VERSION --ack credentials`, which sets `{UPGRADEABLE_TO}`.",
    MINOR_ONLY,
    "none; `--ack credentials` records your own statement",
    BUG,
    tabular=False,
)
MISREPORTED = Rule(
    "upgrade-credentials-misreported",
    "error",
    "The credentials gate is closed, but its operator does not say so",
    "The cluster version operator takes the operator at its word, so nothing stops an update that the "
    "credentials are not ready for.",
    "Do not rely on the reported status. Open the gate before you update.",
    MINOR_ONLY,
    bug=BUG,
    tabular=False,
)
ROOT_SECRET_MISSING = Rule(
    "upgrade-credentials-root-secret-missing",
    "error",
    "The root cloud credential is gone",
    "Outside Manual mode the operator needs it to provide the credentials of the next release. "
    "This is checked on a live cluster only.",
    "Restore the Secret in kube-system for the time of the update.",
    MINOR_ONLY,
    tabular=False,
)
