import subprocess
import sys

import pytest
from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    return (
        SparkSession.builder.config("spark.sql.extensions", "io.delta.sql.DeltaSparkSessionExtension")
        .config("spark.sql.catalog.spark_catalog", "org.apache.spark.sql.delta.catalog.DeltaCatalog")
        .config("spark.sql.warehouse.dir", str(tmp_path_factory.mktemp("warehouse")))
        .config("spark.sql.catalog.lake", "org.apache.iceberg.spark.SparkCatalog")
        .config("spark.sql.catalog.lake.type", "hadoop")
        .config("spark.sql.catalog.lake.warehouse", str(tmp_path_factory.mktemp("lake")))
        .getOrCreate()
    )


def rows(df):
    return sorted(tuple(row) for row in df.collect())


def pairs(spark, *values):
    return spark.createDataFrame(values, "k string, v int")


def test_paths(spark, tmp_path):
    path = str(tmp_path)
    pairs(spark, ("a", 1), ("b", 2)).write.format("delta").partitionBy("k").save(path)
    df = spark.read.format("delta").load(path)
    pairs(spark, ("a", 3)).write.format("delta").mode("overwrite").option("replaceWhere", "k = 'a'").save(path)
    assert rows(df) == [("a", 3), ("b", 2)]
    assert rows(spark.read.format("delta").option("versionAsOf", 0).load(path)) == [("a", 1), ("b", 2)]
    with pytest.raises(AnalysisException, match="mergeSchema"):
        df.withColumn("more", F.lit(1)).write.format("delta").mode("append").save(path)


@pytest.mark.parametrize("table, using", [("pairs", "delta"), ("lake.db.pairs", "iceberg")])
def test_write_to(spark, table, using):
    pairs(spark, ("a", 1), ("b", 2), ("c", 3)).writeTo(table).using(using).partitionedBy(F.col("k")).createOrReplace()
    pairs(spark, ("d", 4)).writeTo(table).append()
    pairs(spark, ("a", 5)).writeTo(table).overwritePartitions()
    pairs(spark, ("e", 2)).writeTo(table).overwrite(F.col("v") == 2)
    assert rows(spark.table(table)) == [("a", 5), ("c", 3), ("d", 4), ("e", 2)]
    source = pairs(spark, ("a", 10), ("f", 6))
    if hasattr(source, "mergeInto"):
        merge = source.alias("s").mergeInto(table, F.expr("pairs.k = s.k"))
        merge = merge.whenMatched().update({"v": F.expr("pairs.v + s.v")})
        merge.whenNotMatched().insertAll().whenNotMatchedBySource().delete().merge()
        assert rows(spark.table(table)) == [("a", 15), ("f", 6)]


def test_delta_table(spark, tmp_path):
    tables = pytest.importorskip("delta.tables", reason="conda-forge has delta-spark only for PySpark 3.5")
    pairs(spark, ("a", 1), ("b", 2), ("c", 3)).write.format("delta").save(str(tmp_path))
    table, source = tables.DeltaTable.forPath(spark, str(tmp_path)), pairs(spark, ("a", 10), ("d", 4))
    target = table.toDF()
    merge = table.merge(source, target["k"] == source["k"])
    merge.whenMatchedUpdate(set={"v": target["v"] + source["v"]}).whenNotMatchedInsertAll().execute()
    table.update("k = 'b'", {"v": "-v"})
    table.delete(F.col("k") == "c")
    assert rows(target) == [("a", 11), ("b", -2), ("d", 4)]
    assert [row.operation for row in table.history().collect()] == ["DELETE", "UPDATE", "MERGE", "WRITE"]
    table.restoreToVersion(0)
    assert rows(target) == [("a", 1), ("b", 2), ("c", 3)]


def test_hive_support_keeps_tables(tmp_path):
    program = f"""
from pyspark.sql import SparkSession
spark = SparkSession.builder.config("spark.sql.warehouse.dir", {str(tmp_path)!r}).enableHiveSupport().getOrCreate()
spark.range(2).write.mode("append").saveAsTable("kept")
print(spark.table("kept").count())
"""
    assert [subprocess.check_output([sys.executable, "-c", program], text=True) for _ in range(2)] == ["2\n", "4\n"]
