"""Functions that FugueSQL's USING names. As in Fugue, annotations say in what form they take their rows."""

import base64
import importlib
import inspect
import itertools
import json
import re
import sys
import typing
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import Any

import pyarrow as pa

Batches = Iterator[pa.RecordBatch]
Reader = Callable[[Iterable[pa.RecordBatch], pa.Schema], Any]


def load(spec: dict[str, Any], code: bytes, _: ExitStack) -> Callable[[Any], Batches]:
    where = json.loads(code)
    sys.path[:0] = [path for path in where["dirs"] or () if path not in sys.path]
    module, name = where["name"].rsplit(".", 1)
    function = getattr(importlib.import_module(module), name)
    signature = inspect.signature(function, eval_str=True)
    if spec["shape"] == "hint":
        hint = re.search(r"^\s*#\s*schema\s*:([^#\n]*)", inspect.getcomments(function) or "", re.MULTILINE)
        return lambda _: iter([pa.record_batch({"hint": [hint[1].strip() if hint else ""]})])

    zone, in_zone = spec["conf"]["spark.sql.session.timeZone"], sys.modules["iskra_batches"].in_zone
    result, *schemas = (pa.ipc.open_stream(base64.b64decode(text)).schema for text in [spec["result"], *spec["inputs"]])
    schemas = [pa.schema(in_zone(pa.struct(schema), zone)) for schema in schemas]
    params = json.loads(spec["params"] or "{}")
    signature.bind(*schemas, **params)
    readers = [reader(p.annotation) for p in itertools.islice(signature.parameters.values(), len(schemas))]

    def call(*sides: Iterable[pa.RecordBatch]) -> Batches:
        inputs = zip(readers, sides, schemas, strict=True)
        output = function(*(read(map(caster(schema), side), schema) for read, side, schema in inputs), **params)
        for columns in tables(output, result.names):
            yield conformed(columns, result, zone)

    def partition(batches: Batches) -> Batches:
        for first in batches:
            yield from call(itertools.chain([first], batches))

    return partition if spec["shape"] == "stream" else lambda group: call(*group[1])


def caster(schema: pa.Schema) -> Callable[[pa.RecordBatch], pa.RecordBatch]:
    return lambda batch: batch if batch.schema == schema else batch.cast(schema)


def library(kind: Any) -> str:
    return getattr(kind, "__module__", "").partition(".")[0]


def frame_reader(kind: Any) -> Callable[[pa.Table], Any] | None:
    if kind is pa.Table:
        return lambda table: table
    if kind is inspect.Parameter.empty or library(kind) == "pandas":
        # As floats, large integers would lose digits.
        return lambda table: table.to_pandas(integer_object_nulls=True)
    return sys.modules["polars"].from_arrow if library(kind) == "polars" else None


def reader(annotation: Any) -> Reader:
    if whole := frame_reader(annotation):
        return lambda batches, schema: whole(pa.Table.from_batches(batches, schema))
    outer, item = typing.get_origin(annotation), next(iter(typing.get_args(annotation)), None)
    row = typing.get_origin(item) or item
    if outer in (list, Iterable, Iterator):
        gather: Any = list if outer is list else iter
        if row is dict:
            return lambda batches, _: gather(r for batch in batches for r in batch.to_pylist())
        if row is list:
            return lambda batches, _: gather(list(r.values()) for batch in batches for r in batch.to_pylist())
        if piece := frame_reader(item):
            return lambda batches, _: gather(piece(pa.Table.from_batches([batch])) for batch in batches)
    raise TypeError(f"iskra does not support rows as {annotation}. Take a DataFrame, a Table, or a list of dicts or lists.")


def tables(output: Any, names: list[str]) -> Iterator[dict[str, Any]]:
    """Cuts a function's output into sets of columns."""
    if output is None:
        return
    if library(type(output)) == "polars":
        output = output.to_arrow()
    if isinstance(output, pa.Table | pa.RecordBatch) or library(type(output)) == "pandas":
        columns = output.column_names if library(type(output)) == "pyarrow" else output.columns
        if len(output):
            yield {name: output[name] for name in columns}
        return
    for is_row, items in itertools.groupby(output, lambda item: isinstance(item, dict | list | tuple)):
        if not is_row:
            for item in items:
                if library(type(item)) not in ("pandas", "pyarrow", "polars"):
                    raise TypeError(f"The function gave a {type(item).__name__}, which is neither a row nor a frame.")
                yield from tables(item, names)
        else:
            # A row is copied at once, since the function may change it and yield it again.
            rows = (dict(row) if isinstance(row, dict) else dict(zip(names, row, strict=True)) for row in items)
            while some := list(itertools.islice(rows, 10_000)):
                yield {name: [row.get(name) for row in some] for name in set(names).union(*some)}


def conformed(columns: dict[str, Any], schema: pa.Schema, zone: str) -> pa.RecordBatch:
    if not schema.names:
        raise TypeError("The function returned rows, so it needs a SCHEMA clause, or a `# schema:` comment above it.")
    if columns.keys() != set(schema.names):
        raise TypeError(f"The function returned the columns {list(columns)}, but its schema has {schema.names}.")
    return pa.RecordBatch.from_arrays([converted(columns[field.name], field.type, zone) for field in schema], schema.names)


def converted(values: Any, kind: pa.DataType, zone: str) -> pa.Array:
    if not isinstance(values, pa.Array | pa.ChunkedArray):
        # Inferring the type and then casting refuses what would lose digits.
        values = pa.array(values, kind if kind.num_fields else None)
    if isinstance(values, pa.ChunkedArray):
        values = values.combine_chunks()
    if pa.types.is_timestamp(kind) and kind.tz and pa.types.is_timestamp(values.type) and not values.type.tz:
        values = importlib.import_module("pyarrow.compute").assume_timezone(values, zone)
    return values.cast(kind)
