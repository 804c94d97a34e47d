"""Order, partitions and calls on several threads. Those not marked as iskra's own also pass on Spark 4.1.2."""

import os

import pandas as pd
import pyarrow.parquet as pq
import pytest
from pyspark.sql import Observation, SparkSession, Window
from pyspark.sql import functions as F

ROWS = 300_000


@pytest.fixture(scope="module")
def spark():
    return SparkSession.builder.getOrCreate()


@pytest.fixture(scope="module")
def events(spark, tmp_path_factory):
    path = str(tmp_path_factory.mktemp("events") / "events")
    numbers = spark.range(ROWS).selectExpr("id", "id % 50 AS shop", f"id * 7919 % {ROWS} AS at")
    numbers.write.option("maxRecordsPerFile", 40_000).parquet(path)
    return spark.read.parquet(path)


def test_row_ids_are_the_same_in_every_action(events):
    keyed = events.select("at").distinct().withColumn("key", F.monotonically_increasing_id())
    assert len({keyed.agg(F.bit_xor(F.xxhash64("at", "key"))).first()[0] for _ in range(3)}) == 1


def test_iskra_sql_takes_its_seeds_when_the_frame_is_made(spark):
    query = "SELECT uuid(), rand() FROM range(100)"
    frame = spark.sql(query)
    assert frame.collect() == frame.collect() != spark.sql(query).collect()


def test_a_sort_reaches_each_group(events):
    def in_order(rows):
        return pd.DataFrame({"ok": [rows["at"].is_monotonic_increasing]})

    groups = events.repartition("shop").sortWithinPartitions("at").groupBy("shop").applyInPandas(in_order, "ok boolean")
    assert [row.ok for row in groups.collect()] == [True] * 50


def test_a_window_orders_an_aggregate_on_its_key(events):
    ranked = events.withColumn("n", F.row_number().over(Window.partitionBy("shop").orderBy("at")))
    lists = ranked.groupBy("shop").agg(F.collect_list("n").alias("ns"))
    assert lists.where("ns != sequence(1, size(ns))").count() == 0


def test_the_first_of_a_union_is_kept(events):
    new, old = events.where("id % 2 = 0").withColumn("new", F.lit(True)), events.withColumn("new", F.lit(False))
    assert new.union(old).dropDuplicates(["id"]).where("new").count() == ROWS // 2


def test_a_function_is_called_for_each_partition(events):
    def count(batches):
        yield pd.DataFrame({"n": [sum(map(len, batches))]})

    for frame, calls in (events.repartition(7), 7), (events.repartition(9, "shop"), 9), (events.repartition(6).coalesce(1), 1):
        sizes = [row.n for row in frame.mapInPandas(count, "n long").collect()]
        assert (len(sizes), sum(sizes)) == (calls, ROWS)


def test_each_partition_is_a_sorted_file(events, tmp_path):
    events.repartition(5).sortWithinPartitions("at").write.parquet(str(tmp_path / "out"))
    times = [pq.read_table(file)["at"].to_pandas() for file in (tmp_path / "out").glob("*.parquet")]
    assert [t.is_monotonic_increasing for t in times] == [True] * 5 and sum(map(len, times)) == ROWS


def test_observe_measures_the_run_of_the_action(spark, tmp_path):
    def logged(n):
        os.write(log := os.open(tmp_path / "calls", os.O_WRONLY | os.O_APPEND | os.O_CREAT), b".")
        os.close(log)
        return n

    seen = Observation()
    rows = spark.range(500).select(F.udf(logged, "long")("id").alias("n")).observe(seen, F.sum("n").alias("total")).collect()
    assert seen.get["total"] == sum(row.n for row in rows) and (tmp_path / "calls").stat().st_size == 500


def test_iskra_frame_keeps_its_files_after_an_append(spark, tmp_path):
    path = str(tmp_path / "ids")
    spark.range(10).write.parquet(path)
    stored = spark.read.parquet(path)
    spark.range(15).join(stored, "id", "anti").write.mode("append").parquet(path)
    assert (stored.count(), spark.read.parquet(path).count()) == (10, 15)
