"""Run the installed ocpcheck as a user would."""

import json
import os
import subprocess
from dataclasses import dataclass

from tests.support.programs import SEARCH_PATH, program


@dataclass
class Run:
    status: int
    stdout: str
    stderr: str

    @property
    def report(self):
        return json.loads(self.stdout)

    @property
    def findings(self):
        """Errors and warnings as sorted `rule Kind/namespace/name` lines."""
        return sorted(label(found) for found in self.report["findings"] if found["severity"] != "info")


def label(finding):
    target = finding["object"]
    return f"{finding['rule']} " + "/".join(
        filter(None, (target["kind"], target["namespace"], target["name"]))
    )


def environment(kubeconfig=None, **extra):
    return {**os.environ, "PATH": SEARCH_PATH, "KUBECONFIG": str(kubeconfig or os.devnull), **extra}


def run(*command, kubeconfig=None, stdin=b"", cwd=None, env=None):
    done = subprocess.run(
        [program(str(command[0])), *map(str, command[1:])],
        input=stdin.encode() if isinstance(stdin, str) else stdin,
        capture_output=True,
        cwd=cwd,
        env=environment(kubeconfig, **(env or {})),
        timeout=600,
    )
    result = Run(done.returncode, done.stdout.decode(), done.stderr.decode())
    assert "Traceback" not in result.stderr and "internal error" not in result.stderr, result.stderr
    return result


def ocpcheck(*arguments, **options):
    return run("ocpcheck", *arguments, **options)
