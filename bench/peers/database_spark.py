"""Spark's side of bench/database, with its usual tuning, and after a small write and read that warm it up.

Usage: database_spark.py FILE SCRATCH URL
"""

import sys
import time

from pyspark.sql import SparkSession


def main(file: str, scratch: str, url: str) -> None:
    spark = SparkSession.builder.config(map={"spark.driver.memory": "8g", "spark.ui.enabled": "false",
                                             "spark.driver.extraClassPath": "/usr/share/java/postgresql.jar"}).getOrCreate()
    options = {"url": url, "dbtable": "iskra_bench", "fetchsize": "10000", "batchsize": "10000", "reWriteBatchedInserts": "true"}
    halves = {"partitionColumn": "id", "lowerBound": "0", "upperBound": "5000000", "numPartitions": "2"}
    rows, out = spark.read.parquet(file), scratch + "/read"
    rows.limit(100_000).write.format("jdbc").options(**options).mode("overwrite").save()
    spark.read.format("jdbc").options(**options).load().write.mode("overwrite").parquet(out)
    start = time.perf_counter()
    rows.write.format("jdbc").options(**options).mode("overwrite").save()
    print("spark write", time.perf_counter() - start)
    spark.read.format("jdbc").options(**options).load().count()
    for row, more in (("read", {}), ("read in two partitions", halves)):
        start = time.perf_counter()
        spark.read.format("jdbc").options(**options, **more).load().write.mode("overwrite").parquet(out)
        seconds = time.perf_counter() - start
        print("spark", row, seconds, f"={spark.read.parquet(out).selectExpr('sum(hash(*))').collect()[0][0]}")


if __name__ == "__main__":
    main(*sys.argv[1:])
