"""NaN and infinity. The trace finds them, in `trace/non_finite.py`, wherever the node is placed."""

from dmlcheck.rules.rule import PROVIDER, Example, Rule

NON_FINITE_VALUES = Rule(
    slug="non-finite-values",
    message="this node makes NaN or infinity",
    why="The model does this on the CPU too. The finding names the first node and the output that the values "
    "reach. It is an error when an output is all NaN on your own inputs. Infinities of a mask are not "
    "reported, nor are values that the model itself replaces, as with IsNaN and Where.",
    advice="check the inputs of this node; add an epsilon or a Clip if they can leave its domain",
    effect="wrong-result",
    severity="warning",
    evidence="observed",
)
NAN_WEIGHTS = Rule(
    slug="nan-weights",
    message="the weights of this node hold NaN",
    why="Training diverged, or a conversion damaged the weights. It is an error when an output is all NaN on "
    "your own inputs.",
    advice="export again from a checkpoint whose weights are finite",
    effect="wrong-result",
    severity="warning",
    evidence="observed",
)
FLOAT16_OVERFLOW = Rule(
    slug="float16-overflow",
    message="a float16 value overflows here",
    why="The CPU computes a chain of float16 nodes in float32, so a value above 65504 in the middle of one "
    "goes unnoticed. A GPU stores it as infinity. It is an error when, on your own inputs, that infinity "
    "reaches an output or changes one. Infinities of a mask are not reported.",
    advice="keep this node and those that read it in float32, or scale its input down",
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
