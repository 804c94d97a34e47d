"""What programs for PySpark with a JVM rely on, and Spark Connect does otherwise."""

import pytest
from pyspark import SparkFiles, __version__
from pyspark.errors import AnalysisException
from pyspark.sql import functions as F


def test_errors_come_where_a_frame_is_built(spark, tmp_path):
    df = spark.createDataFrame([(1, (2,))], "n int, size struct<w:int>")
    for build in (
        lambda: spark.read.parquet(str(tmp_path / "missing")),
        lambda: spark.table("missing"),
        lambda: df.select("missing"),
        lambda: df.withColumn("m", F.col("size") + 1),
        lambda: df.groupBy("missing").count(),
        lambda: df.union(df.select("n")),
        lambda: df["size.missing"],
    ):
        with pytest.raises(AnalysisException):
            build()
    assert df.select(df["size.w"], df["N"]).first() == (2, 1)


def test_a_frame_keeps_the_view_that_it_was_made_from(spark):
    spark.range(1, 2).createOrReplaceTempView("step")
    frames = [spark.table("step")]
    for _ in range(3):
        frames.append(spark.sql("SELECT id * 2 AS id FROM step"))
        frames[-1].createOrReplaceTempView("step")
    spark.catalog.dropTempView("step")
    assert [frame.first().id for frame in frames] == [1, 2, 4, 8]
    first, last = frames[0], frames[-1]
    assert first.join(last, first.id < last.id).select(last.id).first().id == 8


def test_a_cached_view_is_one_with_its_frame(spark):
    spark.range(2).createOrReplaceTempView("kept")
    spark.table("kept").cache()
    assert spark.catalog.isCached("kept")


def test_context(spark, tmp_path):
    (tmp_path / "unit.txt").write_text("kg")
    spark.sparkContext.addFile(str(tmp_path / "unit.txt"))

    def unit():
        with open(SparkFiles.get("unit.txt")) as file:
            return file.read()

    assert unit() == spark.range(1).select(F.udf(unit)()).first()[0] == "kg"
    assert spark.sparkContext.master == spark.conf.get("spark.master") == "local[2]"


@pytest.mark.skipif(__version__ < "4", reason="Column.outer is new in 4.0")
def test_outer_columns_wait_for_their_query(spark):
    smaller = spark.range(5).where(F.col("id") < F.col("top").outer()).select(F.count("*"))
    assert spark.range(3, 4).toDF("top").select(smaller.scalar()).first()[0] == 3


def test_new_session(spark):
    spark.range(1).createOrReplaceTempView("mine")
    other = spark.newSession()
    assert other.conf.get("spark.app.name") == "shop"
    with pytest.raises(AnalysisException):
        other.table("mine")


def test_the_last_of_two_spellings_of_an_option_counts(spark, tmp_path):
    path = str(tmp_path / "out")
    spark.createDataFrame([(1, 2)]).write.option("SEP", ",").options(sep=";").csv(path)
    assert spark.read.option("SEP", ",").csv(path, sep=";").collect() == [("1", "2")]


def test_an_overwrite_of_a_table_refuses_an_unknown_option(spark, tmp_path):
    spark.range(2).write.option("path", str(tmp_path / "guarded")).saveAsTable("guarded")
    writer = spark.range(1).write.mode("overwrite").option("replaceWhere", "id = 0")
    for write in writer.saveAsTable, writer.insertInto:
        with pytest.raises(Exception, match="replaceWhere"):
            write("guarded")
    assert spark.table("guarded").count() == 2
    spark.sql("DROP TABLE kept")
