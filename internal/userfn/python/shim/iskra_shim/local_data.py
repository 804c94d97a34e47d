"""createDataFrame, by classic PySpark's rules. Its own code infers, checks and converts; this stands in for the JVM."""

import datetime
import decimal
import functools
import os
import sys
import tempfile
from collections.abc import Iterable, Sequence
from typing import Any

import iskra_values
import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.errors import PySparkTypeError, PySparkValueError
from pyspark.sql import types as T
from pyspark.sql.connect.dataframe import DataFrame as ConnectFrame
from pyspark.sql.pandas.conversion import SparkConversionMixin
from pyspark.sql.pandas.types import to_arrow_type

from .frame import DataFrame
from .held import hinted
from .support import FOLDER, VERSION, details

BATCH_ROWS = 50_000
# The class of such a value decides its Spark type, and whether it fits one, but for an int's size.
SCALARS = {type(None), bool, int, float, str, bytes, bytearray, decimal.Decimal, datetime.date, datetime.datetime}
# From this many rows on, they are checked by column.
MANY_ROWS = 100


def create(session: Any, data: Any, schema: Any, ratio: float | None, verify: bool) -> Any:
    if isinstance(data, ConnectFrame):
        names = {"arg_name": "data"} | ({"arg_type": "DataFrame"} if VERSION >= (4, 0) else {})
        raise PySparkTypeError(**details("INVALID_TYPE" if VERSION >= (4, 0) else "SHOULD_NOT_DATAFRAME", **names))
    if isinstance(schema, str):
        schema = session.client._analyze(method="ddl_parse", ddl_string=schema).parsed
    elif isinstance(schema, list | tuple):
        schema = list(schema)
    if isinstance(data, np.ndarray):
        data, schema = from_numpy(session, data, schema)
    if isinstance(data, pd.DataFrame) or isinstance(data, pa.Table) and VERSION >= (4, 0):
        return SparkConversionMixin.createDataFrame(session, data, schema, ratio, verify)
    return from_rows(session, data, schema, ratio, verify)


def from_numpy(session: Any, data: Any, schema: Any) -> tuple[Any, Any]:
    if data.ndim not in (1, 2):
        raise PySparkValueError(**details("INVALID_NDARRAY_DIMENSION", dimensions="1 or 2"))
    names = ["value"] if data.ndim == 1 or data.shape[1] == 1 else [f"_{i + 1}" for i in range(data.shape[1])]
    kind = T._from_numpy_type(data.dtype)
    if schema is None and kind is not None and not session._jconf.arrowPySparkEnabled():
        schema = T.StructType([T.StructField(name, kind) for name in names])
    return pd.DataFrame(data, columns=names), schema


def pandas_rows(session: Any, frame: Any, schema: Any, zone: str) -> list[Any]:
    """Gives what PySpark's own conversion does, but by column where the types allow."""
    kinds = [kind.kind if isinstance(kind, np.dtype) else "?" for kind in frame.dtypes]
    has_times = isinstance(schema, T.StructType) and ("timestamp" in schema.simpleString() or len(schema) != len(kinds))
    nested = isinstance(schema, T.StructType) and not all(isinstance(f.dataType, T.AtomicType) for f in schema)
    if len(frame) < MANY_ROWS or not kinds or has_times or nested or set(kinds) - set("biufOM"):
        return SparkConversionMixin._convert_from_pandas(session, frame, schema, zone)
    columns = (column.to_numpy("datetime64[us]" if column.dtype.kind == "M" else None).tolist() for _, column in frame.items())
    with iskra_values.collector_paused():
        return list(zip(*columns, strict=True))


def prepared(check: Any, wrap: bool, row: Any) -> Any:
    check(row)
    return (row,) if wrap else row


def from_rows(session: Any, data: Any, schema: Any, ratio: float | None, verify: bool) -> Any:
    wrap = isinstance(schema, T.DataType) and not isinstance(schema, T.StructType)
    check: Any = id
    if verify and isinstance(schema, T.DataType):
        check = T._make_type_verifier(schema, name="field value" if wrap else None)
    if wrap:
        schema = T.StructType().add("value", schema)
    prepare = functools.partial(prepared, check, wrap)
    if hasattr(data, "_jrdd_deserializer"):
        rows, schema = session._createFromRDD(data.map(prepare), schema, ratio)
        return sys.modules["iskra_shim.rdd"].to_frame(session, rows, schema)
    data = data if isinstance(data, list) else list(data)
    with iskra_values.collector_paused():
        columns = None if wrap else scalar_columns(data)
        if columns is None:
            rows, schema = internal_rows(session, map(prepare, data), schema)
            return from_internal(session, rows, schema)
        _, schema = internal_rows(session, (prepare(data[i]) for i in typical_rows(columns)), schema)
        if len(schema) == len(columns):
            internal = [list(map(f.toInternal, c)) if f.needConversion() else c for f, c in zip(schema, columns, strict=True)]
            return from_columns(session, internal, schema)
        return from_internal(session, *internal_rows(session, data, schema))


def scalar_columns(rows: list[Any]) -> list[Sequence[Any]] | None:
    """Returns the columns of many rows, if all have the same form and hold only scalars."""
    classes = set(map(type, rows))
    if len(rows) < MANY_ROWS or len(set(map(len, rows)) if classes <= {tuple, list} else ()) != 1 or not rows[0]:
        return None
    columns: list[Sequence[Any]] = [[row[i] for row in rows] for i in range(len(rows[0]))]
    return columns if all(set(map(type, column)) <= SCALARS for column in columns) else None


def typical_rows(columns: list[Sequence[Any]]) -> list[int]:
    """Returns rows from which PySpark infers the same schema, and finds a fault if there is one, as from all."""
    chosen = set()
    for column in columns:
        classes = list(map(type, column))
        chosen |= {classes.index(kind) for kind in set(classes)}
        if int in classes:
            ints = [value for value in column if type(value) is int]
            chosen |= {column.index(min(ints)), column.index(max(ints))}
    return sorted(chosen)


class Parallelizer:
    """It is a session for PySpark's _createFromLocal, which ends by making an RDD of the rows."""

    def __init__(self, session: Any) -> None:
        self._sc, self._inferSchemaFromList = self, session._inferSchemaFromList

    def parallelize(self, rows: list[Any]) -> list[Any]:
        return rows


def internal_rows(session: Any, rows: Iterable[Any], schema: Any) -> tuple[list[Any], Any]:
    return type(session)._createFromLocal(Parallelizer(session), rows, schema)


def arrow_schema(schema: Any) -> Any:
    return pa.schema([(field.name, to_arrow_type(field.dataType)) for field in schema])


def from_internal(session: Any, rows: list[Any], schema: Any) -> Any:
    target = arrow_schema(schema)
    pieces = (rows[start : start + BATCH_ROWS] for start in range(0, len(rows), BATCH_ROWS))
    return from_batches(session, (iskra_values.build_rows(piece, target) for piece in pieces), target, schema)


def from_columns(session: Any, columns: list[Any], schema: Any) -> Any:
    target = arrow_schema(schema)

    def batch(start: int) -> Any:
        arrays = [iskra_values.build(c[start : start + BATCH_ROWS], f.type) for c, f in zip(columns, target, strict=True)]
        return pa.RecordBatch.from_arrays(arrays, schema=target)

    return from_batches(session, map(batch, range(0, len(columns[0]), BATCH_ROWS)), target, schema)


def from_batches(session: Any, batches: Iterable[Any], target: Any, schema: Any) -> Any:
    with tempfile.TemporaryDirectory(dir=FOLDER) as folder:
        path = os.path.join(folder, "rows")
        with pa.OSFile(path, "wb") as file, pa.ipc.new_stream(file, target) as writer:
            for batch in batches:
                writer.write_batch(batch)
        return from_file(session, path, schema.json())


def from_file(session: Any, path: str, schema_json: str) -> Any:
    return DataFrame(hinted(None, "iskra.rows", schema_json, path), session)
