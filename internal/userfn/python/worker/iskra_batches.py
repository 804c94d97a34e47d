"""PySpark's functions on batches and groups.

PySpark's own worker module holds their conversions and checks, so this module stands in for the JVM
and feeds it. That module is private: what is written to it here is what PySpark 3.5 to 4.1 read.
"""

import io
import itertools
import struct
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import Any

import numpy as np
import pyarrow as pa
from iskra_values import pyspark_version, read
from iskra_worker import encode, enter_task, schema_of

ARROW_ROWS = 101
SCALAR_ITERATORS = {204, 251}
# These take a frame's columns as the fields of one struct.
WRAPPED = {205, 207, 209, 215}
# These see a timestamp's time zone in its Arrow type.
ZONED = {207, 209, 210, 215, 250, 251, 252}

Batches = Iterator[pa.RecordBatch]


def ints(*values: int) -> bytes:
    return struct.pack(f">{len(values)}i", *values)


def sized(data: bytes) -> bytes:
    return ints(len(data)) + data


def request(spec: dict[str, Any], code: bytes, schemas: list[pa.Schema]) -> bytes:
    """Describes the function as the JVM does."""
    from pyspark.sql.pandas.types import from_arrow_schema

    kind, version = spec["kind"], pyspark_version()
    conf = {"spark.sql.execution.pandas.convertToArrowArraySafely": str(version >= (4, 1)), **spec["conf"]}
    text = ints(len(conf)) + b"".join(sized(part.encode()) for entry in conf.items() for part in entry)
    if kind == ARROW_ROWS and version >= (4, 1):
        text += sized(from_arrow_schema(schemas[0], prefer_timestamp_ntz=True).json().encode())
    text += (b"\0" if version >= (4, 0) else b"") + ints(1)  # no profiler, one function
    if spec["shape"] == "stream":
        text += ints(1, 0)
    elif spec["shape"] == "group":
        # Each input has its keys, and then its columns.
        keys = spec["keys"]
        places = [n for schema in schemas for n in (1 + keys + len(schema), keys, *range(keys + len(schema)))]
        text += ints(len(places), *places)
    else:
        text += ints(len(spec["names"]))
        for i, name in enumerate(spec["names"]):
            text += ints(i) + (b"\1" + sized(name.encode()) if name else b"\0" * (version >= (4, 0)))
    return text + ints(1) + sized(code)


def in_zone(kind: pa.DataType, zone: str) -> pa.DataType:
    if pa.types.is_timestamp(kind) and kind.tz:
        return pa.timestamp("us", zone)
    fields = [kind.field(i).with_type(in_zone(kind.field(i).type, zone)) for i in range(kind.num_fields)]
    if pa.types.is_map(kind):
        return pa.map_(*fields[0].type)
    if pa.types.is_list(kind):
        return pa.list_(fields[0])
    return pa.struct(fields) if fields else kind


class Function:
    def __init__(self, spec: dict[str, Any], code: bytes) -> None:
        self.spec, self.code, self.kind = spec, code, spec["kind"]
        self.zone = spec["conf"]["spark.sql.session.timeZone"]
        self.batch_rows = int(spec["conf"].get("spark.sql.execution.arrow.maxRecordsPerBatch", 0))
        self.pending: list[pa.RecordBatch] = []
        self.running: Batches = iter(())
        from pyspark import worker

        self.schemas = list(map(schema_of, spec["inputs"]))
        described = io.BytesIO(request(spec, code, self.schemas))
        self.apply, _, self.reader, self.writer = worker.read_udfs(worker.pickleSer, described, self.kind)

    def stream(self, *batches: pa.RecordBatch) -> bytes:
        if self.kind in ZONED and self.zone != "UTC":
            batches = tuple(batch.cast(pa.schema(in_zone(pa.struct(batch.schema), self.zone))) for batch in batches)
        if self.kind in WRAPPED:
            batches = tuple(pa.RecordBatch.from_arrays([batch.to_struct_array()], ["struct"]) for batch in batches)
        return encode(*batches).to_pybytes()

    def run(self, messages: Iterable[bytes]) -> Batches:
        inputs = (item for message in messages for item in self.reader.load_stream(io.BytesIO(message)))
        return self.encoded(self.apply(0, inputs))

    def encoded(self, results: Iterable[Any]) -> Batches:
        for result in results:
            written = io.BytesIO()
            self.writer.dump_stream([result], written)
            if written.tell():
                yield from pa.ipc.open_stream(written.getbuffer()[4:])  # after the marker of a stream

    def pieces(self, batch: pa.RecordBatch) -> list[pa.RecordBatch]:
        step = self.batch_rows if self.batch_rows > 0 else batch.num_rows
        return [batch.slice(start, step) for start in range(0, batch.num_rows, step)]

    def scalar(self, batch: pa.RecordBatch) -> Batches:
        return self.run(map(self.stream, self.pieces(batch)))

    def takes_plain_values(self) -> bool:
        """Reports whether it is a row function whose arguments are the same with Arrow as without."""
        kinds = self.schemas[0].types
        plain = all(k in (pa.string(), pa.bool_(), pa.float64()) or pa.types.is_integer(k) for k in kinds)
        return type(self.reader).__name__ == "ArrowBatchUDFSerializer" and plain and bool(kinds)

    def plain_values(self, batch: pa.RecordBatch) -> Batches:
        """Spares such a function PySpark's conversion of one value at a time."""
        for result in self.apply(0, [[read(column, bytes) for column in batch.columns]]):
            values, kind, _ = result
            if kind == pa.string() and set(map(type, values)) <= {str, type(None)}:
                yield pa.record_batch([pa.array(values, kind)], ["result"])
            else:
                yield from self.encoded([result])

    def scalar_iterator(self, batch: pa.RecordBatch) -> Batches:
        """Keeps one call of the function going from batch to batch, so that its set-up runs once.

        The engine needs a batch's results before it gives the next. So a function that reads ahead
        finds its input at an end, and is called anew for the next batch, as for another partition.
        """
        self.pending += self.pieces(batch)
        owed = batch.num_rows
        while owed > 0:
            result = next(self.running, None)
            if result is None:
                self.running = self.run(self.stream(self.pending.pop(0)) for _ in iter(lambda: bool(self.pending), False))
            else:
                owed -= result.num_rows
                yield result

    def finish(self) -> None:
        for _ in self.running:
            pass

    def partition(self, batches: Batches) -> Batches:
        # Spark does not call the function on an empty partition.
        for first in batches:
            yield from flattened(self.run(map(self.stream, itertools.chain([first], batches))))

    def group(self, group: tuple[pa.RecordBatch, list[list[pa.RecordBatch]]]) -> Batches:
        key, sides = group
        if pyspark_version() < (4, 1):  # where each batch would be taken for a group
            sides = [batches and pa.Table.from_batches(batches).combine_chunks().to_batches() for batches in sides]
        streams = (
            self.stream(*(with_key(key, batch) for batch in batches or [pa.RecordBatch.from_pylist([], schema)]))
            for batches, schema in zip(sides, self.schemas, strict=True)
        )
        if len(sides) == 1 and pyspark_version() < (4, 1):
            return flattened(self.run(streams))
        return flattened(self.run([b"".join([ints(len(sides)), *streams, ints(0)])]))

    def aggregate(self, batch: pa.RecordBatch) -> Batches:
        names = [f"_{i}" for i in range(len(self.spec["names"]))]
        groups = (pa.RecordBatch.from_arrays(rows.values.flatten(), names) for rows in batch.column(0))
        before, after = (ints(1), ints(0)) if pyspark_version() >= (4, 1) else (b"", b"")
        results = self.run(before + self.stream(rows) + after for rows in groups)
        yield from pa.Table.from_batches(results).combine_chunks().to_batches()


def with_key(key: pa.RecordBatch, rows: pa.RecordBatch) -> pa.RecordBatch:
    if not key.num_columns:
        return rows
    keys = key.take(np.zeros(rows.num_rows, "i4"))
    return pa.RecordBatch.from_arrays(keys.columns + rows.columns, schema=pa.schema([*keys.schema, *rows.schema]))


def flattened(batches: Batches) -> Batches:
    return (pa.RecordBatch.from_struct_array(batch.column(0)) for batch in batches if batch.num_rows)


def load(spec: dict[str, Any], code: bytes, cleanups: ExitStack) -> Callable[[Any], Batches]:
    if pyspark_version() not in ((3, 5), (4, 0), (4, 1)):
        raise NotImplementedError("iskra supports pandas and Arrow functions only on PySpark 3.5, 4.0 and 4.1.")
    enter_task(spec)
    function = Function(spec, code)
    if spec["kind"] == ARROW_ROWS and function.takes_plain_values():
        return function.plain_values
    if spec["kind"] in SCALAR_ITERATORS:
        cleanups.callback(function.finish)
        return function.scalar_iterator
    return getattr(function, {"batch": "scalar", "lists": "aggregate", "stream": "partition", "group": "group"}[spec["shape"]])
