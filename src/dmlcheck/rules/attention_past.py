"""Past keys and values. The fault lies in how the caller binds them, so no run of ours can disprove it."""

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.model.graph import Node
from dmlcheck.rules.rule import Example, Hit, kernel_source, model_rule


@model_rule(
    slug="attention-past-buffer",
    message="DirectML needs the past and the present of GroupQueryAttention in one buffer",
    why="The kernel never reads the past inputs. It expects to find the past in the present outputs. With "
    "more than one query token, it takes the past as empty, so a prompt cannot be fed in pieces.",
    advice="give past and present one fixed length, and bind each pair to one buffer with IOBinding",
    effect="wrong-result",
    severity="warning",
    evidence="inferred",
    source=kernel_source("GroupQueryAttention"),
    releases="1.18+",
    example=Example(
        17,
        """(float[1,1,16] q, float[1,1,3,16] past) => (y, keys, values) <int32[1] last={3}, int32 total={4}> {
        y, keys, values = com.microsoft.GroupQueryAttention<num_heads=1, kv_num_heads=1>
        (q, q, q, past, past, last, total) }""",
        {"past, past": '"", ""', "{3}": "{0}", "{4}": "{1}"},
    ),
)
def attention_past_buffer(analysis: Analysis) -> list[Hit]:
    nodes = analysis.fusions.graph.nodes_on_directml("com.microsoft::GroupQueryAttention")
    with_past = tuple(node for node in nodes if node.input(3))
    if growing := tuple(node for node in with_past if _grows(analysis, node)):
        return [Hit("the past is shorter than the present, so they cannot be one buffer", nodes=growing)]
    detail = "the values are wrong if the caller binds them to separate buffers"
    return [Hit(detail, nodes=with_past, severity="note")] if with_past else []


def _grows(analysis: Analysis, node: Node) -> bool:
    """From the model and the user's own inputs. Generated ones say nothing of how the caller runs it."""
    past, total, present = node.input(3), node.input(6), node.output(1)
    shape = past and analysis.infos[past].shape
    length = shape[2] if shape and len(shape) == 4 else None
    shapes = (analysis.infos[present].shape, present.declared.shape) if present else ()
    lengths = [size for shape in shapes if shape for size in shape[2:3]]
    lengths += map(int, (total and analysis.infos[total].numbers) or ())
    return isinstance(length, int) and any(isinstance(size, int) and 0 < length < size for size in lengths)
