from functools import partial

import pytest

from tests.support.running import ocpcheck


@pytest.fixture
def check(cluster):
    """Runs ocpcheck against the shared API server, as its admin."""
    return partial(ocpcheck, kubeconfig=cluster.kubeconfig)
