"""version: the version of ocpcheck. It needs no cluster."""

import json
from argparse import Namespace

from kubectl_ocpcheck import __version__
from kubectl_ocpcheck.cli.console import emit
from kubectl_ocpcheck.cli.exit_codes import CLEAN


def run(arguments: Namespace) -> int:
    forms = {
        "text": f"ocpcheck {__version__}",
        "json": json.dumps({"version": __version__}),
        "yaml": f"version: {json.dumps(__version__)}",
    }
    emit(forms[arguments.output] + "\n")
    return CLEAN
