from transforms.conftest import run_fixer  # noqa: F401
