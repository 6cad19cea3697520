"""Traces the original model, and on the way compares the nodes that the first edits will probably replace.

A new opset replaces nodes all over a model. Their inputs are too large to keep, so comparing them afterwards
would take each trace a second time.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from dmlcheck.commands.check.assemble import StageResults
from dmlcheck.commands.fix.early_runs import EarlyRuns
from dmlcheck.commands.fix.verify_nodes import NodeVerifier
from dmlcheck.runtime.runner import Runner
from dmlcheck.trace.inputs import Inputs
from dmlcheck.trace.search import Run
from dmlcheck.trace.stage import Progress, trace
from dmlcheck.trace.tracer import Step
from dmlcheck.transforms.plan import Planner


class FirstTrace(NamedTuple):
    """The original after the trace stage, and the comparisons that were made in each of its runs."""

    results: StageResults
    compared: dict[Run, NodeVerifier]


def first_trace(
    static: StageResults, cpu: Runner, early: EarlyRuns, loadable: int, progress: Progress
) -> FirstTrace:
    planner = Planner(static.corrected, static.findings, [], loadable, static.other_corrected)
    planned, seed = planner.next_edits(()), static.options.seed
    edits = [edit for edit in planned if edit.opsets]
    if planned:  # A model without edits is compared with nothing.
        early.start()
    analyses = [static.analysis, *(other for other, _ in static.others)]
    attempts: list[tuple[Inputs, NodeVerifier]] = []

    def watch(inputs: Inputs) -> Callable[[Step], None]:
        verifier = NodeVerifier(static.analysis, edits, cpu, seed)
        attempts.append((inputs, verifier))
        return verifier.observe

    traced = trace(analyses, cpu, seed, progress, True, watch=watch, found=early.add)
    early.end()
    if any(each.fault for _, verifier in attempts for each in verifier.comparisons.values()):
        # A replacement that fails may have ended the worker, and the trace with it.
        return FirstTrace(replace(static, trace=trace(analyses, cpu, seed, progress, True)), {})
    compared = {run: verifier for run in traced.runs for inputs, verifier in attempts if inputs is run.inputs}
    return FirstTrace(replace(static, trace=traced), compared)
