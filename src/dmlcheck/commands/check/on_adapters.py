"""Runs the device stage on one adapter or, with `--adapter all`, on each GPU in turn. The trace is shared."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from dmlcheck.commands.check.assemble import StageResults
from dmlcheck.device.several_adapters import merge
from dmlcheck.errors import ProviderUnavailable
from dmlcheck.options import Options
from dmlcheck.results import AdapterReport
from dmlcheck.runtime.runner import Runner


def adapters_of(runner: Runner) -> tuple[AdapterReport, ...]:
    """The adapter of an open runner, and then the GPUs that it does not use."""
    return tuple(
        AdapterReport(
            name=each.get("name") or "an unknown adapter",
            kind=each.get("kind", "gpu"),
            device_id=each.get("device_id", 0),
            driver=each.get("driver"),
            tried=each is runner.adapter,
        )
        for each in (runner.adapter, *runner.adapter.get("not_tried", ()))
    )


def on_other_gpus(
    first: StageResults, options: Options, run: Callable[[Options], StageResults]
) -> StageResults:
    """Adds the GPUs that `first` did not try, if they were asked for. `run` runs the stage on one."""
    if options.wanted_adapter != "all" or len(first.adapters) < 2:
        return first
    (fastest, *others), refusals = first.adapters, []
    done = {fastest: first}
    for gpu in others:
        try:
            done[gpu] = run(replace(options, adapter=None, device_id=gpu.device_id))
        except ProviderUnavailable as error:
            refusals.append(f"on {gpu.label}, {error}")
    device = merge({gpu.label: results.device for gpu, results in done.items() if results.device})
    # After a lost device nothing more is tried. The finding says that, and it is no fault of the setup.
    provider_error = "; ".join(refusals) if refusals and not device.stop_reason else None
    return replace(
        first,
        device=replace(device, stop_reason="; ".join(filter(None, [device.stop_reason, *refusals])) or None),
        adapters=tuple(gpu._replace(tried=gpu in done) for gpu in first.adapters),
        environment=_joined([results.environment for results in done.values()]),
        provider_error=provider_error,
    )


def _joined(environments: Sequence[Mapping[str, str]]) -> dict[str, str]:
    return {
        key: "; ".join(dict.fromkeys(each[key] for each in environments if key in each))
        for key in environments[0]
    }
