"""Fresh reads of single objects, for the checks that come just before a patch."""

from contextlib import suppress

from kubectl_ocpcheck.kube.client import Client
from kubectl_ocpcheck.kube.errors import ApiError
from kubectl_ocpcheck.model.catalog import ApiType, Catalog
from kubectl_ocpcheck.model.errors import OcpcheckError
from kubectl_ocpcheck.model.fields import Document, text_at
from kubectl_ocpcheck.model.kinds import split_api_version
from kubectl_ocpcheck.model.plan import ClusterId
from kubectl_ocpcheck.model.resource import ObjectId

# The objects that tell one cluster from another, and the field that does it.
_IDENTIFIERS = (
    (ObjectId("config.openshift.io/v1", "ClusterVersion", None, "version"), ("spec", "clusterID")),
    (ObjectId("v1", "Namespace", None, "kube-system"), ("metadata", "uid")),
)


class Lookups:
    def __init__(self, client: Client, catalog: Catalog) -> None:
        self._client = client
        self.catalog = catalog

    def type_of(self, target: ObjectId) -> ApiType | None:
        """The type, in the object's own version if that is still served. None if it is gone."""
        kind, version = target.key.kind, split_api_version(target.api_version)[1]
        api_type = self.catalog.get(kind)
        if api_type and api_type.versions:
            return api_type._replace(versions=(version,)) if version in api_type.versions else api_type
        if self.catalog.serves(kind) is None:
            raise ApiError("unavailable", f"The API of {kind} does not answer. Try again when it does.")
        return None

    def get(self, target: ObjectId, whole: bool = False) -> Document | None:
        """None only if the object provably does not exist."""
        api_type = self.type_of(target)
        return self._client.get(api_type, target.namespace, target.name, whole=whole) if api_type else None

    def cluster_ids(self) -> list[str]:
        """Those that this user may read, the best first."""
        ids = []
        for target, path in _IDENTIFIERS:
            with suppress(ApiError):
                ids.append(text_at(self.get(target, whole=path[0] != "metadata"), *path))
        return list(filter(None, ids))

    def this_cluster(self) -> ClusterId:
        connection = self._client.connection
        return ClusterId(connection.name, next(iter(self.cluster_ids()), None), connection.server)

    def require_cluster(self, planned: ClusterId) -> None:
        ids, connection = self.cluster_ids(), self._client.connection
        if planned.id and ids:
            same = planned.id in ids
        else:
            # A plan from an export may name no cluster at all. The uid in each step still guards it.
            same = planned.server == connection.server or not (planned.id or planned.server)
        if not same:
            raise OcpcheckError(
                f"this plan was made for another cluster, {planned.name} "
                f"({planned.id or planned.server}), and {connection.name} is "
                f"{ids[0] if ids else connection.server + ', whose id cannot be read'}; choose the right "
                "one with --context"
            )
