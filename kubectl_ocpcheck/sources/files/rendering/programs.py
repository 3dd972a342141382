"""Run kustomize and Helm, with no plugin, no network and no cluster."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from kubectl_ocpcheck.model.errors import OcpcheckError
from kubectl_ocpcheck.model.objects.manifest_context import BuildTool
from kubectl_ocpcheck.model.objects.well_known import well_known
from kubectl_ocpcheck.model.progress import Progress
from kubectl_ocpcheck.sources.files.parsing.workers import count_cores
from kubectl_ocpcheck.sources.files.rendering.builds import Build
from kubectl_ocpcheck.sources.files.rendering.messages import find_obstacle, summarise_failure
from kubectl_ocpcheck.sources.files.rendering.outputs import Output, split_helm_output, split_kustomize_output

# In the order of preference.
_COMMANDS: dict[BuildTool, dict[str, str]] = {
    "kustomize": {"kustomize": "build", "oc": "kustomize", "kubectl": "kustomize"},
    "helm": {"helm": "template"},
}
# They are off by default, but a kuberc file can change the defaults of kubectl.
_NO_PLUGINS = ("--enable-alpha-plugins=false", "--enable-helm=false")
_CLOSED_PROXY = "http://127.0.0.1:0"
_MOST_BUILDS_AT_ONCE = 8
_AFTER_A_FAILURE = (
    "correct that, or if it needs other flags or values, build it yourself and pipe it to `-f -`"
)
_MONITORING_KINDS = ("PodMonitor", "PrometheusRule", "ServiceMonitor")


class Outcome(NamedTuple):
    """How a build ended. It succeeded unless it has an obstacle or an error."""

    build: Build
    outputs: Sequence[Output] = ()
    obstacle: str | None = None
    error: str | None = None

    @property
    def succeeded(self) -> bool:
        return not self.obstacle and not self.error


def run_builds(builds: list[Build], timeout: float, progress: Progress) -> list[Outcome]:
    """`timeout` is in seconds for each build, and 0 is no limit."""
    commands: dict[BuildTool, list[str]] = {}
    for build in builds:
        if not build.needs.obstacle and build.tool not in commands:
            commands[build.tool] = _find_command(build)
    progress.expect(len(builds))

    def run(build: Build) -> Outcome:
        if build.needs.obstacle:
            outcome = Outcome(build, obstacle=build.needs.obstacle)
        elif build.needs.unreadable:
            file = os.path.relpath(build.needs.unreadable)
            outcome = Outcome(
                build, error=f"it was not built, since {file} cannot be read as YAML; correct that"
            )
        else:
            outcome = _run_build(build, commands[build.tool], timeout)
        progress.advance()
        return outcome

    executor = ThreadPoolExecutor(min(count_cores(), _MOST_BUILDS_AT_ONCE))
    try:
        return list(executor.map(run, builds))
    finally:
        executor.shutdown(cancel_futures=True)


def _find_command(build: Build) -> list[str]:
    for program, subcommand in _COMMANDS[build.tool].items():
        if shutil.which(program):
            return [program, subcommand]
    missing = "helm is not" if build.tool == "helm" else "none of kustomize, oc and kubectl is"
    raise OcpcheckError(
        f"{build.shown} cannot be built, since {missing} on PATH; install {build.tool}, "
        "or check the files unrendered, with -f and --render=false"
    )


def _run_build(build: Build, command: list[str], timeout: float) -> Outcome:
    name = f"`{' '.join(command)}`"
    with tempfile.TemporaryDirectory(prefix="ocpcheck-") as folder:
        scratch = os.path.realpath(folder)
        arguments = _list_helm_arguments(build) if build.tool == "helm" else _wrap(build, scratch)
        try:
            process = subprocess.run(
                [*command, *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="surrogateescape",
                env=_build_environment(scratch),
                timeout=timeout or None,
                check=False,
            )
        except subprocess.TimeoutExpired:
            return Outcome(build, error=f"{name} did not end in {timeout:g}s; raise --build-timeout")
        except OSError as error:
            return Outcome(build, error=f"{name} cannot be run ({error.strerror}); install it again")
    if process.returncode == 0 and build.tool == "helm":
        return Outcome(build, list(split_helm_output(process.stdout, build)))
    if process.returncode == 0:
        return Outcome(build, list(split_kustomize_output(process.stdout, build, scratch)))
    if obstacle := find_obstacle(process.stderr):
        return Outcome(build, obstacle=obstacle)
    cause = summarise_failure(process.stderr, build) or f"exit code {process.returncode}"
    return Outcome(build, error=f"{name} failed: {cause}; {_AFTER_A_FAILURE}")


def _wrap(build: Build, scratch: str) -> list[str]:
    """kustomize names each object's source only if a kustomization asks, so one of ours lists the user's."""
    wrapper = {"resources": [os.path.relpath(build.folder, scratch)], "buildMetadata": ["originAnnotations"]}
    Path(scratch, "kustomization.yaml").write_bytes(os.fsencode(json.dumps(wrapper, ensure_ascii=False)))
    return [scratch, *_NO_PLUGINS]


def _list_helm_arguments(build: Build) -> list[str]:
    # Charts write Routes, SCCs and monitors only if `.Capabilities` shows that the cluster has them.
    types = [
        (each.api_version, each.kind.kind) for each in well_known() if ".openshift.io" in each.kind.group
    ]
    types += [("monitoring.coreos.com/v1", kind) for kind in _MONITORING_KINDS]
    versions = {name for version, kind in types for name in (version, f"{version}/{kind}")}
    # To validate the values, Helm would fetch every URL that their schema refers to.
    return [build.folder, "--skip-schema-validation", f"--api-versions={','.join(sorted(versions))}"]


def _build_environment(scratch: str) -> dict[str, str]:
    """`references` has looked for URLs. Should it have missed one, Git and HTTP reach no other machine."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("HELM_") and not name.upper().endswith("_PROXY")
    }
    return environment | {
        "GIT_ALLOW_PROTOCOL": "none",
        "HTTP_PROXY": _CLOSED_PROXY,
        "HTTPS_PROXY": _CLOSED_PROXY,
        "HELM_PLUGINS": scratch,
        "HELM_NAMESPACE": "default",
        "KUBECONFIG": os.devnull,
    }
