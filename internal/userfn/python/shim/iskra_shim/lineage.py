"""The objects that PySpark's RDD class takes for the JVM's RDDs. Each builds the frame that computes its partitions."""

import dataclasses
import functools
import itertools
import sys
import uuid
from collections.abc import Callable, Iterable
from typing import Any

from pyspark import StorageLevel, cloudpickle
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.connect.expressions import PythonUDF

from . import local_data, results, tasks
from .errors import RDD_FUNCTION
from .held import Step, fetch, hinted
from .jvm import JavaObject
from .support import refuse

# The eval type that the server knows a Stage by.
STAGE = 9000
CHUNKS = T.StructType().add("part", T.IntegerType()).add("data", T.BinaryType())
# A frame that the program has not partitioned gets a partition for about so many rows of its input.
PARTITION_ROWS = 1_000_000


@dataclasses.dataclass
class Source:
    """The start of a stage. The frame's first column, `part`, has each row's partition."""

    frame: Any
    read: Callable[..., Any]
    commands: tuple[tasks.Pickled, ...] = ()


def run(source: Source, parts: range, write: Callable[..., None], schema: Any, serializer: Any = None, lazy: bool = False) -> Any:
    """Returns the frame of what a stage writes."""
    commands = [command.data for command in source.commands]
    stage = tasks.Stage(source.read, commands, write, serializer, parts.start, None if lazy else uuid.uuid4().hex)
    function = tasks.Pickled(cloudpickle.dumps(stage), [b for command in source.commands for b in command.broadcasts])
    dealt = hinted(source.frame._plan, "iskra.byNumber", len(parts), F.col("part") - parts.start)

    def fill(relation: Any, client: Any) -> None:
        relation.map_partitions.input.CopyFrom(dealt.plan(client))
        message = relation.map_partitions.func
        message.function_name, message.deterministic = RDD_FUNCTION, True
        version = f"{sys.version_info.major}.{sys.version_info.minor}"
        message.python_udf.CopyFrom(PythonUDF(schema, STAGE, function, version).to_plan(client))

    return source.frame._step(Step(dealt, fill))


def within(frame: Any, parts: range) -> Any:
    return frame.where(F.col("part").between(parts.start, parts.stop - 1))


def renumbered(frame: Any, number: Any) -> Any:
    return frame.select(number.cast("int").alias("part"), "data")


def union(frames: list[Any]) -> Any:
    half = len(frames) // 2
    return union(frames[:half]).union(union(frames[half:])) if half else frames[0]


def runs(numbers: list[int]) -> list[range]:
    """Returns numbers as the runs in which each is one more than the last."""
    groups = (list(group) for _, group in itertools.groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return [range(group[0][1], group[-1][1] + 1) for group in groups]


class Node(JavaObject):
    """An RDD. Its subclasses define `count`, and `compute` or `start`."""

    label = "RDD._jrdd"
    numbers = itertools.count()
    count: int
    # It is set where the elements are not in a stream yet.
    serializer: Any = None

    def __init__(self, session: Any) -> None:
        self.session, self.number, self.title = session, next(self.numbers), None
        self.level, self.checkpoint_kind = StorageLevel.NONE, ""
        # It has the checkpoint that holds each partition which has been kept.
        self.kept: dict[int, Any] = {}

    def compute(self, parts: range) -> Any:
        """Returns the chunks of some partitions."""
        return run(self.start(parts), parts, tasks.write_stream, CHUNKS, self.serializer)

    def start(self, parts: range) -> Source:
        """Returns some partitions in the form that is cheapest for a function to read."""
        return Source(self.compute(parts), tasks.read_stream)

    def keeps(self) -> bool:
        return bool(self.checkpoint_kind or self.level.useMemory or self.level.useDisk)

    def chunks(self, parts: range) -> Any:
        if not self.keeps():
            return self.compute(parts)
        for missing in runs([n for n in (range(self.count) if self.checkpoint_kind else parts) if n not in self.kept]):
            self.kept |= dict.fromkeys(missing, self.compute(missing).localCheckpoint())
        return within(union(list(dict.fromkeys(self.kept[n] for n in parts))), parts)

    def source(self, parts: range) -> Source:
        return Source(self.chunks(parts), tasks.read_stream) if self.keeps() else self.start(parts)

    def collect(self, parts: range, serializer: Any) -> list[Any]:
        if not parts:
            return []
        table, _ = fetch(self.chunks(parts).withColumn("place", F.monotonically_increasing_id())._plan, self.session.client)
        batches = table.sort_by([("part", "ascending"), ("place", "ascending")]).to_batches()
        return list(tasks.read_stream(iter(batches), serializer))

    # The methods of the JVM's RDD.

    def rdd(self) -> "Node":
        return self

    asJavaRDD = partitions = rdd

    def size(self) -> int:
        return self.count

    def id(self) -> int:
        return self.number

    def name(self) -> str | None:
        return self.title

    def setName(self, name: Any) -> None:
        self.title = name

    def toString(self) -> str:
        return f"{self.title + ' ' if self.title else ''}{type(self).__name__.removesuffix('RDD')}RDD[{self.number}]"

    def toDebugString(self) -> str:
        return f"({self.count}) {self.toString()}"

    def isBarrier(self) -> bool:
        return False

    def getResourceProfile(self) -> None:
        return None

    def persist(self, level: Any) -> None:
        self.level = level

    def unpersist(self, blocking: bool) -> None:
        self.level = StorageLevel.NONE
        if not self.checkpoint_kind:
            self.kept = {}

    def checkpoint(self) -> None:
        self.checkpoint_kind = "reliable"

    def localCheckpoint(self) -> None:
        self.checkpoint_kind = "local"

    def isCheckpointed(self) -> bool:
        return bool(self.checkpoint_kind and self.kept)

    def isLocallyCheckpointed(self) -> bool:
        return self.checkpoint_kind == "local"

    def cleanShuffleDependencies(self, blocking: bool) -> None:
        """A shuffle's rows go with the last RDD that reads them."""

    def union(self, other: "Node") -> "Node":
        return Union([self, other])


class Stored(Node):
    """Local data, or none."""

    def __init__(self, session: Any, partitions: list[Iterable[bytes]]) -> None:
        super().__init__(session)
        self.count, batches = len(partitions), []  # type: ignore[var-annotated]
        writer = tasks.ChunkWriter(batches.append)
        for writer.partition, records in enumerate(partitions):
            for record in records:
                writer.write(record)
        writer.close()
        self.frame = local_data.from_batches(session, batches, tasks.CHUNKS, CHUNKS)

    def compute(self, parts: range) -> Any:
        return self.frame if len(parts) == self.count else within(self.frame, parts)


class Python(Node):
    """A function of each partition of another RDD."""

    def __init__(self, parent: Node, command: tasks.Pickled, preserves_partitioning: bool, is_barrier: bool) -> None:
        if is_barrier:
            refuse("RDD.barrier", "barrier execution")
        super().__init__(parent.session)
        self.parent, self.command = parent, command

    count = functools.cached_property(lambda self: self.parent.count)  # type: ignore[assignment]

    def start(self, parts: range) -> Source:
        source = self.parent.source(parts)
        return dataclasses.replace(source, commands=(*source.commands, self.command))


class Shuffled(Node):
    """As on Spark, the shuffle runs once, at the first action."""

    def __init__(self, parent: Node, count: int) -> None:
        super().__init__(parent.session)
        self.parent: Node | None = parent
        self.count, self.frame = count, None

    def compute(self, parts: range) -> Any:
        if parent := self.parent:
            inputs = range(parent.count)
            if inputs:
                self.frame = run(parent.source(inputs), inputs, tasks.write_shuffle, CHUNKS).localCheckpoint()
            else:
                self.frame = Stored(self.session, []).frame
            self.parent = None
        return self.frame if len(parts) == self.count else within(self.frame, parts)


class Union(Node):
    def __init__(self, parents: list[Node]) -> None:
        super().__init__(parents[0].session)
        self.parents, self.count = parents, sum(parent.count for parent in parents)

    def leaves(self) -> list[Node]:
        """Passes over the unions that a loop makes, with no recursion."""
        found, pending = [], self.parents[::-1]
        while pending:
            node = pending.pop()
            if isinstance(node, Union) and not node.keeps():
                pending += node.parents[::-1]
            else:
                found.append(node)
        return found

    def compute(self, parts: range) -> Any:
        frames, first = [], 0
        for parent in self.leaves():
            if own := range(max(0, parts.start - first), min(parent.count, parts.stop - first)):
                frames.append(renumbered(parent.chunks(own), F.col("part") + first))
            first += parent.count
        return union(frames)


class Coalesced(Node):
    def __init__(self, parent: Node, count: int) -> None:
        super().__init__(parent.session)
        self.parent, self.count = parent, min(count, parent.count)

    def compute(self, parts: range) -> Any:
        before, after = self.parent.count, self.count
        chunks = self.parent.chunks(range(parts.start * before // after, parts.stop * before // after))
        return renumbered(chunks, slice_of(F.col("part").cast("long"), before, after))


def slice_of(index: Any, total: int, slices: int) -> Any:
    """Slice i starts at i * total // slices."""
    return F.call_function("div", (index + 1) * slices - 1, F.lit(max(1, total)))


class Paired(Node):
    """Each partition has one of the left RDD's and then one of the right's: its own number's, or for a product each pair."""

    def __init__(self, left: Node, right: Node, product: bool) -> None:
        super().__init__(left.session)
        self.left, self.right, self.product = left, right, product
        self.count = left.count * right.count if product else left.count

    def compute(self, parts: range) -> Any:
        if not self.product:
            return self.left.chunks(parts).union(self.right.chunks(parts))
        rows, width, part = self.left.count, self.right.count, F.col("part")
        lefts = self.left.chunks(range(parts.start // width, (parts.stop - 1) // width + 1))
        lefts = lefts.select(F.explode(F.sequence(part * width, part * width + width - 1)).alias("part"), "data")
        rights = self.right.chunks(range(width))
        rights = rights.select(F.explode(F.sequence(part, part + (rows - 1) * width, F.lit(width))).alias("part"), "data")
        return within(lefts.union(rights), parts)


class Rows(Node):
    """The rows of a frame, or with `plain` the values of its one column."""

    def __init__(self, frame: Any, plain: bool) -> None:
        super().__init__(frame._session)
        self.frame, self.plain, self.serializer = frame, plain, frame._sc.serializer

    @functools.cached_property
    def layout(self) -> tuple[int, bool]:
        """Returns the number of partitions, and whether they are the frame's own."""
        request = hinted(self.frame._plan, "iskra.partitions")
        made, at_most, rows, local = (column[0].as_py() for column in fetch(request, self.session.client)[0].columns)
        if made and not at_most:
            return made, True
        threads = self.frame._sc.defaultParallelism
        count = max(threads, min(rows // PARTITION_ROWS, 1000)) if local or rows > 100_000 else 1
        return min(count, made or count), False

    count = property(lambda self: self.layout[0])  # type: ignore[assignment]

    @functools.cached_property
    def numbered(self) -> Any:
        frame = self.frame.toDF(*(f"_{i}" for i in range(len(self.frame.columns))))
        if self.count == 1:
            number = F.lit(0)
        elif self.layout[1]:
            number = F.spark_partition_id()
        else:
            frame = frame.localCheckpoint()
            number = slice_of(F.monotonically_increasing_id(), frame.count(), self.count)
        return frame.select(number.cast("int").alias("part"), "*")

    def start(self, parts: range) -> Source:
        frame = self.numbered if len(parts) == self.count else within(self.numbered, parts)
        if self.plain:
            return Source(frame, tasks.read_values)
        return Source(frame, functools.partial(tasks.read_rows, self.frame.columns, results.binary_class(self.session)))

    def take(self, count: int) -> list[Any]:
        rows = self.frame.take(count)
        return [row[0] for row in rows] if self.plain else rows
