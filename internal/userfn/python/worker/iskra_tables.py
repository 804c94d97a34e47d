"""Python table functions. table.go describes the three ways in which one is called."""

import base64
import contextlib
import dataclasses
import inspect
import itertools
import json
import pickle
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pyarrow as pa
from iskra_values import binary_class, build, build_rows, read
from iskra_worker import enter_task, schema_of

ARROW_TABLE = 301
BATCH_ROWS = 4096
Batches = Iterator[pa.RecordBatch]


def bind(names: list[str], values: Iterable[Any]) -> tuple[list[Any], dict[str, Any]]:
    pairs = list(zip(names, values, strict=False))  # a call has at least one column, even with no arguments
    return [value for name, value in pairs if not name], {name: value for name, value in pairs if name}


def describe(handler: Any, spec: dict[str, Any], constants: pa.RecordBatch) -> Batches:
    question = json.loads(spec["params"])
    report: dict[str, Any] = {"Terminates": hasattr(handler, "terminate")}
    if question["analyzes"]:
        report |= analyze(handler, spec, question["arguments"], constants)
    yield pa.RecordBatch.from_arrays([build([json.dumps(report)], pa.string())], ["report"])


def analyze(handler: Any, spec: dict[str, Any], described: list[dict[str, bool]], constants: pa.RecordBatch) -> dict[str, Any]:
    from pyspark import cloudpickle
    from pyspark.sql.pandas.types import from_arrow_type
    from pyspark.sql.udtf import AnalyzeArgument, AnalyzeResult

    binary = binary_class(spec["conf"])
    arguments = [
        AnalyzeArgument(from_arrow_type(column.type, True), read(column, binary)[0], d["IsTable"], d["IsConstant"])
        for column, d in zip(constants.columns, described, strict=True)
    ]
    args, kwargs = bind(spec["names"], arguments)
    result = handler.analyze(*args, **kwargs)
    if not isinstance(result, AnalyzeResult):
        raise TypeError(f"Its analyze method must return an AnalyzeResult, and not a {type(result).__name__}.")
    orders = [
        (o.name, o.ascending, o.ascending if o.overrideNullsFirst is None else o.overrideNullsFirst) for o in result.orderBy
    ]
    return {
        "Schema": result.schema.json(),
        "SinglePartition": result.withSinglePartition,
        "PartitionBy": [key.name for key in result.partitionBy],
        "OrderBy": [{"Text": text, "Descending": not ascending, "NullsFirst": first} for text, ascending, first in orders],
        "Select": [{"Text": item.name, "Alias": item.alias or item.name} for item in result.select],
        "State": base64.b64encode(cloudpickle.dumps(result)).decode(),
    }


class Function:
    def __init__(self, handler: Any, spec: dict[str, Any], schema: pa.Schema) -> None:
        from pyspark.sql import udtf
        from pyspark.sql.pandas.types import from_arrow_schema

        self.handler, self.spec, self.schema, self.binary = handler, spec, schema, binary_class(spec["conf"])
        self.struct = from_arrow_schema(schema, True)
        self.skip_rest: Any = getattr(udtf, "SkipRestOfInputTableException", ())
        self.required = [i for i, field in enumerate(schema) if not field.nullable]

    @contextlib.contextmanager
    def instance(self) -> Iterator[Any]:
        if self.spec["params"] and len(inspect.getfullargspec(self.handler).args) == 2:
            made = self.handler(dataclasses.replace(pickle.loads(base64.b64decode(self.spec["params"]))))
        else:
            made = self.handler()
        try:
            yield made
        finally:
            getattr(made, "cleanup", lambda: None)()

    def checked(self, results: Any) -> Iterator[Any]:
        if results is not None and not isinstance(results, Iterable):
            raise TypeError(f"[UDTF_RETURN_NOT_ITERABLE] The function returned a {type(results).__name__}.")
        for row in results or ():
            if self.spec["kind"] == ARROW_TABLE and len(self.schema) == 1 and not isinstance(row, tuple | list | dict):
                row = (row,)
            if row is not None and not isinstance(row, tuple | list | dict) and not hasattr(row, "__dict__"):
                raise TypeError(f"[UDTF_INVALID_OUTPUT_ROW_TYPE] A row is a tuple, list or dict, not a {type(row).__name__}.")
            if isinstance(row, tuple | list | dict) and len(row) != len(self.schema):
                raise ValueError(f"[UDTF_RETURN_SCHEMA_MISMATCH] A row has {len(row)} columns, the schema {len(self.schema)}.")
            row = self.struct.toInternal(row) or (None,) * len(self.schema)
            if self.required and any(row[i] is None for i in self.required):
                raise ValueError("[UDTF_EXEC_ERROR] A column that is not nullable has the value None.")
            yield row

    def calls(self, made: Any, batch: pa.RecordBatch) -> Iterator[Iterator[Any]]:
        names = self.spec["names"]
        columns = [read(column, self.binary) for column in batch.columns[: len(names)]]
        for values in zip(*columns, strict=True) if columns else [()] * batch.num_rows:
            args, kwargs = bind(names, values) if any(names) else (values, {})
            yield self.checked(made.eval(*args, **kwargs))

    def encoded(self, rows: list[Any]) -> pa.RecordBatch:
        if self.spec["kind"] != ARROW_TABLE:
            return build_rows(rows, self.schema)
        # Arrow converts a value of another class, or else raises an error.
        return pa.RecordBatch.from_struct_array(pa.array(rows, pa.struct(self.schema)))

    def rows(self, batches: Batches) -> Iterator[Any]:
        first = next(batches, None)
        if first is None:
            return
        with self.instance() as made:
            with contextlib.suppress(self.skip_rest):
                for batch in itertools.chain([first], batches):
                    yield from itertools.chain.from_iterable(self.calls(made, batch))
            yield from self.checked(getattr(made, "terminate", lambda: None)())

    def partition(self, batches: Batches) -> Batches:
        rows = self.rows(batches)
        while some := list(itertools.islice(rows, BATCH_ROWS)):
            yield self.encoded(some)

    def lists(self, made: Any, batch: pa.RecordBatch) -> Batches:
        lists = list(map(list, self.calls(made, batch)))
        ends = build([0, *itertools.accumulate(map(len, lists))], pa.int32())
        rows = self.encoded(list(itertools.chain.from_iterable(lists)))
        elements = pa.StructArray.from_arrays(rows.columns, fields=list(rows.schema))
        yield pa.RecordBatch.from_arrays([pa.ListArray.from_arrays(ends, elements)], ["rows"])


def load(spec: dict[str, Any], code: bytes, cleanups: contextlib.ExitStack) -> Callable[[Any], Batches]:
    enter_task(spec)
    handler = pickle.loads(code)
    if spec["shape"] == "describe":
        return lambda constants: describe(handler, spec, constants)
    schema = schema_of(spec["result"])
    if spec["shape"] == "stream":
        return Function(handler, spec, schema).partition
    function = Function(handler, spec, pa.schema(schema[0].type.value_type))
    made = cleanups.enter_context(function.instance())
    return lambda batch: function.lists(made, batch)
