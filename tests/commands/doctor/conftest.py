from commands.explain.conftest import run  # noqa: F401 (a fixture)
