import pytest

from tests.support.inputs import write_tree
from tests.support.programs import program
from tests.support.running import ocpcheck


@pytest.fixture
def repository(tmp_path):
    folder = tmp_path / "repository"
    (folder / ".git").mkdir(parents=True)
    return folder


@pytest.fixture
def render(repository):
    """Check these files with the real kustomize and Helm."""
    program("kustomize")
    program("helm")

    def rendered(files, *flags, given=("-f", ".", "--render"), env=None):
        write_tree(repository, files)
        return ocpcheck("annotations", *given, "-o", "json", *flags, cwd=repository, env=env)

    return rendered
