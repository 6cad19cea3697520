"""Compares a model with saved outputs, such as those of the PyTorch module that it was exported from."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.commands.compare.bench import Bench, reference_note
from dmlcheck.commands.compare.outputs import compare_output, computes_in_half, merged
from dmlcheck.commands.compare.result import ComparedModel, OutputResult
from dmlcheck.device.compare import is_float
from dmlcheck.device.whole_model import random_values
from dmlcheck.errors import UsageError
from dmlcheck.model.graph import Value
from dmlcheck.model.input_files import read_output_sets
from dmlcheck.model.tensor_info import TensorInfo, info_of_data, shape_text
from dmlcheck.model.user_inputs import UserInputs
from dmlcheck.options import Data
from dmlcheck.report.wording import count
from dmlcheck.trace.decoders import find_decoder
from dmlcheck.trace.generate import IntegerFill
from dmlcheck.trace.inputs import InputBuilder, Inputs


def compare_with_saved(path: str, analysis: Analysis, expect: Data, bench: Bench) -> ComparedModel:
    model, inputs = analysis.model, [_given(analysis, one) for one in analysis.user_inputs.sets]
    saved = read_output_sets(expect, model)
    if len(saved) != len(inputs):
        raise UsageError(f"--inputs has {count(len(inputs), 'set')} of inputs, and --expect has {len(saved)}")
    runs = bench.run(analysis, [one.feeds for one in inputs], is_judged=True)
    in_half, random = computes_in_half(model, analysis.assumed.infos), random_values(model)

    def judge(value: Value, expected: Mapping[Value, Any], actual: Mapping[Value, Any]) -> OutputResult:
        if value not in expected:
            return OutputResult(value.name, "unknown", None, "--expect has no values for it")
        if value in random:
            return OutputResult(value.name, "unknown", None, "it is random")
        wanted = _fitted(value, expected[value], actual[value])
        return compare_output(value.name, wanted, actual[value], bench.tolerances, in_half=in_half)

    sets = [(one.data, actual) for one, actual in zip(saved, runs.outputs, strict=False)]
    failure = f"The model fails on {bench.title}: {runs.cause}"
    untested = [f"the model {runs.refusal}"] if runs.refusal and not in_half else []
    if runs.failure and not runs.model_is_at_fault:
        untested.append(f"the model could not be run on {bench.title}: {runs.cause}")
    unused = dict.fromkeys(label for one in saved for label in one.unused)
    notes = [f"The model has no output for {', '.join(unused)} of --expect."] if unused else []
    if runs.refusal and in_half:
        notes.append(f"On the CPU, the model {runs.refusal}. Pass --provider to run it on a GPU.")
    if not bench.device and (note := reference_note(analysis, "the model")):
        notes.append(note)
    return ComparedModel(
        path=path,
        outputs=tuple(
            merged([judge(value, *each) for each in sets]) for value in model.graph.outputs if sets
        ),
        failure=failure if runs.model_is_at_fault else None,
        untested=tuple(untested),
        notes=(*notes, *bench.notes),
        inputs=tuple(map(str, inputs)),
        ran_on=bench.title,
    )


def _given(analysis: Analysis, user_inputs: UserInputs) -> Inputs:
    for value in user_inputs.fed_inputs(analysis.model):
        is_sized = value in user_inputs.data or TensorInfo(shape=user_inputs.shape(value)).sizes is not None
        if not user_inputs.gives(value) or not is_sized:
            raise UsageError(
                f"--expect needs the inputs that gave those outputs; pass '{value.name}' with --inputs"
            )
    builder = InputBuilder(analysis.model, analysis.assumed.infos, seed=0)
    return builder.build(user_inputs, {}, find_decoder({}), {}, IntegerFill.VARIED)


def _fitted(value: Value, saved: Any, actual: Any) -> Any:
    """The saved values in a type that can be compared with the model's."""
    if not isinstance(actual, np.ndarray):
        return saved
    saved = np.asarray(saved)
    is_text = actual.dtype.kind == "O"
    if saved.shape != actual.shape or is_text != (saved.dtype.kind in "OUS"):
        raise UsageError(
            f"--expect: the model gives {info_of_data(actual)} for output '{value.name}', "
            f"and the saved values are {saved.dtype.name}{shape_text(saved.shape)}"
        )
    if is_text:
        return saved.astype(str).astype(object)
    if is_float(saved) and is_float(actual):
        return saved
    with np.errstate(all="ignore"):
        converted = saved.astype(actual.dtype)
    return converted if np.array_equal(converted, saved) else saved
