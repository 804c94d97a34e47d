"""Plain `udf` functions, which Spark calls on one row's Python values at a time."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any

import pyarrow as pa
from iskra_values import binary_class, build, read
from iskra_worker import enter_task, schema_of


def load(spec: dict[str, Any], code: bytes, _: ExitStack) -> Callable[[pa.RecordBatch], Iterator[pa.RecordBatch]]:
    enter_task(spec)
    function, result_type = pickle.loads(code)
    arrow_type, binary = schema_of(spec["result"])[0].type, binary_class(spec["conf"])
    keywords = [name for name in spec["names"] if name]
    positional = len(spec["names"]) - len(keywords)

    def by_name(*args: Any) -> Any:
        return function(*args[:positional], **dict(zip(keywords, args[positional:], strict=True)))

    call = by_name if keywords else function

    def run(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
        columns = [read(column, binary) for column in batch.columns]
        results = list(map(call, *columns)) if columns else [call() for _ in range(batch.num_rows)]
        if len(results) < batch.num_rows:
            # map took the function's exception for the end of the rows.
            raise RuntimeError("[STOP_ITERATION_OCCURRED] The function raised StopIteration.")
        if result_type.needConversion():
            results = [result_type.toInternal(value) for value in results]
        yield pa.RecordBatch.from_arrays([build(results, arrow_type)], ["result"])

    return run
