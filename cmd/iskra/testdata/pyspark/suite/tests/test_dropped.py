"""The server frees what a program has dropped, and nothing that it can still use."""

import datetime
import decimal
import gc
import glob
import os
import tempfile

import pytest
from iskra_shim import broadcast
from pyspark.errors import AnalysisException
from pyspark.sql import Row
from pyspark.sql import functions as F


def spooled():
    return set(glob.glob(os.path.join(tempfile.gettempdir(), "iskra-server-*", "*")))


def large(spark, letter):
    return spark.createDataFrame([(letter * 2000,)] * 1000, "text string")


@pytest.mark.parametrize("count", [3000, 30_000], ids=["one batch", "several"])
def test_large_frames_keep_their_values(spark, count):
    schema = "n int, s string, d decimal(30,2), t date, a array<string>, m map<string,int>, p struct<x:double>, v void"
    day = datetime.date(2024, 2, 29)
    rows = [
        (n, "é" * (n % 40), decimal.Decimal(n) / 4, day, ["a", None] * (n % 3), {"k": n}, Row(x=n / 2), None)
        if n % 7
        else (None,) * 8
        for n in range(count)
    ]
    df = spark.createDataFrame(rows, schema)
    assert [tuple(row) for row in df.collect()] == rows
    assert [row.p for row in df.select("p").collect()] == [row[6] for row in rows]
    assert df.isLocal() and df.count() == count
    assert df.sameSemantics(spark.createDataFrame(rows, schema))
    assert not df.sameSemantics(spark.createDataFrame(rows[::-1], schema))
    assert df.cache().storageLevel.useMemory
    df.unpersist()


def test_only_the_rows_of_dropped_frames_go(spark):
    held = large(spark, "a")
    large(spark, "b").createOrReplaceTempView("viewed")
    derived, column = spark.sql("SELECT * FROM {df}", df=large(spark, "c")), large(spark, "d").text
    before = spooled()
    for _ in range(100):
        assert large(spark, "e").count() == 1000
    assert before and len(spooled() - before) < 90
    assert [df.first().text[0] for df in (held, spark.table("viewed"), derived)] == list("abc")
    with pytest.raises(AnalysisException):
        held.select(column)


def test_a_dropped_broadcast_lasts_as_long_as_its_function(spark):
    def register():
        names = spark.sparkContext.broadcast({0: "zero"})
        spark.udf.register("name_of", lambda n: names.value[n])
        return names.path

    path, unused = register(), spark.sparkContext.broadcast(1).path
    gc.collect()
    assert not os.path.exists(path) and not broadcast.names_of(unused)
    assert spark.range(1).select(F.expr("name_of(id)")).first()[0] == "zero"


def test_a_worker_forgets_dropped_broadcasts(spark):
    def loaded_with(value):
        shared = spark.sparkContext.broadcast(value)
        return spark.range(1).select(F.udf(lambda: shared.value and len(broadcast.loaded), "int")()).first()[0]

    for value in range(1, 6):
        gc.collect()
        assert loaded_with(value) == 1
