"""What iskra refuses, and what it takes further than Spark's stack would."""

import functools
import os

import pytest
from pyspark.sql import SparkSession
from pyspark.sql import functions as F


@pytest.mark.parametrize(
    ("use", "name"),
    [
        (lambda spark: spark._jvm.java.io.File("x"), "_jvm.java.io.File"),
        (lambda spark: spark.sparkContext._jsc.hadoopConfiguration(), "hadoopConfiguration"),
        (lambda spark: spark.range(1)._jdf.queryExecution(), "_jdf.queryExecution"),
        (lambda spark: spark.sparkContext.sequenceFile("x"), "sequenceFile"),
        (lambda spark: spark.range(1).rdd.saveAsPickleFile("x"), "saveAsPickleFile"),
        (lambda spark: spark.range(1).rdd.barrier().mapPartitions(iter).collect(), "barrier"),
    ],
)
def test_the_jvm_is_refused_by_name(spark, use, name):
    with pytest.raises(NotImplementedError, match=name):
        use(spark)


def test_long_loops(spark):
    frame = functools.reduce(lambda df, _: df.withColumn("id", df.id + 1), range(3000), spark.range(1))
    assert frame.first().id == 3000
    frames = [spark.createDataFrame([(n,)], "n int") for n in range(1100)]
    assert functools.reduce(lambda a, b: a.unionByName(b), frames).agg(F.sum("n")).first()[0] == 1099 * 550
    sc = spark.sparkContext
    rdd = functools.reduce(lambda a, n: a.union(sc.parallelize([n], 1)), range(1100), sc.emptyRDD())
    assert rdd.getNumPartitions() == 1100 and rdd.take(3) == [0, 1, 2]


def test_a_plugin_may_pass_the_url(spark):
    assert SparkSession.builder.remote(os.environ["SPARK_REMOTE"]).getOrCreate() is spark


def test_a_failed_job_adds_nothing_to_an_accumulator(spark):
    count = spark.sparkContext.accumulator(0)
    with pytest.raises(Exception, match="ZeroDivisionError"):
        spark.sparkContext.parallelize([1, 0], 1).foreach(lambda n: count.add(1 / n))
    spark.sparkContext.parallelize([1], 1).foreach(count.add)
    assert count.value == 1
