from transforms.conftest import repair  # noqa: F401
