"""Chooses the sets of inputs for a comparison, and records both models on each."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from dmlcheck import limits
from dmlcheck.commands.compare import extremes
from dmlcheck.commands.compare.interface import Interface
from dmlcheck.commands.compare.recording import Recorder, Recording
from dmlcheck.model.graph import Value
from dmlcheck.runtime.messages import short_error
from dmlcheck.trace.inputs import Inputs, NoInputs
from dmlcheck.trace.search import InputSearch, Run
from dmlcheck.trace.tracer import Trace


class Case(NamedTuple):
    """One set of inputs on which A runs to its end, with the recording of each model."""

    label: str
    run: Run  # Of A.
    a: Recording
    b: Recording


def find_cases(
    a: Recorder, b: Recorder, interface: Interface, seed: int, *, widens: bool
) -> tuple[list[Case], list[str]]:
    """Also returns why inputs are lacking. With `widens`, values of a wider range are tried too."""
    found, problems = _search(a, interface, seed)
    labels = [str(run.inputs) for run, _ in found]
    for label, feeds in _other_values(found[0], (a, b), seed, widens) if found else ():
        recording, (first, _) = a.record(feeds, room=limits.BATCHED_BYTES), found[0]
        if not recording.trace.stop and (recording.is_finite or not a.in_half):
            found.append(
                (replace(first, inputs=first.inputs._replace(feeds=feeds), trace=recording.trace), recording)
            )
            labels.append(f"{labels[0]}, {label}")
    cases = [
        Case(label, run, recording, b.record(interface.feeds(run.inputs.feeds), like=recording))
        for label, (run, recording) in zip(labels, found, strict=True)
    ]
    return cases, problems


def _search(a: Recorder, interface: Interface, seed: int) -> tuple[list[tuple[Run, Recording]], list[str]]:
    """The inputs that `check` would trace."""
    recordings: dict[int, Recording] = {}  # By the id of a Trace.

    def trace(inputs: Inputs) -> Trace:
        recording = a.record(inputs.feeds, room=inputs.room)
        recordings[id(recording.trace)] = recording
        return recording.trace

    search = InputSearch(a.model, a.analysis.assumed.infos, trace, seed, a.tracer.cpu.timeout)
    given = [one.data.keys() for one in interface.user_inputs.sets]
    found, problems = [], []
    try:
        for run in search.runs(interface.user_inputs):
            if run.inputs.user_inputs.data.keys() not in given:
                break  # The user's data is not replaced by generated data.
            if stop := run.trace.stop:
                cause = f"at {stop.node.path}: {short_error(stop.cause)}"
                problems.append(f"A does not run on {run.inputs} ({cause}); pass other --inputs")
            else:
                found.append((run, recordings[id(run.trace)]))
    except NoInputs as error:
        if len(found) < len(given):
            problems.append(f"{error}; pass it with --inputs")
    return found, problems


def _other_values(
    first: tuple[Run, Recording], recorders: tuple[Recorder, Recorder], seed: int, widens: bool
) -> Iterator[tuple[str, dict[Value, Any]]]:
    inputs = first[0].inputs
    if not first[1].is_finite:
        feeds = extremes.binary_feeds(inputs, seed)
        if any(data is not inputs.feeds[value] for value, data in feeds.items()):
            yield "with integers of 0 and 1", feeds
            return
    if widens:
        yield from extremes.wider_feeds(inputs, [recorder.model for recorder in recorders], seed)
