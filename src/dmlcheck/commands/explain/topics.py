"""`dmlcheck explain` for a rule or an operator."""

from collections.abc import Iterator, Sequence

from onnx import defs

from dmlcheck.analysis.kernels import Kernel, history
from dmlcheck.analysis.lookup import consecutive_ranges, opsets_in_words, schema_versions, supported_opsets
from dmlcheck.analysis.releases import release
from dmlcheck.model.schemas import qualified
from dmlcheck.model.tensor_info import type_name
from dmlcheck.report.text import Line
from dmlcheck.rules import catalogue
from dmlcheck.rules.ranks import MAX_RANK
from dmlcheck.rules.rule import Rule
from dmlcheck.tables import table
from dmlcheck.transforms.fixable import OFFERS


def topic_names() -> list[str]:
    return [*catalogue(), *dict.fromkeys(op.rpartition("::")[2] for op in _operators())]


def find_topics(name: str) -> Sequence[Rule | str]:
    """The rule of that name, or else the operators of that name in every domain."""
    if rule := catalogue().get(name.lower()):
        return [rule]
    spellings = {op: (op, op.replace("::", "."), op.rpartition("::")[2]) for op in _operators()}
    return [op for op in spellings if name.lower() in map(str.lower, spellings[op])]


def lines(topics: Sequence[Rule | str]) -> list[Line]:
    texts = (_rule_text(topic) if isinstance(topic, Rule) else _operator_text(topic) for topic in topics)
    return [Line(line) for line in "\n\n".join(part for text in texts for part in text).splitlines()]


def facts_line(rule: Rule) -> str:
    when = f", {rule.releases.in_words()}" if rule.check_node or rule.check_model else ""
    return f"{rule.severity}; effect: {rule.effect}{when}; evidence: {rule.evidence}"


def offer_line(rule: Rule) -> str:
    return f"Where it can, `dmlcheck fix` rewrites it as {OFFERS[rule.slug]}." if rule.slug in OFFERS else ""


def _operators() -> list[str]:
    standard = (qualified(found.domain, found.name) for found in defs.get_all_schemas())
    return sorted({*standard, *table("directml"), *table("cpu")}, key=lambda op: ("::" in op, op))


def _rule_text(rule: Rule) -> Iterator[str]:
    yield f"{rule.slug}: {rule.message}\n{facts_line(rule)}"
    yield " ".join(rule.why.split())
    yield f"What to do: {rule.advice}. {offer_line(rule)}"
    if rule.example:
        yield "An example that breaks the rule:\n    " + rule.example.trigger.strip().replace("\n", "\n    ")
        edits = (f"\n    `{old}` with `{new}`" for old, new in rule.example.edits.items())
        yield f"It passes if you replace:{''.join(edits)}"
    if rule.source:
        yield f"Source: {rule.source}"


def _operator_text(op: str) -> Iterator[str]:
    kernels, newest = history("directml", op), release()
    if not (opsets := supported_opsets(op, newest)):
        instead = "It runs on the CPU" if history("cpu", op) else "The runtime removes, expands or refuses it"
        yield f"{op}: DirectML has no kernel in onnxruntime {newest}. {instead}."
        return
    where = "" if "::" in op else f" {opsets_in_words(opsets, newest)}"
    yield f"{op} runs on DirectML{where} (onnxruntime {newest}). Outside this table it falls back to the CPU."
    rows = (f"  {text:8}{k.releases!s:13}{_types(k)}" for k in kernels if (text := _opsets(op, k)))
    yield "\n".join([f"  {'opsets':8}{'onnxruntime':13}types", *rows])
    yield "`ints` means all 8 to 64-bit integers. `basic` means those, bool, float16, float32 and float64."
    yield f"The highest rank is {table('limits').get(op, {}).get('rank', MAX_RANK)}."
    if any(kernel.query for kernel in kernels):
        yield "Some attributes or optional inputs also cause a CPU fallback. Check the model to see which."
    if rules := [rule for rule in catalogue().values() if op in rule.ops]:
        yield "\n".join(["Rules:", *(f"  {r.slug} ({r.releases}): {r.message}" for r in rules)])


def _opsets(op: str, kernel: Kernel) -> str:
    versions = schema_versions(op, release())
    stretches = consecutive_ranges(opset for opset, since in versions.items() if kernel.implements(since))
    return ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in stretches)


def _types(kernel: Kernel) -> str:
    return "; ".join(f"{name}: {type_name(cell)}" for name, cell in kernel.types.items())
