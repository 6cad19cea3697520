"""Spells the running command again, for advice that the user can paste."""

from collections.abc import Iterator

import click

ARGUMENTS = "dmlcheck.arguments"  # The key of the command's own words in `Context.meta`.
# They change no finding, and may name files that only a CI runner has.
_OUTPUT_FLAGS = ("format_name", "output", "also", "repro", "quiet", "verbose")


def checking_flags(ctx: click.Context) -> Iterator[str]:
    """The flags as they were typed, without those that only choose the output."""
    typed, _, _ = ctx.command.make_parser(ctx).parse_args(list(ctx.meta[ARGUMENTS]))
    for param in ctx.command.params:
        if isinstance(param, click.Option) and param.name in typed and param.name not in _OUTPUT_FLAGS:
            if param.is_flag:
                yield param.opts[-1]
            else:
                yield from (word for value in typed[param.name] for word in (param.opts[-1], value))
