"""Every kind of Python function. Those not marked as iskra's own also pass on Spark 4.1.2."""

import os
import random
import signal
import threading
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from pyspark import SparkFiles
from pyspark.errors import AnalysisException, PySparkException, PythonException
from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F


@pytest.fixture(scope="module")
def spark():
    session = SparkSession.builder.getOrCreate()
    session.conf.set("spark.sql.shuffle.partitions", "2")
    yield session
    session.stop()


@pytest.fixture
def points(spark):
    return spark.createDataFrame([("a", 1.0), ("a", 3.0), ("b", 10.0), (None, 4.0)], "k string, v double")


def rows(df):
    return sorted(map(tuple, df.collect()), key=repr)


def total(df, column):
    return df.agg(F.sum(column)).first()[0]


@pytest.mark.parametrize("arrow", [False, True])
def test_row_functions(spark, arrow):
    less = F.udf(lambda a, b=1: a - b, "long", useArrow=arrow)
    df = spark.range(5, 6).select(less("id"), less(less("id"), F.lit(3)), less(b=F.col("id"), a=F.lit(7)))
    assert rows(df) == [(4, 1, 2)]
    assert df.columns == ["<lambda>(id)", "<lambda>(<lambda>(id), 3)", "<lambda>(b => id, a => 7)"]
    spark.udf.register("less", less)
    assert rows(spark.sql("SELECT less(b => 1, a => id) FROM range(4) WHERE LESS(id) > 0")) == [(1,), (2,)]
    with pytest.raises(AnalysisException, match="UNEXPECTED_POSITIONAL_ARGUMENT"):
        spark.sql("SELECT less(b => 1, 2)").collect()


def test_a_function_is_the_same_in_each_plan(spark):
    parity = F.udf(lambda n: n % 2, "int")
    assert rows(spark.range(5).groupBy(parity("id")).count()) == [(0, 3), (1, 2)]
    cached = spark.range(3).select(F.udf(lambda _: str(uuid.uuid4()))("id")).cache()
    assert rows(cached) == rows(cached)


@pytest.mark.parametrize("arrow", [False, True])
def test_unmarked_random_functions_run_for_each_row(spark, arrow):
    new_id = F.udf(lambda *_: os.urandom(16).hex(), useArrow=arrow)
    df = spark.range(30_000).select(new_id().alias("a"), new_id(F.lit(1)).alias("b"), new_id(F.col("id") % 2).alias("c"))
    assert rows(df.agg(*map(F.count_distinct, "abc"))) == [(30_000,) * 3]


def test_iskra_remembers_only_pure_functions(spark, tmp_path):
    def logged(name, draw):
        def f(n, text):
            os.write(log := os.open(tmp_path / name, os.O_WRONLY | os.O_APPEND | os.O_CREAT), b".")
            os.close(log)
            return [-1] if draw and random.random() > 2 else None if n is None else [n, len(text)]

        return F.udf(f, "array<long>")

    n, text = F.nullif(F.col("id") % 1000, F.lit(7)), F.repeat(F.lit("x"), (F.col("id") / 20_000).cast("int"))
    expected = F.when(n.isNotNull(), F.array(n, F.length(text)))
    for name, draw in ("default", False), ("pure", False), ("draws", True):
        spark.conf.set("spark.iskra.python.pureFunctions", name != "default")
        assert spark.range(60_000).where(~logged(name, draw)(n, text).eqNullSafe(expected)).count() == 0
    assert spark.range(30_000).where(logged("marked", False).asNondeterministic()(F.col("id") % 2, text).isNull()).count() == 0
    spark.conf.unset("spark.iskra.python.pureFunctions")
    assert (tmp_path / "marked").stat().st_size == 30_000 and (tmp_path / "default").stat().st_size == 60_000
    assert (tmp_path / "pure").stat().st_size < 30_000 and (tmp_path / "draws").stat().st_size >= 60_000


def test_vector_functions(spark):
    @F.pandas_udf("struct<half:double,text:string>")
    def parts(n: pd.Series) -> pd.DataFrame:
        return pd.DataFrame({"text": n.astype(str), "half": n / 2})

    @F.arrow_udf("int")
    def plus(a: pa.Array, b: pa.Array) -> pa.Array:
        return pc.add(a, b)

    df = spark.range(5000).select(parts("id").alias("p"), plus("id", b=F.lit(1)).alias("n"))
    assert rows(df.agg(F.sum("p.half"), F.max("p.text"), F.sum("n"))) == [(6248750.0, "999", 12502500)]


def test_iterators(spark):
    @F.pandas_udf("string")
    def set_up_once(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
        state = str(uuid.uuid4())
        for batch in batches:
            yield pd.Series([state] * len(batch))

    @F.pandas_udf("long")
    def reads_ahead(batches: Iterator[tuple[pd.Series, pd.Series]]) -> Iterator[pd.Series]:
        yield pd.concat([a * b for a, b in batches])

    @F.arrow_udf("long")
    def negated(batches: Iterator[pa.Array]) -> Iterator[pa.Array]:
        return map(pc.negate, batches)

    df = spark.range(0, 30_000, 1, 2)
    assert df.select(set_up_once("id")).distinct().count() <= 2
    assert total(df, negated(reads_ahead("id", F.lit(2)))) == -899_970_000


def test_aggregates(spark, points):
    @F.pandas_udf("double")
    def weighted(v: pd.Series, w: pd.Series) -> float:
        return (v * w).sum() / w.sum()

    @F.arrow_udf("double")
    def top(v: pa.Array) -> float:
        return pc.max(v).as_py()

    assert rows(points.groupBy("k").agg(weighted("v", w=F.col("v")))) == [("a", 2.5), ("b", 10.0), (None, 4.0)]
    assert rows(points.select(top("v"))) == [(10.0,)]
    assert rows(points.limit(0).select(top("v"))) == []
    sliding = Window.orderBy("v").rowsBetween(-1, 0)
    assert rows(points.select(weighted("v", F.lit(1)).over(sliding))) == [(1.0,), (2.0,), (3.5,), (7.0,)]
    spark.udf.register("top", top)
    assert rows(spark.sql("SELECT top(v) FROM {p} GROUP BY k", p=points)) == [(10.0,), (3.0,), (4.0,)]


def test_groups(points):
    centred = points.groupBy("k").applyInPandas(lambda df: df.assign(v=df.v - df.v.mean())[["v", "k"]], points.schema)
    assert rows(centred) == [("a", -1.0), ("a", 1.0), ("b", 0.0), (None, 0.0)]
    by_size = points.groupBy(F.col("v") > 3)
    counted = by_size.applyInPandas(lambda key, df: pd.DataFrame([(key[0], *df.shape)]), "big boolean, n int, width int")
    assert rows(counted) == [(False, 2, 2), (True, 2, 2)]
    assert rows(points.groupBy().applyInPandas(lambda df: pd.DataFrame(), "n int")) == []
    summed = by_size.applyInArrow(lambda key, t: pa.table({"s": [pc.sum(t["v"])], "big": [key[0]]}), "big boolean, s double")
    assert rows(summed) == [(False, 4.0), (True, 14.0)]

    def sizes(batches: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        yield pd.DataFrame({"n": [sum(map(len, batches))]})

    def same(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        yield from batches

    many = points.sparkSession.range(25_001).groupBy(F.col("id") % 2)
    assert rows(many.applyInPandas(sizes, "n int")) == [(12_500,), (12_501,)]
    assert total(many.applyInArrow(same, "id long"), "id") == 312_512_500


def test_cogroups(spark, points):
    both = points.groupBy("k").cogroup(spark.createDataFrame([("b", 1), ("c", 2)], "k string, n int").groupBy("k"))
    expected = [("a", 2, 0), ("b", 1, 1), ("c", 0, 1), (None, 1, 0)]
    schema = "k string, a long, b long"
    assert rows(both.applyInPandas(lambda key, a, b: pd.DataFrame([(key[0], len(a), len(b))]), schema)) == expected
    assert rows(both.applyInArrow(lambda key, a, b: pa.table({"k": [key[0]], "a": [len(a)], "b": [len(b)]}), schema)) == expected


def test_maps(spark):
    def odd(batches):
        for df in batches:
            yield df[df.id % 2 == 1]

    def twice(batches):
        for batch in batches:
            yield from (batch, batch)

    df = spark.range(25_000).mapInPandas(odd, "id long").mapInArrow(twice, "n long")
    assert total(df, "n") == 312_500_000
    assert len(df.limit(3).collect()) == 3
    assert df.where("n < 0").mapInPandas(odd, "id long").count() == 0


def test_foreach(points, tmp_path):
    points.foreach(lambda row: (tmp_path / str(row.v)).touch())
    points.foreachPartition(lambda part: [(tmp_path / f"p{row.v}").touch() for row in part])
    assert len(list(tmp_path.iterdir())) == 8


def test_exceptions(spark, points):
    def explode(*_):
        print("a print does no harm")
        os.write(1, b"nor does a write\n")
        raise KeyError("no such thing")

    for df in (
        points.select(F.udf(explode)("v")),
        points.groupBy("k").applyInPandas(lambda df: explode(), "n int"),
        points.mapInArrow(lambda batches: explode(), "n int"),
    ):
        with pytest.raises(PythonException, match=r"(?s)test_functions.py.*in explode.*KeyError: 'no such thing'"):
            df.collect()
    for message, df in {
        "StopIteration": points.select(F.udf(lambda _: next(iter(())))("v")),
        "SCHEMA_MISMATCH_FOR_PANDAS_UDF": points.select(F.pandas_udf(lambda v: v[:0], "double")("v")),
        "RESULT_COLUMN_NAMES_MISMATCH": points.groupBy("k").applyInPandas(lambda df: df, "k string, w double"),
    }.items():
        with pytest.raises(PythonException, match=message):
            df.collect()
    with pytest.raises(PySparkException):
        points.mapInArrow(lambda batches: batches, "k int, v double").collect()


def test_a_long_traceback_is_whole(points):
    def complain(_):
        raise ValueError("first " + "é" * 9000 + " last")

    with pytest.raises(PythonException, match=r"(?s)in complain.*ValueError: first é{9000} last"):
        points.select(F.udf(complain)("v")).collect()


def pid(spark):
    return spark.range(1).select(F.udf(lambda: os.getpid(), "int")()).first()[0]


def ends(process):
    for _ in range(500):
        try:
            os.kill(process, 0)
        except ProcessLookupError:
            return True
        time.sleep(0.02)
    return False


def test_iskra_outlives_a_worker(spark):
    with pytest.raises(PySparkException, match="exited unexpectedly.*exit status 3"):
        spark.range(1).select(F.udf(lambda: os._exit(3))()).collect()
    os.kill(idle := pid(spark), signal.SIGKILL)
    assert ends(idle) and pid(spark) != idle


def test_iskra_kills_a_stuck_worker(spark, tmp_path):
    def stick():
        (tmp_path / str(os.getpid())).touch()
        time.sleep(600)

    def interrupt():
        while not list(tmp_path.iterdir()):
            time.sleep(0.02)
        spark.interruptAll()

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(PySparkException, match="OPERATION_CANCELED"):
        spark.range(1).select(F.udf(stick)()).collect()
    assert ends(int(next(tmp_path.iterdir()).name))


def test_iskra_ends_workers_with_their_session(spark):
    other = SparkSession.builder.create()
    worker = pid(other)
    assert worker != pid(spark)
    other.stop()
    assert ends(worker)


def test_iskra_takes_artifacts(spark, tmp_path):
    (tmp_path / "shipped.py").write_text("WORD = 'from a module'")
    (tmp_path / "note.txt").write_text("and a file")
    spark.addArtifact(str(tmp_path / "shipped.py"), pyfile=True)
    spark.addArtifact(str(tmp_path / "note.txt"), file=True)
    read = F.udf(lambda: __import__("shipped").WORD + " " + Path(SparkFiles.get("note.txt")).read_text())
    assert rows(spark.range(1).select(read())) == [("from a module and a file",)]


def test_iskra_checks_the_version(spark):
    function = F.udf(lambda: "")()
    function._expr._function._python_ver = "2.7"
    with pytest.raises(PythonException, match="PYTHON_VERSION_MISMATCH"):
        spark.range(1).select(function).collect()


@pytest.mark.parametrize("arrow", [False, True])
@pytest.mark.parametrize("texts", [["a\0b", "", None, "\0"], ["é😀", "", None, "z"], ["x" * 150, "", None, "y"], [""]])
def test_strings_reach_a_row_function_and_come_back(spark, arrow, texts):
    df = spark.createDataFrame(list(enumerate(texts)), "n int, s string").coalesce(1)
    seen = df.select("n", F.udf(lambda s: s, useArrow=arrow)("s"), F.udf(ascii, useArrow=arrow)("s"))
    assert rows(seen) == [(n, s, ascii(s)) for n, s in enumerate(texts)]


def test_vectorized_functions_get_large_batches_and_keep_rows_together(spark):
    size = F.pandas_udf(lambda n: pd.Series([len(n)] * len(n)), "long")
    label = F.pandas_udf(lambda n, s: s + n.astype(str), "string")
    df = spark.range(0, 125_000, 1, 1).withColumn("s", F.when(F.col("id") % 7 > 0, F.lit("row number ")))
    df = df.withColumn("size", size("id")).withColumn("label", label("id", "s"))
    table = df.toArrow()
    assert table["id"].to_pylist() == list(range(125_000))
    assert table["label"].to_pylist() == [f"row number {n}" if n % 7 else None for n in range(125_000)]
    assert set(table["size"].to_pylist()) == {10_000, 5_000}
    assert df.where("size = 5000").count() == 5_000


def test_a_vectorized_function_sees_no_row_that_a_later_filter_drops(spark):
    def checked(n):
        if (n % 2).any():
            raise ValueError("odd number")
        return n

    df = spark.range(0, 125_000, 1, 1).withColumn("n", F.pandas_udf(checked, "long")("id"))
    assert total(df.where("id % 2 = 0"), "n") == 62_500 * 62_499
    with pytest.raises(PythonException, match="odd number"):
        total(df, "n")
