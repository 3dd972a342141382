"""Carry out a Plan on a cluster, with a way back."""

from collections.abc import Iterator
from dataclasses import replace

from kubectl_ocpcheck.kube.client import Client
from kubectl_ocpcheck.model.catalog import Catalog
from kubectl_ocpcheck.model.plan import Plan, Step
from kubectl_ocpcheck.repair.patcher import Patcher
from kubectl_ocpcheck.repair.plan_file import save_plan


def rehearse(plan: Plan, client: Client, catalog: Catalog) -> Iterator[Step]:
    """Submit each step as a server dry run."""
    return map(Patcher(client, catalog, dry_run=True).carry_out, plan.steps)


def carry_out(plan: Plan, client: Client, catalog: Catalog, undo_file: str) -> Iterator[Step]:
    """Write the undo file now; the steps are made as the result is read."""
    # It covers every step, so that it also serves a run that is killed half way.
    save_plan(undo_file, plan.reversed())
    return _make_steps(plan, Patcher(client, catalog, dry_run=False), undo_file)


def _make_steps(plan: Plan, patcher: Patcher, undo_file: str) -> Iterator[Step]:
    touched = []
    for step in map(patcher.carry_out, plan.steps):
        # A failed step can have been stored all the same, if only its reply was lost.
        if step.repair.status in ("applied", "failed"):
            touched.append(step)
        yield step
    if len(touched) < len(plan.steps):
        # An undo must not take back a value that someone else had set.
        save_plan(undo_file, replace(plan, steps=tuple(touched)).reversed())
