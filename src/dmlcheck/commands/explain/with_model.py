"""Holds a log's failure against the model. A named node is only a suspect: it may just be where it showed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from dmlcheck.commands.check.checker import Checker
from dmlcheck.commands.explain import remedies as do
from dmlcheck.commands.explain.advice import SHAPE_CODES
from dmlcheck.commands.explain.logged_error import LoggedError
from dmlcheck.commands.explain.node_names import find_nodes
from dmlcheck.commands.explain.remedies import Advice
from dmlcheck.errors import UnreadableModel
from dmlcheck.model.graph import Node
from dmlcheck.model.load import load
from dmlcheck.options import Options
from dmlcheck.report import wording
from dmlcheck.report.prose import field, paragraph
from dmlcheck.results import Finding
from dmlcheck.text import clip

MOST_NODES = 5
FATAL = ("throws", "crash", "hang", "no-kernel")
CALLER = (
    "It writes the output {output}, whose size is not fixed. If the caller bound that output with another "
    "size, this node fails through no fault of its own."
)
INTRODUCTIONS = {
    "name": "In {path}:",
    "renaming": "The runtime renamed it. In {path} it comes from:",
    "operator": "The log does not give a whole name. In {path} it can be:",
}


class CheckedModel:
    def __init__(self, path: str, target: str) -> None:
        try:
            self.model = load(path)
            # Never on the device: the error that is being explained may be one that resets the GPU.
            with Checker() as checker:
                report = checker.check(path, Options(provider="none", target=target))
        except UnreadableModel as error:
            raise UnreadableModel(f"{path}: {error}") from None
        # The reason would name a flag that the user did not pass.
        self.report = replace(report, stage_reasons={**report.stage_reasons, "device": ""})
        # Findings about speed or wrong numbers cannot explain an error.
        self.fatal = [finding for finding in report.findings if finding.effect in FATAL]

    def findings(self, preface: str = "") -> list[str]:
        """The whole model's, for a failure that no node of it can be tied to."""
        report = self.report
        verdict = f"{preface} {report.path} {wording.verdict(report)}".strip()
        opset = f"opset {self.model.opsets.get('', 'none')} and IR version {self.model.proto.ir_version}"
        basis = f"It has {opset}. Predicted for onnxruntime {report.ort} ({report.target})."
        blocks = [paragraph(f"{verdict} {basis} {wording.stages(report)}"), *map(_finding, self.fatal)]
        if others := [f.rule for f in report.findings if f not in self.fatal]:
            listed = ", ".join(dict.fromkeys(others))
            blocks.append(
                paragraph(f"Findings that raise no error, and so do not explain this one: {listed}.")
            )
        return blocks

    def weigh(self, failure: LoggedError, advice: Advice) -> tuple[list[str], Advice]:
        """What the model shows about the named node, and the advice in that light."""
        nodes, by = find_nodes(failure.nodes, self.model.nodes)
        if not nodes:
            return self.findings(self._why_absent(failure)), advice
        shown = [line for node in nodes[:MOST_NODES] for line in self._describe(node)]
        if len(nodes) > MOST_NODES:
            shown.append(f"  and {len(nodes) - MOST_NODES} more")
        evidence = ["\n".join([paragraph(INTRODUCTIONS[by].format(path=self.report.path)), *shown])]
        paths = {node.path for node in nodes}
        own = [finding for finding in self.report.findings if any(n.path in paths for n in finding.nodes)]
        evidence += map(_finding, own)
        steps = advice.steps
        if fatal := [finding for finding in own if finding in self.fatal]:
            first = f"Deal with {fatal[0].rule}; `dmlcheck explain {fatal[0].rule}` says more."
            steps = (first, *(step for step in steps if step != do.CHECK_MODEL))
        else:
            evidence.append(paragraph(self._no_cause(own)))
            if _may_be_a_size_dispute(failure) and (outputs := _free_outputs(nodes)):
                evidence.append(paragraph(CALLER.format(output=outputs[0])))
                steps = (do.UNBIND_OUTPUTS, *steps)
        return evidence, advice._replace(steps=tuple(dict.fromkeys(steps)))

    def _describe(self, node: Node) -> Iterator[str]:
        yield field("node", f"{clip(node.path)} ({node.op})")
        for row in (row for row in self.report.nodes if row.path == node.path):
            for label, values in (("inputs", row.inputs), ("outputs", row.outputs)):
                yield field(label, clip(", ".join(value.type for value in values) or "none", 400))

    def _why_absent(self, failure: LoggedError) -> str:
        node = failure.nodes[-1]
        if node.is_fused_group:
            return f"{node.op} is not in the model: DirectML made it by fusing nodes."
        if node.is_copy:
            return f"{node.op} is not in the model: the runtime added it to copy data to or from the GPU."
        return f"{node} is not in the model. An optimiser made it, or the log is from another model."

    def _no_cause(self, own: Sequence[Finding]) -> str:
        report = self.report
        elsewhere = [finding.rule for finding in self.fatal if finding not in own]
        return (
            f"No rule for onnxruntime {report.ort} predicts a failure at this node, which does not prove it "
            f"sound. {wording.stages(report)}"
            + (f" Elsewhere in the model: {', '.join(dict.fromkeys(elsewhere))}." if elsewhere else "")
        )


def _may_be_a_size_dispute(failure: LoggedError) -> bool:
    return failure.code in (None, *SHAPE_CODES) and not failure.removal_reason


def _free_outputs(nodes: Sequence[Node]) -> list[str]:
    return [
        f"'{value.name}' ({value.declared})"
        for node in nodes
        for value in node.writes
        if value.is_output and node.graph.owner is None and value.declared.sizes is None
    ]


def _finding(finding: Finding) -> str:
    lines = [
        paragraph(finding.message, f"{finding.severity}[{finding.rule}]: ", hang=2),
        paragraph(wording.location(finding.nodes), "  --> "),
        *(paragraph(note, "   = ") for note in wording.notes(finding)),
    ]
    return "\n".join(lines)
