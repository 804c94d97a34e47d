"""RDDs. PySpark's own class runs as it is installed, and these are the methods in which it would call the JVM."""

import contextlib
import functools
import itertools
import math
import os
import struct
import sys
import types
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pyspark
from pyspark import RDD
from pyspark.serializers import BatchedSerializer, NoOpSerializer, pack_long
from pyspark.sql import types as T

from . import jvm, lineage, local_data, tasks, text_files
from .functions import pickled
from .session import SparkSession
from .support import deep_recursion, graft, refuse

module: Any = sys.modules[RDD.__module__]
usual_take = RDD.take
COMBINERS = "createCombiner", "mergeValue", "mergeCombiners"
HADOOP = """saveAsHadoopDataset saveAsHadoopFile saveAsNewAPIHadoopDataset saveAsNewAPIHadoopFile saveAsPickleFile
    saveAsSequenceFile"""


def of_frame(frame: Any, plain: bool) -> Any:
    return RDD(lineage.Rows(frame, plain), frame._sc, frame._sc.serializer)


def to_frame(session: Any, rows: Any, schema: Any) -> Any:
    """Takes an RDD of tuples of internal values."""
    parts = range(rows.getNumPartitions())
    if not parts:
        return local_data.from_internal(session, [], schema)
    with deep_recursion():
        frame = lineage.run(rows._jrdd.source(parts), parts, tasks.write_rows, schema, lazy=True)
    return type(frame)(frame._plan, session)


def paired(left: Any, right: Any, product: bool) -> Any:
    def pair(items: Iterator[Any]) -> Iterator[Any]:
        lefts = list(itertools.islice(items, next(items)))
        return itertools.product(lefts, items) if product else zip(lefts, items, strict=True)

    def count(items: Iterable[Any]) -> Iterator[Any]:
        """Puts the number of a partition's elements ahead of them, so that another's can follow."""
        held = list(items)
        return itertools.chain([len(held)], held)

    node = lineage.Paired(left.mapPartitions(count)._jrdd, right._reserialize()._jrdd, product)
    return RDD(node, left.ctx, left.ctx.serializer).mapPartitions(pair)


def exactly(value: float, confidence: float) -> Any:
    return module.BoundedFloat(value, confidence, value, value)


class Methods:
    ctx: Any
    _jrdd: Any
    _jrdd_deserializer: Any

    # PySpark wraps each function in one that catches StopIteration, at the cost of a call. A generator does that by itself.

    def map(self: Any, f: Callable[[Any], Any], preservesPartitioning: bool = False) -> Any:
        return self.mapPartitionsWithIndex(lambda _, items: (f(item) for item in items), preservesPartitioning)

    def flatMap(self: Any, f: Callable[[Any], Any], preservesPartitioning: bool = False) -> Any:
        return self.map(f, preservesPartitioning).mapPartitions(itertools.chain.from_iterable, preservesPartitioning)

    def filter(self: Any, f: Callable[[Any], Any]) -> Any:
        return self.mapPartitionsWithIndex(lambda _, items: (item for item in items if f(item)), True)

    def collect(self: Any) -> list[Any]:
        with deep_recursion():
            node = self._jrdd
            return node.collect(range(node.count), self._jrdd_deserializer)

    def collectWithJobGroup(self, *_: Any, **__: Any) -> list[Any]:
        return self.collect()

    def toLocalIterator(self: Any, prefetchPartitions: bool = False) -> Iterator[Any]:
        for partition in range(self.getNumPartitions()):
            yield from self.ctx.runJob(self, iter, [partition])

    def take(self, num: int) -> list[Any]:
        if type(self) is RDD and isinstance(self._jrdd, lineage.Rows) and not self._jrdd.keeps():
            return self._jrdd.take(max(0, min(num, 2**31 - 1)))  # the engine reads no more than it must
        return usual_take(self, num)

    def toDF(self, schema: Any = None, sampleRatio: float | None = None) -> Any:
        return SparkSession._getActiveSessionOrCreate().createDataFrame(self, schema, sampleRatio)

    def coalesce(self: Any, numPartitions: int, shuffle: bool = False) -> Any:
        if not numPartitions > 0:
            raise ValueError("Number of partitions must be positive.")
        if not shuffle:
            return RDD(lineage.Coalesced(self._jrdd, numPartitions), self.ctx, self._jrdd_deserializer)
        serializer = self.ctx._unbatched_serializer

        def deal(split: int, items: Iterator[Any]) -> Iterator[bytes]:
            items = iter(items)
            # As on Spark, ten elements at a time.
            for turn, batch in enumerate(iter(lambda: list(itertools.islice(items, 10)), []), split):
                yield pack_long(turn % numPartitions)
                yield serializer.dumps(batch)

        dealt = self.mapPartitionsWithIndex(deal)
        return RDD(lineage.Shuffled(dealt._jrdd, numPartitions), self.ctx, BatchedSerializer(serializer))

    def zip(self: Any, other: Any) -> Any:
        if self.getNumPartitions() != other.getNumPartitions():
            raise ValueError("Can only zip with RDD which has the same number of partitions")
        return paired(self, other, False)

    def cartesian(self, other: Any) -> Any:
        return paired(self, other, True)

    def getStorageLevel(self) -> Any:
        return self._jrdd.level

    def getCheckpointFile(self) -> None:
        return None

    def saveAsTextFile(self: Any, path: str, compressionCodecClass: str | None = None) -> None:
        lines = self.map(lambda x: (x.decode() if isinstance(x, bytes) else str(x),))
        frame = to_frame(self.ctx._session, lines, T.StructType().add("value", T.StringType()))
        text_files.save(frame, os.fspath(path), compressionCodecClass, self.getNumPartitions())

    # An exact answer is within any bounds.

    def sumApprox(self: Any, timeout: int, confidence: float = 0.95) -> Any:
        return exactly(float(self.sum()), confidence)

    def meanApprox(self: Any, timeout: int, confidence: float = 0.95) -> Any:
        return exactly(self.mean(), confidence)

    def countApproxDistinct(self: Any, relativeSD: float = 0.05) -> int:
        return self.map(module.portable_hash).distinct().count()


class ContextMethods:
    _session: Any

    def emptyRDD(self) -> Any:
        return RDD(lineage.Stored(self._session, []), self, NoOpSerializer())

    def textFile(self: Any, name: str, minPartitions: int | None = None, use_unicode: bool = True) -> Any:
        lines = RDD(text_files.Lines(self._session, name, minPartitions or self.defaultMinPartitions), self, self.serializer)
        return lines if use_unicode else lines.map(str.encode)

    def wholeTextFiles(self: Any, path: str, minPartitions: int | None = None, use_unicode: bool = True) -> Any:
        files = text_files.whole(self._session, path).rdd.map(tuple)
        return files if use_unicode else files.map(lambda file: (file[0].encode(), file[1].encode()))

    def union(self: Any, rdds: list[Any]) -> Any:
        if any(rdd._jrdd_deserializer != rdds[0]._jrdd_deserializer for rdd in rdds):
            rdds = [rdd._reserialize() for rdd in rdds]
        return RDD(lineage.Union([rdd._jrdd for rdd in rdds]), self, rdds[0]._jrdd_deserializer)

    def runJob(self, rdd: Any, partitionFunc: Callable[..., Any], partitions: Any = None, allowLocal: bool = False) -> list[Any]:
        mapped = rdd.mapPartitions(partitionFunc)
        wanted = list(range(rdd.getNumPartitions()) if partitions is None else partitions)
        with deep_recursion():
            return [item for parts in lineage.runs(wanted) for item in mapped._jrdd.collect(parts, mapped._jrdd_deserializer)]

    def parallelize(self: Any, c: Iterable[Any], numSlices: int | None = None) -> Any:
        slices = self.defaultParallelism if numSlices is None else int(numSlices)
        if slices < 1:
            raise pyspark.errors.IllegalArgumentException("Positive number of partitions required")
        if isinstance(c, range) and c:
            return usual_parallelize(self, c, slices)
        items = c if isinstance(c, list) else list(c)
        # Spark cuts the list into batches, and then the batches into partitions.
        size, serializer = max(1, min(len(items) // slices, self._batchSize or 1024)), self._unbatched_serializer
        batches = math.ceil(len(items) / size)

        def records(partition: int) -> Iterator[bytes]:
            for n in range(partition * batches // slices, (partition + 1) * batches // slices):
                data = serializer.dumps(items[n * size : (n + 1) * size])
                yield struct.pack("!i", len(data)) + data

        return RDD(lineage.Stored(self._session, list(map(records, range(slices)))), self, BatchedSerializer(serializer, size))

    def _getJavaStorageLevel(self, storageLevel: Any) -> Any:
        if not isinstance(storageLevel, pyspark.StorageLevel):
            raise TypeError("storageLevel must be of type pyspark.StorageLevel")
        return storageLevel


usual_parallelize = pyspark.SparkContext.parallelize


class PythonRDD(lineage.Python):
    valueOfPair = staticmethod(lambda shuffled: shuffled)


def pairs(node: lineage.Node) -> Any:
    """RDD.partitionBy reaches the shuffle in these steps."""
    return types.SimpleNamespace(asJavaPairRDD=lambda: types.SimpleNamespace(partitionBy=lambda n: lineage.Shuffled(node, n)))


def adapt() -> None:
    graft(Methods, RDD)
    graft(ContextMethods, pyspark.SparkContext)
    for name in HADOOP.split():
        refusal = functools.wraps(getattr(RDD, name))(lambda *_, name=name, **__: refuse(f"RDD.{name}", "Hadoop's formats"))
        setattr(RDD, name, refusal)
    jvm.known.update(PythonRDD=PythonRDD, PairwiseRDD=pairs, PythonPartitioner=lambda count, _: count)
    # Nothing would take a combiner's StopIteration for the end of a partition either.
    module.Aggregator = lambda *functions: types.SimpleNamespace(**dict(zip(COMBINERS, functions, strict=True)))
    module.SCCallSiteSync = contextlib.nullcontext
    module._wrap_function = lambda _, function, reader, writer, profiler=None: pickled((function, None, reader, writer))
