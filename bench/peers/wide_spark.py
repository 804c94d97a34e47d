"""Runs on Spark the wide benchmark's jobs that DuckDB has nothing like.

Usage: wide_spark.py DIR      (DIR is as bench/wide generates it)
Prints the peer, the job, the seconds and the answer. A job runs twice, and the second run counts.
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

from pyspark.sql import SparkSession

JOBS = Path(__file__).parent.parent / "wide" / "jobs" / "spark.sql"


def run(spark: SparkSession, statements: str, folder: Path) -> tuple[float, float]:
    out = tempfile.mkdtemp()
    start = time.perf_counter()
    for sql in statements.replace("{dir}", str(folder)).replace("{out}", out).split(";\n"):
        rows = spark.sql(sql).collect()
    seconds = time.perf_counter() - start
    spark.sql("DROP TABLE IF EXISTS written")
    shutil.rmtree(out)
    return seconds, rows[0][0] if rows else 0


def main(folder: Path) -> None:
    settings = {"spark.sql.shuffle.partitions": "2", "spark.sql.session.timeZone": "UTC", "spark.ui.enabled": "false"}
    spark = SparkSession.builder.config(map={**settings, "spark.driver.memory": "8g"}).getOrCreate()
    for table in ("events", "flat"):
        spark.read.parquet(str(folder / f"{table}.parquet")).createOrReplaceTempView(table)
    for job in JOBS.read_text(encoding="utf-8").split("\n\n"):
        title, statements = job.removeprefix("-- ").split("\n", 1)
        run(spark, statements, folder)
        seconds, answer = run(spark, statements, folder)
        print("pyspark", title.removesuffix(" ~"), f"{seconds:.4f}", f"{'~' if title.endswith('~') else '='}{answer}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
