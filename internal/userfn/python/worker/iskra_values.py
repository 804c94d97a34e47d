"""Python values to and from Arrow, by the rules of PySpark with a JVM. The shim uses this module too.

Spark pickles a value to the JVM, where one of the wrong class becomes null. The builders here give
the same outcome. They fill Arrow's buffers themselves, since pyarrow's converters import pandas.
"""

import array
import contextlib
import decimal
import gc
import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

Values = Sequence[Any]


def pyspark_version() -> tuple[int, ...]:
    import pyspark

    return tuple(map(int, pyspark.__version__.split(".")[:2]))


def binary_class(conf: Mapping[str, str]) -> type:
    as_bytes = conf.get("spark.sql.execution.pyspark.binaryAsBytes", "true").lower() == "true"
    return bytes if as_bytes and pyspark_version() >= (4, 1) else bytearray


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    """The collector would go over a growing list of rows again and again, and find no garbage."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def make_rows(names: list[str], tuples: Iterable[tuple[Any, ...]]) -> list[Any]:
    """Is several times as fast as Row's own constructor."""
    from pyspark.sql.types import Row

    rows = list(map(tuple.__new__, itertools.repeat(Row), tuples))
    for row in rows:
        row.__dict__["__fields__"] = names
    return rows


def read_rows(names: list[str], columns: list[pa.Array], count: int, binary: type) -> list[Any]:
    values = [read(column, binary) for column in columns]
    return make_rows(names, zip(*values, strict=True) if values else [()] * count)


def build_rows(rows: Values, schema: pa.Schema) -> pa.RecordBatch:
    """Takes tuples of internal values."""
    return pa.RecordBatch.from_struct_array(build([row or (None,) * len(schema) for row in rows], pa.struct(schema)))


def numbers(column: pa.Array, dtype: str, extra: int = 0) -> list[Any]:
    return np.frombuffer(column.buffers()[1], dtype, column.offset + len(column) + extra)[column.offset :].tolist()


def pieces(column: pa.Array) -> list[bytes]:
    data = bytes(column.buffers()[2] or b"")
    return [data[start:end] for start, end in itertools.pairwise(numbers(column, "i4", 1))]


# To split or join at this character is several times as fast as to take one string at a time.
SEPARATOR = "\0"


def strings(column: pa.Array) -> list[Any]:
    bounds: Any = np.frombuffer(column.buffers()[1], "i4", column.offset + len(column) + 1)[column.offset :]
    data: Any = np.frombuffer(column.buffers()[2] or b"", "u1")[bounds[0] : bounds[-1]]
    if len(data) > 24 * len(column) and data.max() < 0x80:
        # Long strings are quicker to cut out than to part.
        text = data.tobytes().decode()
        return [text[start:end] for start, end in itertools.pairwise((bounds - bounds[0]).tolist())]
    parted: Any = np.zeros(len(data) + len(column) - 1, "u1")
    is_text: Any = np.ones(len(parted), bool)
    is_text[bounds[1:-1] - bounds[0] + np.arange(len(column) - 1)] = False
    parted[is_text] = data
    values = parted.tobytes().decode().split(SEPARATOR)
    return values if len(values) == len(column) else [piece.decode() for piece in pieces(column)]


def is_variant(kind: pa.DataType) -> bool:
    return pa.types.is_struct(kind) and kind.num_fields == 2 and kind.field(1).metadata == {b"variant": b"true"}


def read(column: pa.Array, binary: type) -> list[Any]:
    """Returns the values that Spark hands to a function."""
    from pyspark.sql import types

    kind = column.type
    if column.null_count == len(column):
        return [None] * len(column)
    values: list[Any]
    if pa.types.is_string(kind):
        values = strings(column)
    elif pa.types.is_binary(kind):
        values = [binary(piece) for piece in pieces(column)]
    elif pa.types.is_list(kind) or pa.types.is_map(kind):
        spans = itertools.pairwise(numbers(column, "i4", 1))
        if pa.types.is_map(kind):
            keys, items = read(column.keys, binary), read(column.items, binary)
            values = [dict(zip(keys[start:end], items[start:end], strict=True)) for start, end in spans]
        else:
            elements = read(column.values, binary)
            values = [elements[start:end] for start, end in spans]
    elif is_variant(kind):
        values = list(map(types.VariantVal, *map(pieces, column.flatten())))
    elif pa.types.is_struct(kind):
        values = read_rows([field.name for field in kind], column.flatten(), len(column), binary)
    elif pa.types.is_integer(kind) or pa.types.is_floating(kind):
        values = numbers(column, f"{'i' if pa.types.is_integer(kind) else 'f'}{kind.byte_width}")
    elif pa.types.is_timestamp(kind) or pa.types.is_date(kind) or pa.types.is_duration(kind):
        if pa.types.is_timestamp(kind):
            spark_type = types.TimestampType() if kind.tz else types.TimestampNTZType()
        else:
            spark_type = types.DateType() if pa.types.is_date(kind) else types.DayTimeIntervalType()
        values = [spark_type.fromInternal(n) for n in numbers(column, f"i{kind.byte_width}")]
    else:
        return column.to_pylist()
    if column.null_count:
        valid = np.unpackbits(np.frombuffer(column.buffers()[0], "u1"), bitorder="little")
        for i in np.flatnonzero(valid[column.offset : column.offset + len(column)] == 0).tolist():
            values[i] = None
    return values


def bits(flags: Values) -> pa.Buffer:
    return pa.py_buffer(np.packbits(np.array(flags, bool), bitorder="little"))


def offsets(items: Values) -> pa.Buffer:
    # An array refuses a total past 2 GiB, where NumPy's sum would wrap round.
    return pa.py_buffer(array.array("i", itertools.accumulate(map(len, items), initial=0)))


def string_buffers(values: Values) -> list[pa.Buffer]:
    parted = SEPARATOR.join(values).encode(errors="replace")
    separators = np.flatnonzero(np.frombuffer(parted, "u1") == 0)
    if len(separators) != len(values) - 1 or len(parted) >= 2**31:
        data = [v.encode(errors="replace") for v in values]
        return [offsets(data), pa.py_buffer(b"".join(data))]
    ends = np.append(separators, len(parted)) - np.arange(len(values))
    return [pa.py_buffer(np.append(0, ends).astype("i4")), pa.py_buffer(parted.replace(SEPARATOR.encode(), b""))]


def only(values: Values, *classes: type) -> Values:
    """Replaces each value of another class by None."""
    found = set(map(type, values)) - {type(None), *classes}
    for other in found:
        if other.__module__ == "numpy":
            raise TypeError(f"Spark cannot take a numpy.{other.__name__} as a value. Call its tolist().")
    if not found:
        return values
    return [v if isinstance(v, classes) and (bool in classes or not isinstance(v, bool)) else None for v in values]


def build(values: Values, kind: pa.DataType) -> pa.Array:
    """Returns what Spark makes of a function's results."""
    children = None
    if pa.types.is_null(kind):
        return pa.nulls(len(values))
    if pa.types.is_string(kind):
        classes = set(map(type, values))
        if classes == {str}:
            return pa.Array.from_buffers(kind, len(values), [None, *string_buffers(values)])
        if classes - {str, type(None)}:
            values = [v if type(v) is str or v is None else java_text(v) for v in values]
        buffers = string_buffers([v or "" for v in values])
    elif pa.types.is_binary(kind):
        values = only(values, bytes, bytearray, str)
        data = [v.encode(errors="replace") if isinstance(v, str) else v or b"" for v in values]
        buffers = [offsets(data), pa.py_buffer(b"".join(data))]
    elif pa.types.is_boolean(kind):
        values = only(values, bool)
        buffers = [bits(values)]
    elif pa.types.is_floating(kind):
        values = only(values, float)
        with np.errstate(over="ignore"):
            buffers = [pa.py_buffer(np.array(values, f"f{kind.byte_width}"))]
    elif pa.types.is_decimal(kind):
        values = only(values, decimal.Decimal)
        buffers = [pa.py_buffer(b"".join(unscaled(v or 0, kind).to_bytes(16, "little", signed=True) for v in values))]
    elif pa.types.is_map(kind):
        values = only(values, dict)
        maps = [v or {} for v in values]
        entries = build([entry for m in maps for entry in m.items()], kind.field(0).type)
        if entries.field(0).null_count:
            raise TypeError(f"A map has a key that is None, or is not of the type {kind.key_type}.")
        buffers, children = [offsets(maps)], [entries]
    elif pa.types.is_list(kind):
        values = only(values, list, tuple, array.array, bytes, bytearray)
        lists = [v or () for v in values]
        buffers, children = [offsets(lists)], [build([e for v in lists for e in v], kind.value_type)]
    elif pa.types.is_struct(kind):
        if is_variant(kind):
            values = [v and (v["value"], v["metadata"]) for v in only(values, dict)]
        values = only(values, tuple)
        for v in values:
            if v is not None and len(v) != kind.num_fields:
                raise ValueError(f"[STRUCT_ARRAY_LENGTH_MISMATCH] Got {len(v)} values for {kind.num_fields} fields.")
        buffers = []
        children = [build([None if v is None else v[i] for v in values], field.type) for i, field in enumerate(kind)]
    elif kind == pa.month_day_nano_interval():
        raise NotImplementedError("iskra does not support calendar intervals from Python.")
    else:
        values = [v if v is None or -(2**63) <= v < 2**63 else None for v in only(values, int)]
        buffers = [pa.py_buffer(np.array([v or 0 for v in values], "i8").astype(f"i{kind.byte_width}"))]
    valid = [v is not None for v in values]
    return pa.Array.from_buffers(kind, len(values), [None if all(valid) else bits(valid), *buffers], children=children)


WIDE = decimal.Context(prec=decimal.MAX_PREC, rounding=decimal.ROUND_HALF_UP)


def unscaled(value: decimal.Decimal | int, kind: pa.Decimal128Type) -> int:
    scaled = WIDE.to_integral_value(WIDE.scaleb(value, kind.scale))
    if not scaled.is_finite() or scaled.copy_abs() >= 10**kind.precision:
        raise OverflowError(f"[NUMERIC_VALUE_OUT_OF_RANGE] {value} does not fit decimal({kind.precision},{kind.scale}).")
    return int(scaled)


def java_text(value: Any) -> str:
    """Returns Java's text for a value, unless that would show an address or a hash table's order."""
    only([value], type(None))
    match value:
        case None:
            return "null"
        case bool():
            return str(value).lower()
        case str():
            return str.__str__(value)
        case int() | decimal.Decimal():
            return str(value)
        case float():
            return java_double(value)
        case list():
            return "[" + ", ".join(map(java_text, value)) + "]"
        case dict() if len(value) < 2:
            return "{" + "".join(f"{java_text(k)}={java_text(v)}" for k, v in value.items()) + "}"
    raise TypeError(
        f"iskra does not support a {type(value).__name__} as the value of a string. "
        "Spark would give the text of a Java object. Declare its type, or pass a str."
    )


def java_double(x: float) -> str:
    if not math.isfinite(x):
        return "NaN" if math.isnan(x) else "Infinity" if x > 0 else "-Infinity"
    if x == 0 or 1e-3 <= abs(x) < 1e7:
        return repr(x)
    mantissa, exponent = np.format_float_scientific(x, trim="0").split("e")
    return f"{mantissa}E{int(exponent)}"
