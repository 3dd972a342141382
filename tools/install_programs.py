"""Install programs for the tests, benchmarks and bundle from conda-forge, with no conda on the machine."""

import argparse
import asyncio
import os
import sys
from pathlib import Path

import rattler
from rattler.exceptions import SolverError

GROUPS = {
    "test": [
        "etcd",
        "kubernetes-server 1.34.*",
        "kubernetes-client 1.34.*",
        "openshift-cli",
        "prometheus",
        "kustomize",
        "kubernetes-helm",
        "zsh",
        "fish",
    ],
    # google-re2 needs a C++ library, and the build machine's own would tie the bundle to a newer glibc.
    "bundle": ["python 3.13.*", "pip", "libstdcxx"],
    "bench": ["conftest"],
}
# oc's own bash script needs this, and conda-forge builds it for one platform only.
if str(rattler.Platform.current()) == "linux-64":
    GROUPS["test"].append("bash-completion")


# Installing writes the prefix into OpenSSL, which looks there for settings and authorities. The bundle
# must not look in its build folder, which anyone might create on a user's machine. Given a folder that only
# root could create, OpenSSL finds nothing, and truststore goes on to the system's authorities.
WRITTEN_PREFIXES = {"bundle": "/nonexistent"}


async def install(group: str, prefix: Path) -> None:
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], GROUPS[group], virtual_packages=machine)
    await rattler.install(
        records,
        target_prefix=prefix.resolve(),
        alternative_target_prefix=WRITTEN_PREFIXES.get(group),
        show_progress=False,
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("group", choices=GROUPS)
    parser.add_argument("prefix", type=Path)
    args = parser.parse_args()
    try:
        asyncio.run(install(args.group, args.prefix))
    except SolverError as error:
        print(f"conda-forge lacks a program for this platform: {error}", file=sys.stderr)
        if os.environ.get("CI") or args.group == "bundle":
            return 1
        print("Tests that need these programs will be skipped.", file=sys.stderr)
        return 0
    (args.prefix / ".installed").touch()
    return 0


if __name__ == "__main__":
    # Skip the interpreter's teardown, in which rattler's threads now and then crash it.
    os._exit(main())
