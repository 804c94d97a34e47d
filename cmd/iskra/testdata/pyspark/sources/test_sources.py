import datetime
import sqlite3

import pytest
from pyspark.sql import SparkSession


@pytest.fixture(scope="module")
def spark():
    return SparkSession.builder.getOrCreate()


def test_jdbc(spark, tmp_path):
    url, properties = f"jdbc:sqlite:{tmp_path}/shop.db", {"driver": "org.sqlite.JDBC", "user": "me", "password": "mine"}
    spark.range(10_000).selectExpr("id", "string(id % 7) AS name").write.jdbc(url, "t", properties=properties)
    spark.createDataFrame([(10_000, None)], "id long, name string").write.jdbc(url, "t", "append", properties)
    assert sqlite3.connect(tmp_path / "shop.db").execute("SELECT count(*), count(name) FROM t").fetchone() == (10_001, 10_000)
    assert spark.read.jdbc(url, "t", "id", 0, 5000, 4, properties=properties).distinct().count() == 10_001
    assert spark.read.jdbc(url, "t", predicates=["id < 2", "id = 1 OR name IS NULL"], properties=properties).count() == 4
    assert spark.read.jdbc(url, "(SELECT max(id) AS m FROM t) q").first().m == 10_000
    spark.read.format("jdbc").options(url=url, query="SELECT name FROM t WHERE id = 8").load() \
        .write.format("jdbc").options(url=url, dbtable="t").mode("overwrite").save()
    assert [tuple(row) for row in spark.read.jdbc(url, "t").collect()] == [("1",)]


def test_excel(spark, tmp_path):
    rows = [("007", datetime.date(2024, 2, 29))]
    report = spark.createDataFrame(rows, "code string, day date")
    report.write.format("excel").option("sheet", "Q1").save(str(tmp_path / "report"))
    read = spark.read.format("excel").option("dataAddress", "'Q1'!A1").load(str(tmp_path / "report"))
    assert [tuple(row) for row in read.collect()] == rows
