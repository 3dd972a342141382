"""Let a config file stand in for the flags that were not given."""

import os
from argparse import Namespace

from kubectl_ocpcheck.cli.flags import RENDERING_COMMANDS
from kubectl_ocpcheck.engine.contracts import with_contracts
from kubectl_ocpcheck.model.errors import OcpcheckError
from kubectl_ocpcheck.rules.registry import Registry
from kubectl_ocpcheck.stored.config import ConfigFile, load_config


def apply_config(path: str, arguments: Namespace, registry: Registry) -> Registry:
    """Fill in the arguments, and return the registry with the contracts that are in force."""
    file = load_config(path)
    config = file.config
    arguments.config_in_use = path
    registry = with_contracts(registry, arguments.contracts or list(map(file.resolve, config.contracts)))
    if not arguments.rules:
        arguments.rules = _check_rules(file, "rules", config.rules, registry)
    if not arguments.skip_rules:
        arguments.skip_rules = _check_rules(file, "skipRules", config.skip_rules, registry)
    if arguments.paths and not arguments.excluded:
        arguments.excluded = config.exclude
        arguments.excluded_from = file.folder or "."
    if (
        config.waivers
        and not arguments.waivers
        and not _is_to_be_written(file.resolve(config.waivers), arguments)
    ):
        arguments.waivers = file.resolve(config.waivers)
    if config.graph_data and not arguments.graph_data and arguments.command in ("upgradeable", "all"):
        arguments.graph_data = file.resolve(config.graph_data)
    if arguments.render is None and arguments.paths and arguments.command in RENDERING_COMMANDS:
        arguments.render = config.render
    arguments.fail_on = arguments.fail_on or config.fail_on
    arguments.all_workloads = arguments.all_workloads or config.all_workloads
    return registry


def _is_to_be_written(waivers: str, arguments: Namespace) -> bool:
    """Whether this run of --write-waivers creates the file."""
    target = arguments.write_waivers
    return (
        bool(target) and not os.path.exists(waivers) and os.path.realpath(target) == os.path.realpath(waivers)
    )


def _check_rules(file: ConfigFile, key: str, prefixes: list[str], registry: Registry) -> list[str]:
    for position, prefix in enumerate(prefixes):
        try:
            registry.rules_named(prefix)
        except OcpcheckError as error:
            raise OcpcheckError(f"{file.locate(key, position)}: {error}") from None
    return prefixes
