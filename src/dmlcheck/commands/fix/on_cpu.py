"""`--on-cpu`: finds the nodes that the user named, and a form of each that DirectML does not take."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from dmlcheck.analysis.placement import place
from dmlcheck.commands.check.assemble import StageResults
from dmlcheck.commands.fix.harm import is_made_by
from dmlcheck.errors import UsageError, unknown
from dmlcheck.model.graph import Call, Model, Node
from dmlcheck.model.infer import infer
from dmlcheck.transforms import forms
from dmlcheck.transforms.apply import apply_edits
from dmlcheck.transforms.edit import Edit, origin
from dmlcheck.transforms.invariants import Invariants

RULE = "on-cpu"
_OFF_DIRECTML = ("cpu", "cpu-shape", "folded")


def paths_named(model: Model, names: Sequence[str]) -> list[str]:
    """Each name is the path or the name of a node. A call of a local function stands for its nodes."""
    known: list[Node | Call] = [*model.nodes, *model.calls]
    paths = []
    for name in names:
        found = [each for each in known if each.path == name] or [e for e in known if name and e.name == name]
        if not found:
            raise UsageError(f"--on-cpu: {unknown('node', name, (each.path for each in known))}")
        if len(found) > 1:
            choices = ", ".join(each.path for each in found[:4])
            raise UsageError(f"--on-cpu: several nodes are named '{name}'; pass one of the paths {choices}")
        inside = [node.path for node in model.nodes if node.path.startswith(f"{found[0].path}/")]
        paths += [found[0].path] if isinstance(found[0], Node) else inside
    return list(dict.fromkeys(paths))


def paths_after(original: Model, paths: Sequence[str], converted: Model) -> list[str]:
    """A node has a new path once --freeze has taken it out of its If. One that was folded has none."""

    def mark(node: Node) -> tuple[str, ...]:
        return node.op, *(origin(value.name) for value in node.writes)

    known = {node.path for node in converted.nodes}
    moved = {mark(node) for node in original.nodes if node.path in paths and node.path not in known}
    return [node.path for node in converted.nodes if node.path in paths or mark(node) in moved]


def on_directml(results: StageResults, paths: Sequence[str]) -> list[Node]:
    """Those of the nodes that DirectML may take, in any of the releases."""
    nodes = (node for node in results.analysis.model.nodes if node.path in paths) if paths else ()
    placements = [each.analysis.placement for each in results.by_release]
    return [node for node in nodes if any(each[node].where not in _OFF_DIRECTML for each in placements)]


def candidates(node: Node, invariants: Invariants) -> Iterator[Edit]:
    return (replace(edit, rule=RULE) for edit in forms.on_cpu(node, invariants))


def moves_to_cpu(results: StageResults, edit: Edit) -> bool:
    """Whether the edit's node is then predicted to be off DirectML, in every release."""
    model = apply_edits(results.analysis.model, [edit])
    (old,), made = edit.patches, (node for node in model.nodes if is_made_by(edit, node.path))
    infos, nodes = infer(model).infos, [node for node in made if (node.op, node.label) == (old.op, old.label)]
    placements = (place(model, infos, each.analysis.release)[0] for each in results.by_release)
    return bool(nodes) and all(each[nodes[0]].where in _OFF_DIRECTML for each in placements)
