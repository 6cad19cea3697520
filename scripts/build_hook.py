"""Run by hatchling: adds the parsed tables to a wheel. See src/dmlcheck/tables.py."""

import runpy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PreparseTables(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._folder = TemporaryDirectory()
        if version != "editable":
            tables = runpy.run_path(f"{self.root}/src/dmlcheck/tables.py")
            file = Path(self._folder.name, tables["PREPARSED"])
            file.write_text(tables["preparse"](), "utf-8")
            build_data["force_include"][str(file)] = f"dmlcheck/{file.name}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._folder.cleanup()
