"""Rows leave a frame as the Python and pandas values that classic PySpark gives."""

from collections.abc import Iterator
from typing import Any

import iskra_values
from pyspark.sql import types as T
from pyspark.sql.pandas.conversion import PandasConversionMixin

from .held import fetch
from .jvm import JavaSettings
from .support import VERSION

if VERSION >= (4, 0):
    from pyspark.sql.conversion import ArrowTableToRowsConversion
else:
    from pyspark.sql.connect.conversion import ArrowTableToRowsConversion

# toPandas gives the same for these with Arrow as without.
TIMESTAMPS = T.TimestampType, T.TimestampNTZType
ALIKE = T.NumericType, T.BooleanType, T.StringType, T.DateType, *(TIMESTAMPS if VERSION >= (4, 0) else ())
USUAL = *ALIKE, *TIMESTAMPS, T.BinaryType, T.DayTimeIntervalType, T.NullType


def leaves(kind: Any) -> Iterator[Any]:
    """Yields the types within a type, and any struct whose fields share a name."""
    if isinstance(kind, T.StructType) and len(set(kind.names)) == len(kind.names):
        inner = [field.dataType for field in kind]
    elif isinstance(kind, T.MapType):
        inner = [kind.keyType, kind.valueType]
    elif isinstance(kind, T.ArrayType):
        inner = [kind.elementType]
    else:
        yield kind
        return
    for other in inner:
        yield from leaves(other)


def binary_class(session: Any) -> type:
    key = "spark.sql.execution.pyspark.binaryAsBytes"
    return iskra_values.binary_class({key: session.conf.get(key, "true")})


def collect(frame: Any) -> list[Any]:
    table, schema = fetch(frame._plan, frame._session.client)
    found = [leaf for field in schema for leaf in leaves(field.dataType)]
    if not all(isinstance(leaf, USUAL) for leaf in found):
        return ArrowTableToRowsConversion.convert(table, schema)
    binary = binary_class(frame._session) if T.BinaryType() in found else bytes
    rows = []
    with iskra_values.collector_paused():
        for batch in table.to_batches():
            rows += iskra_values.read_rows(schema.names, batch.columns, batch.num_rows, binary)
    return rows


def collect_as_arrow(frame: Any, split_batches: bool = False, empty_list_if_zero_records: bool = True) -> list[Any]:
    table = fetch(frame._plan, frame._session.client)[0]
    return [batch for batch in table.to_batches() if batch.num_rows or not empty_list_if_zero_records]


def toPandas(frame: Any) -> Any:
    token = JavaSettings.forces_arrow.set(all(isinstance(field.dataType, ALIKE) for field in frame.schema))
    try:
        return PandasConversionMixin.toPandas(frame)
    finally:
        JavaSettings.forces_arrow.reset(token)
