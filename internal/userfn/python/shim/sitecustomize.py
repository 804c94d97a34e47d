"""Python runs this at start-up under `iskra exec`. It has iskra_shim adapt PySpark once that is imported."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec

ADAPTERS = {"pyspark": "adapt_pyspark", "delta.tables": "adapt_delta", "pytest_spark.config": "adapt_pytest_spark"}


class Watcher:
    """Finds no module itself, but follows the loading of those in ADAPTERS."""

    def find_spec(self, name: str, *args: object) -> ModuleSpec | None:
        if name not in ADAPTERS or "iskra_worker" in sys.modules:  # a worker needs PySpark as it is
            return None
        finders = (finder for finder in sys.meta_path if not isinstance(finder, Watcher))
        spec = next(filter(None, (finder.find_spec(name, *args) for finder in finders)), None)  # type: ignore[arg-type]
        if spec and spec.loader:
            load: Callable[..., None] = spec.loader.exec_module

            def load_and_adapt(module: object) -> None:
                load(module)
                if getattr(module, "__name__", "") == name:
                    getattr(importlib.import_module("iskra_shim"), ADAPTERS[name])(module)

            spec.loader.exec_module = load_and_adapt  # type: ignore[method-assign]
        return spec


def run_hidden_customization() -> None:
    """Runs the sitecustomize that Python would have found without this one."""
    here = os.path.dirname(__file__)
    rest = sys.path[sys.path.index(here) + 1 :] if here in sys.path else []
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", rest)
    if spec and spec.loader:
        sys.modules["sitecustomize"] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


sys.meta_path.insert(0, Watcher())
run_hidden_customization()
