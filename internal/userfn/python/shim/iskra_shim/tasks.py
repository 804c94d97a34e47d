"""What a worker runs for one partition of an RDD.

Between stages, a partition is the stream of bytes that PySpark's serializer writes. The engine has it
as rows of the partition's number and a chunk of that stream, in order.
"""

import collections
import dataclasses
import io
import itertools
import pickle
import struct
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import iskra_values
import numpy as np
import pyarrow as pa

from . import broadcast

# The engine moves 2,048 rows at a time, however large they are.
CHUNK_BYTES = 32 << 10
BUFFER_BYTES = 4 << 20
BATCH_ROWS = 10_000

Batches = Iterator[pa.RecordBatch]
Emit = Callable[[pa.RecordBatch], None]


@dataclasses.dataclass
class Pickled:
    """A value as it was at one time. Its own pickle gives that value."""

    data: bytes
    broadcasts: list[broadcast.Broadcast]

    def __reduce__(self) -> tuple[Any, ...]:
        broadcast.note(self.broadcasts)
        return pickle.loads, (self.data,)


def joined(column: pa.Array) -> memoryview:
    ends: Any = np.frombuffer(column.buffers()[1], "i4", column.offset + len(column) + 1)
    return memoryview(column.buffers()[2] or b"")[ends[column.offset] : ends[-1]].cast("B")


class ChunkReader(io.RawIOBase):
    def __init__(self, batches: Iterable[pa.RecordBatch]) -> None:
        self.pieces, self.rest = (joined(batch.column(1)) for batch in batches), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self.rest:
            self.rest = next(filter(None, self.pieces), self.rest)
        size = min(len(buffer), len(self.rest))
        buffer[:size], self.rest = self.rest[:size], self.rest[size:]
        return size


class ChunkWriter:
    def __init__(self, emit: Emit, partition: int = 0) -> None:
        self.emit, self.partition, self.size = emit, partition, 0
        self.streams: dict[int, bytearray] = collections.defaultdict(bytearray)

    def write(self, data: bytes) -> None:
        self.streams[self.partition] += data
        self.size += len(data)
        if self.size >= BUFFER_BYTES:
            self.close()

    def flush(self) -> None:
        """A serializer may call this after each value."""

    def close(self) -> None:
        chunks = [(n, s[at : at + CHUNK_BYTES]) for n, s in self.streams.items() for at in range(0, len(s), CHUNK_BYTES)]
        self.streams.clear()
        self.size = 0
        if chunks:
            self.emit(iskra_values.build_rows(chunks, CHUNKS))


CHUNKS = pa.schema([("part", pa.int32()), ("data", pa.binary())])


# A reader turns a partition's batches into its elements. Their first column is the partition's number.


def read_stream(batches: Batches, serializer: Any) -> Iterable[Any]:
    return serializer.load_stream(io.BufferedReader(ChunkReader(batches), 1 << 16))


def read_rows(names: list[str], binary: type, batches: Batches, _: Any) -> Iterable[Any]:
    return itertools.chain.from_iterable(iskra_values.read_rows(names, b.columns[1:], b.num_rows, binary) for b in batches)


def read_values(batches: Batches, _: Any) -> Iterable[Any]:
    return itertools.chain.from_iterable(iskra_values.read(batch.column(1), bytes) for batch in batches)


# A writer sends a partition's elements to the engine.


def write_stream(items: Iterable[Any], serializer: Any, partition: int, emit: Emit, _: pa.Schema) -> None:
    writer = ChunkWriter(emit, partition)
    serializer.dump_stream(items, writer)
    writer.close()


def write_shuffle(items: Iterable[Any], serializer: Any, partition: int, emit: Emit, _: pa.Schema) -> None:
    """Takes what RDD.partitionBy makes: a partition's number, then a batch for it, and so on."""
    writer, pairs = ChunkWriter(emit), iter(items)
    for number, batch in zip(pairs, pairs, strict=True):
        (writer.partition,) = struct.unpack("!q", number)
        writer.write(struct.pack("!i", len(batch)) + batch)
    writer.close()


def write_rows(items: Iterable[Any], serializer: Any, partition: int, emit: Emit, schema: pa.Schema) -> None:
    rows = iter(items)
    while some := list(itertools.islice(rows, BATCH_ROWS)):
        emit(iskra_values.build_rows(some, schema))


@dataclasses.dataclass
class Stage:
    """A reader, the functions of RDDs that need no shuffle between them, and a writer."""

    read: Callable[[Batches, Any], Iterable[Any]]
    # Each is a pickle of a function, a profiler, and the serializers of its input and output.
    commands: list[bytes]
    write: Callable[..., None]
    # It is the serializer of the input and the output, where there are no commands.
    serializer: Any
    # The engine numbers the partitions of a job from 0.
    first: int
    # It identifies a job that runs once, and is None for a frame.
    job: str | None

    def __call__(self, batches: Batches, schema: pa.Schema) -> None:
        worker = sys.modules["iskra_worker"]
        partition = self.first + worker.Call.partition
        worker.set_partition(partition)
        # As on Spark, each partition gets its own copy of what the functions capture.
        commands = [pickle.loads(command) for command in self.commands]
        if self.job and "iskra_shim.accumulators" in sys.modules:
            sys.modules["iskra_shim.accumulators"].Share.once = self.job, partition
        items = self.read(batches, commands[0][2] if commands else self.serializer)
        for function, *_ in commands:
            items = function(partition, iter(items))
        self.write(iter(items), commands[-1][3] if commands else self.serializer, partition, worker.Call.emit, schema)
