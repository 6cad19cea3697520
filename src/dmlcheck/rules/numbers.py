"""NaN and infinity. The trace finds them, in `trace/non_finite.py`, wherever the node is placed."""

from dmlcheck.rules.rule import PROVIDER, Example, Rule

NON_FINITE_VALUES = Rule(
    slug="non-finite-values",
    message="this node produces NaN or infinity",
    why="This happens on the CPU too. The finding names the first such node, and the output that the values "
    "reach. It is an error if an output is all NaN with your own inputs. Infinities in a mask are not "
    "reported. Neither are values that the model replaces itself, for example with IsNaN and Where.",
    advice="check the inputs of this node; add an epsilon or a Clip to keep them in the valid range",
    effect="wrong-result",
    severity="warning",
    evidence="observed",
)
NAN_WEIGHTS = Rule(
    slug="nan-weights",
    message="the weights of this node contain NaN",
    why="Training diverged, or a conversion damaged the weights. It is an error if an output is all NaN with "
    "your own inputs.",
    advice="export again from a checkpoint whose weights are finite",
    effect="wrong-result",
    severity="warning",
    evidence="observed",
)
FLOAT16_OVERFLOW = Rule(
    slug="float16-overflow",
    message="a float16 value overflows here",
    why="The CPU computes a chain of float16 nodes in float32, so a value above 65504 does no harm there. A "
    "GPU stores that value as infinity. It is an error if the infinity reaches or changes an output with "
    "your own inputs. Infinities in a mask are not reported.",
    advice="keep this node and the nodes that use its output in float32, scale its input down, or run "
    "`dmlcheck fix --float16`",
    effect="wrong-result",
    severity="warning",
    evidence="inferred",
    source=f"{PROVIDER}/Operators/DmlOperator.cpp",
    example=Example(
        13,
        """(float16[4] x) => (y) <float offset={300}> {
        half = Cast<to=10>(offset) large = Add(x, half) square = Mul(large, large) y = Sqrt(square) }""",
        {"300": "30"},
    ),
)
FLOAT16_NOT_CHECKED = Rule(
    slug="float16-not-checked",
    message="this model computes in float16, and overflow was not checked",
    why="Only a run shows whether a value goes above 65504, and the model was not run.",
    advice="run without --static, and pass real inputs with --inputs",
    effect="unchecked",
    severity="note",
    evidence="inferred",
)
