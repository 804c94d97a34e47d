"""The stages of RDDs. The shim's module `tasks` has what they run."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any

import pyarrow as pa
from iskra_worker import enter_task, schema_of


def load(spec: dict[str, Any], code: bytes, _: ExitStack) -> Callable[[Iterator[pa.RecordBatch]], Iterator[pa.RecordBatch]]:
    enter_task(spec)
    stage, _ = pickle.loads(code)

    def run(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        stage(batches, schema_of(spec["result"]))
        return iter(())

    return run
