"""Runs TPC queries on Spark, and writes each result as Parquet.

Usage: tpc_spark.py DIR OUT      (DIR holds TABLE.parquet and queries/NAME.sql)
With SPARK_REMOTE set, it runs on that server. Prints each query's name and seconds.
"""

import os
import sys
import time
from pathlib import Path

from pyspark.sql import SparkSession


def main(folder: Path, out: Path) -> None:
    builder = SparkSession.builder.config(map={"spark.sql.shuffle.partitions": "4", "spark.sql.session.timeZone": "UTC"})
    if "SPARK_REMOTE" not in os.environ:
        builder = builder.config(map={"spark.driver.memory": "8g", "spark.ui.enabled": "false"})
    spark = builder.getOrCreate()
    for table in folder.glob("*.parquet"):
        spark.read.parquet(str(table)).createOrReplaceTempView(table.stem)
    for query in sorted((folder / "queries").glob("*.sql")):
        start = time.perf_counter()
        result = spark.sql(query.read_text(encoding="utf-8"))
        result = result.toDF(*(f"c{i}" for i in range(len(result.columns))))
        result.write.mode("overwrite").parquet(str(out / f"{query.stem}.parquet"))
        print("pyspark", query.stem, f"{time.perf_counter() - start:.4f}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
