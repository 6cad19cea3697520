"""Reads the `File.cpp(LINE)` of an error. It names one statement, and so a step and some releases.

Lines move between releases, so one line can have several readings. The rest of the log narrows them down.
The nearest line is never taken: a line that matches nothing is from a release or a build that was not read.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TypeVar

from dmlcheck.analysis.releases import Version, parse_version, spell
from dmlcheck.commands.explain.knowledge import Site, sites, table
from dmlcheck.commands.explain.logged_error import LoggedError, SourceLine
from dmlcheck.tables import rows

Item = TypeVar("Item")
LINES = "errors/lines"


@dataclass(frozen=True)
class Reading:
    """One statement that a line can be."""

    function: str
    site: Site | None  # None if nothing more than its function is known.
    only_code: str
    fits: tuple[str, ...]  # The releases that have it on this line.

    @property
    def title(self) -> str:
        return self.site.title if self.site else f"a statement in {self.function or 'this file'}"


@dataclass(frozen=True)
class Origin:
    """Where an error was thrown, as far as the log tells."""

    readings: tuple[Reading, ...] = ()  # The likeliest first.
    releases: tuple[str, ...] = ()  # Those that the log can be from. Empty if it can be from any.
    in_other_releases: tuple[Reading, ...] = ()  # If the line is no such statement in the stated release.

    @property
    def versions(self) -> list[Version]:
        return sorted(set(map(parse_version, self.releases)))

    @property
    def sites(self) -> list[Site]:
        return [reading.site for reading in self.readings if reading.site]


@cache
def throwing_files() -> list[str]:
    """The longest name first, since one can end with another."""
    return sorted(rows(LINES, "files")[0], key=len, reverse=True)


def locate(error: LoggedError, stated: str | None) -> Origin:
    """`stated` is the release that the user or the log gives."""
    digits = f"{error.code:08X}" if error.code else None
    readings = [each for each in _readings(error.source) if not digits or each.only_code in ("", digits)]
    logged = [release for each in _readings(error.logged_at) for release in each.fits]
    if stated:
        same_minor = [release for release in _read() if _stands_for(release, stated)]
        nearest = [release for release in same_minor if _patch(release) <= _patch(stated)][-1:]
        fitting = [each for each in readings if set(each.fits) & set(same_minor)]
        if not fitting:
            return Origin((), (stated,), tuple(readings))
        readings = _prefer(fitting, lambda each: set(each.fits) & set(nearest))
    readings = _prefer(readings, lambda each: set(each.fits) & set(logged))
    readings = _prefer(readings, lambda each: each.site and each.site.code == digits and digits)
    if error.counter == 1:  # The first exception of a process cannot pass on an earlier one.
        readings = _prefer(readings, lambda each: not each.site or each.site.counter in (None, 1))
    readings.sort(key=lambda each: _likelihood(each, error), reverse=True)
    possible = _prefer([release for each in readings for release in each.fits], logged.__contains__) or logged
    return Origin(tuple(readings), (stated,) if stated else tuple(sorted(set(possible), key=_read().index)))


def narrowed(origin: Origin, fits: Callable[[Reading], object]) -> Origin:
    """Without the readings that other evidence speaks against."""
    readings = _prefer(origin.readings, fits)
    releases = _prefer(origin.releases, lambda release: any(release in each.fits for each in readings))
    return replace(origin, readings=tuple(readings), releases=tuple(releases))


def _prefer(items: Sequence[Item], fits: Callable[[Item], object]) -> list[Item]:
    """Evidence that fits nothing is itself in doubt, and then rules nothing out."""
    return [item for item in items if fits(item)] or list(items)


def _likelihood(reading: Reading, error: LoggedError) -> tuple[bool, bool, int]:
    """Few statements ever reach a log, and those have a name."""
    is_usual = bool(reading.site and error.counter and reading.site.counter == error.counter)
    return reading.site is not None, is_usual, _read().index(reading.fits[-1])


def _readings(source: SourceLine | None) -> list[Reading]:
    found: dict[str, Reading] = {}  # A site stays one reading when its function is renamed.
    for function, site, code, lines in rows(LINES, source.file) if source else ():
        if source and str(source.line) in lines:
            known = found.get(site or function, Reading(function, sites().get(site), code, ()))
            fits = sorted({*known.fits, *_spelled_out(lines[str(source.line)])}, key=_read().index)
            only_code = code if code == known.only_code else ""
            found[site or function] = replace(known, only_code=only_code, fits=tuple(fits))
    return list(found.values())


def _spelled_out(stretches: str) -> Iterator[str]:
    for ends in (stretch.split("-") for stretch in stretches.split()):
        yield from _read()[_read().index(ends[0]) : _read().index(ends[-1]) + 1]


@cache
def _read() -> list[str]:
    return list(table("sites")["releases"])


def _is_main(release: str) -> bool:
    return release == _read()[-1]


def _stands_for(release: str, stated: str) -> bool:
    if _is_main(release):
        return parse_version(stated) > parse_version(_read()[-2])
    return parse_version(release) == parse_version(stated)


def _patch(release: str) -> int:
    """Without a patch number, the last one is meant."""
    number = re.search(r"\.\d+\.(\d+)", release)
    return int(number[1]) if number else 99


def in_words(releases: Sequence[str]) -> str:
    """As in "1.18 or 1.19", "1.22 to 1.24" or "1.17.0". A patch is named if others of its minor differ."""
    stretches: list[list[str]] = []
    for major, minor in sorted({parse_version(each) for each in releases if not _is_main(each)}):
        patches = [each for each in _read() if parse_version(each) == (major, minor)]
        if not set(patches) <= set(releases):
            stretches += [[each] for each in patches if each in releases]
        elif stretches and stretches[-1][-1] == spell((major, minor - 1)):
            stretches[-1].append(spell((major, minor)))
        else:
            stretches.append([spell((major, minor))])
    words = [f"{run[0]} to {run[-1]}" if len(run) > 2 else " or ".join(run) for run in stretches]
    return " or ".join(
        words + [f"main (after {spell(parse_version(_read()[-2]))})"] * any(map(_is_main, releases))
    )
