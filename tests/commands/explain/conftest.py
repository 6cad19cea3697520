import pytest
from click.testing import CliRunner

from dmlcheck.cli.main import main


class Shown:
    """What a command printed. `in` ignores where its lines were wrapped."""

    def __init__(self, result):
        self.code, self.stdout, self.stderr = result.exit_code, result.stdout, result.stderr
        self.flat = " ".join(result.output.split())
        assert "a bug in dmlcheck" not in self.flat, self.flat

    def __contains__(self, words):
        return words in self.flat

    def __repr__(self):
        return self.stdout + self.stderr

    @property
    def first_step(self):
        return self.flat.partition("Try, in order: 1. ")[2].partition(" 2. ")[0]


@pytest.fixture
def run():
    def invoke(*args, stdin=None):
        return Shown(CliRunner().invoke(main, list(map(str, args)), input=stdin, catch_exceptions=False))

    return invoke


@pytest.fixture
def explain(run):
    """Explains a log, given as text or as bytes."""

    def invoke(log, *args):
        shown = run("explain", "-", *args, stdin=log if isinstance(log, bytes) else log.encode())
        assert shown.code == 0, shown
        return shown

    return invoke
