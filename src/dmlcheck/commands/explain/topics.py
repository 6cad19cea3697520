"""Plain text about a rule or an operator, for `dmlcheck explain`."""

import textwrap

from onnx import defs

from dmlcheck.analysis.kernels import Kernel, history
from dmlcheck.analysis.lookup import opsets_in_words, runs, schema_versions, supported_opsets
from dmlcheck.analysis.releases import release
from dmlcheck.model.schemas import qualified
from dmlcheck.model.tensor_info import type_name
from dmlcheck.rules import catalogue
from dmlcheck.rules.ranks import MAX_RANK
from dmlcheck.rules.rule import Rule
from dmlcheck.tables import table
from dmlcheck.transforms.fixable import OFFERS


def topics() -> list[str]:
    return [*catalogue(), *dict.fromkeys(op.rpartition("::")[2] for op in _operators())]


def describe(topic: str) -> str | None:
    if rule := catalogue().get(topic.lower()):
        return _rule_text(rule)
    names = {
        op: (op.lower(), op.lower().replace("::", "."), op.lower().rpartition("::")[2]) for op in _operators()
    }
    return "\n\n".join(_operator_text(op) for op in names if topic.lower() in names[op]) or None


def facts_line(rule: Rule) -> str:
    when = f", {rule.releases.in_words()}" if rule.check_node or rule.check_model else ""
    return f"{rule.severity}; effect: {rule.effect}{when}; evidence: {rule.evidence}"


def offer_line(rule: Rule) -> str:
    return f"Where it can, `dmlcheck fix` rewrites it as {OFFERS[rule.slug]}." if rule.slug in OFFERS else ""


def _operators() -> list[str]:
    standard = (qualified(found.domain, found.name) for found in defs.get_all_schemas())
    return sorted({*standard, *table("directml"), *table("cpu")}, key=lambda op: ("::" in op, op))


def _rule_text(rule: Rule) -> str:
    parts = [f"{rule.slug}: {rule.message}\n{facts_line(rule)}", textwrap.fill(rule.why, 100)]
    parts.append(textwrap.fill(f"What to do: {rule.advice}.", 100))
    if rule.slug in OFFERS:
        parts.append(textwrap.fill(offer_line(rule), 100))
    if rule.example:
        edits = "; ".join(f"{old} -> {new or '(nothing)'}" for old, new in rule.example.edits.items())
        parts += [
            f"Example:\n{textwrap.indent(rule.example.trigger.strip(), '    ')}",
            f"Harmless after: {edits}",
        ]
    return "\n\n".join([*parts, f"Source: {rule.source}"] if rule.source else parts)


def _operator_text(op: str) -> str:
    newest, kernels = release(), history("directml", op)
    if not (opsets := supported_opsets(op, newest)):
        fate = (
            "It runs on the CPU" if history("cpu", op) else "The runtime folds or expands it, or refuses it"
        )
        return f"{op}: DirectML has no kernel in onnxruntime {newest}. {fate}."
    where = "" if "::" in op else f" {opsets_in_words(opsets, newest)}"
    lines = [f"{op} runs on DirectML{where} (onnxruntime {newest}). Otherwise it falls back to the CPU.", ""]
    lines.append(f"  {'opsets':8}{'onnxruntime':13}types")
    lines += [f"  {served:8}{k.releases!s:13}{_types(k)}" for k in kernels if (served := _opsets(op, k))]
    lines += ["", "ints: all 8 to 64-bit integers. basic: those, bool, float16, float32 and float64."]
    lines.append(f"Highest rank: {table('limits').get(op, {}).get('rank', MAX_RANK)}.")
    if any(kernel.query for kernel in kernels):
        lines.append(
            "Some attributes or optional inputs also send it to the CPU; a check of the model says which."
        )
    if rules := [rule for rule in catalogue().values() if op in rule.ops]:
        lines += ["", "Rules:", *(f"  {rule.slug} ({rule.releases}): {rule.message}" for rule in rules)]
    return "\n".join(lines)


def _opsets(op: str, kernel: Kernel) -> str:
    versions = schema_versions(op, release())
    stretches = runs(opset for opset, since in versions.items() if kernel.implements(since))
    return ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in stretches)


def _types(kernel: Kernel) -> str:
    return "; ".join(f"{name}: {type_name(cell)}" for name, cell in kernel.types.items())
