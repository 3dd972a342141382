"""The flags, in the groups that commands share. A flag's metavar also tells completion what to offer.

Help lists them in this order, so the most used come first. A help text of 54 characters fits one line.
"""

from argparse import ArgumentParser
from collections.abc import Callable

from kubectl_ocpcheck.cli.values import (
    parse_boolean,
    parse_comma_list,
    parse_duration,
    parse_https_url,
    parse_name,
    parse_positive,
)
from kubectl_ocpcheck.output.report.formats import FORMATS

RENDERING_COMMANDS = ("annotations", "owners", "all")


def add_general_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("general").add_argument
    add(
        "-v",
        "--v",
        "--loglevel",
        dest="verbosity",
        nargs="?",
        type=int,
        const="1",
        default=0,
        metavar="LEVEL",
        help="show info and waived findings too; from 4, retries; from 6, every request",
    )
    add("-h", "--help", action="help", help="show the command's help")


def add_source_flags(parser: ArgumentParser, with_fleet: bool = True) -> None:
    add = parser.add_argument_group("source (default: the cluster that oc would use)").add_argument
    add(
        "-f",
        "--filename",
        dest="paths",
        action="append",
        default=[],
        type=parse_name,
        metavar="PATH",
        help="a file, folder or archive, or - for stdin; repeatable",
    )
    add(
        "--exclude",
        dest="excluded",
        action="append",
        default=[],
        type=parse_name,
        metavar="PATTERN",
        help="with -f, skip paths such as 'test/*'; repeatable",
    )
    add("-R", "--recursive", action="store_true", help="accepted; folders are always read recursively")
    parser.set_defaults(excluded_from=None)
    if not with_fleet:
        return
    add(
        "--contexts",
        action="extend",
        default=[],
        type=parse_comma_list,
        metavar="GLOB",
        help="check every context that matches, in one report",
    )
    add(
        "--max-clusters",
        type=parse_positive,
        default=8,
        metavar="N",
        help="how many of --contexts to check at once (default: 8)",
    )


def add_render_flags(parser: ArgumentParser, command: str) -> None:
    if command not in RENDERING_COMMANDS:
        parser.set_defaults(render=None, kustomization=None)
        return
    add = parser.add_argument_group("rendering (nothing is fetched, and no plugin runs)").add_argument
    add(
        "--render",
        nargs="?",
        type=parse_boolean,
        const="true",
        metavar="BOOL",
        help="with -f, check what kustomize and helm build",
    )
    add(
        "-k",
        "--kustomize",
        dest="kustomization",
        type=parse_name,
        metavar="DIR",
        help="build this one kustomization, and check the result",
    )
    add(
        "--build-timeout",
        type=parse_duration,
        default="2m",
        metavar="DURATION",
        help="the limit for each build; 0 is none (default: 2m)",
    )


def add_selection_flags(parser: ArgumentParser, command: str) -> None:
    meaning = "start from these objects" if command == "diagnose" else "report only these objects"
    parser.add_argument("objects", nargs="*", default=[], metavar="KIND/NAME", help=meaning)
    add = parser.add_argument_group("selection").add_argument
    add(
        "-n",
        "--namespace",
        dest="namespaces",
        action="extend",
        default=[],
        type=parse_comma_list,
        metavar="NAMESPACE",
        help="report only this namespace; repeatable",
    )
    add("-A", "--all-namespaces", action="store_true", help="report every namespace (the default)")
    add("-l", "--selector", default="", metavar="SELECTOR", help="report only objects with these labels")
    add(
        "--kinds",
        action="extend",
        default=[],
        type=parse_comma_list,
        metavar="KINDS",
        help="report only these kinds, such as deploy,secrets",
    )
    add(
        "--rules",
        action="extend",
        default=[],
        type=parse_comma_list,
        metavar="RULES",
        help="run only these rules, by name or prefix",
    )
    add(
        "--skip-rules",
        action="extend",
        default=[],
        type=parse_comma_list,
        metavar="RULES",
        help="leave out these rules, by name or prefix",
    )
    if command in ("annotations", "all"):
        add(
            "--all-workloads",
            action="store_true",
            help="require pinning of every workload, not only the platform's",
        )
    add_contracts_flag(add, command)
    add(
        "--waivers",
        type=parse_name,
        metavar="FILE",
        help="do not fail on, or repair, the findings in this file",
    )
    add(
        "--write-waivers",
        type=parse_name,
        metavar="FILE",
        help="add today's findings to this file of waivers",
    )
    add(
        "--config",
        type=parse_name,
        metavar="FILE",
        help="settings (default: a repository's .ocpcheck.yaml)",
    )
    # A command that lacks one of these flags still has its value.
    parser.set_defaults(
        config_in_use=None,
        all_workloads=False,
        to=None,
        route=False,
        strict=False,
        credentials_requests=None,
        prometheus_url=None,
        no_alerts=False,
        graph_data=None,
    )


def add_update_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("update").add_argument
    add(
        "--to",
        type=parse_name,
        metavar="VERSION",
        help="the target, or `latest` (default: the next minor release)",
    )
    add("--route", action="store_true", help="check every minor step up to --to, not only the next")
    add(
        "--strict",
        action="store_true",
        help="exit 0 only if the update is ready, with no risk and no gate left unchecked",
    )
    add(
        "--credentials-requests",
        type=parse_name,
        metavar="PATH",
        help="in Manual mode, verify the target's CredentialsRequests, from `oc adm release extract`",
    )
    add(
        "--prometheus-url",
        type=parse_https_url,
        metavar="URL",
        help="send your token here for alerts and risks (default: the cluster's thanos-querier route)",
    )
    add("--no-alerts", action="store_true", help="do not ask monitoring; --strict accepts unread alerts")
    add(
        "--graph-data",
        type=parse_name,
        metavar="PATH",
        help="look for known risks in this folder or tarball of Red Hat's update graph data",
    )


def add_contracts_flag(add: Callable[..., object], command: str) -> None:
    meaning = "add the rules in this file of contracts; repeatable"
    if command in ("owners", "upgradeable", "diagnose"):
        meaning = "contracts whose rules --waivers names; repeatable"
    add("--contracts", action="append", default=[], type=parse_name, metavar="FILE", help=meaning)


def add_policy_flags(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--contracts",
        dest="contract_files",
        action="append",
        required=True,
        type=parse_name,
        metavar="FILE",
        help="a file of contracts; repeatable",
    )
    parser.add_argument(
        "--action",
        choices=("warn", "deny"),
        default="warn",
        help="what the server does with an object that breaks one (default: warn)",
    )


def add_output_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("output").add_argument
    add(
        "-o",
        "--output",
        choices=FORMATS,
        default="text",
        metavar="FORMAT",
        help=f"one of: {', '.join(FORMATS)}",
    )
    add(
        "--fail-on",
        choices=("error", "warning", "never"),
        metavar="SEVERITY",
        help="exit 1 on: error (the default), warning, or never",
    )
    add(
        "--baseline",
        type=parse_name,
        metavar="FILE",
        help="fail only on findings not in this report from -o json",
    )
    add("--no-headers", action="store_true", help="leave out the headers of tables")


def add_repair_flags(parser: ArgumentParser, command: str) -> None:
    if command == "diagnose":  # it repairs nothing
        switches = dict.fromkeys(("diff", "fix", "unsafe_fixes", "yes"), False)
        parser.set_defaults(**switches, save_plan=None, acks=[], dry_run="none", undo_file=None)
        return
    add = parser.add_argument_group("repair").add_argument
    add("--diff", action="store_true", help="print the repairs as a diff, and change nothing")
    if command == "apply":
        add("--unsafe-fixes", action="store_true", help="accepted; the plan has made that choice already")
    else:
        add("--fix", action="store_true", help="make the safe repairs, on a cluster or in plain files")
        add(
            "--unsafe-fixes",
            action="store_true",
            help="include risky repairs, such as those that restart pods",
        )
        add(
            "--save-plan",
            type=parse_name,
            metavar="FILE",
            help="write a plan for `apply`, and change nothing",
        )
    if command in ("upgradeable", "all"):
        add(
            "--ack",
            dest="acks",
            action="extend",
            type=parse_comma_list,
            metavar="GATE",
            help="state that a gate may open: `credentials` (with --to), or an admin gate's name",
        )
    add(
        "--dry-run",
        nargs="?",
        choices=("none", "client", "server"),
        const="client",
        default="none",
        metavar="MODE",
        help="client: only list the repairs; server: submit them without storing them",
    )
    add(
        "-y",
        "--yes",
        action="store_true",
        help="do not ask; without a terminal, needed for all but safe repairs",
    )
    add(
        "--undo-file",
        type=parse_name,
        metavar="FILE",
        help="where the undo plan goes (default: the state folder)",
    )
    parser.set_defaults(acks=[])


def add_plan_output_flag(parser: ArgumentParser) -> None:
    parser.add_argument_group("output").add_argument(
        "-o",
        "--output",
        choices=("text", "json", "markdown", "html"),
        default="text",
        metavar="FORMAT",
        help="json, markdown or html: also print the plan, with the result of each step; "
        "add --diff to only preview it",
    )


def add_watch_flags(parser: ArgumentParser, command: str) -> None:
    add = parser.add_argument_group("watch").add_argument
    meaning = "keep checking objects as they appear"
    if command == "diagnose":
        meaning = "print each change; exit 0 when the update is done, 1 if stuck or refused, 3 at --duration"
    add("-w", "--watch", action="store_true", help=meaning)
    add(
        "--duration",
        type=parse_duration,
        metavar="DURATION",
        help="end the watch after this long (default: no limit)",
    )


def add_tree_flags(parser: ArgumentParser) -> None:
    parser.add_argument("objects", nargs="+", metavar="KIND/NAME", help="the object, or KIND/NAMESPACE/NAME")
    add = parser.add_argument_group("tree").add_argument
    add(
        "-n",
        "--namespace",
        dest="namespaces",
        action="append",
        default=[],
        type=parse_name,
        metavar="NAMESPACE",
        help="the object's namespace (default: the context's; in files, any)",
    )
    add(
        "--cascade",
        choices=("background", "foreground", "orphan"),
        default="background",
        help="how it would be deleted, as in oc delete (default: background)",
    )
    add("-o", "--output", choices=("text", "json", "yaml", "html"), default="text", help="the format")
