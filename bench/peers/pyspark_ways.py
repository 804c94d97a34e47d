"""Times each way in which a PySpark program moves rows between the engine and Python.

Usage: pyspark_ways.py PEER FLAT.parquet [PATTERN]
PEER only labels the lines. With SPARK_REMOTE set, as under iskra exec, the program runs on that server.
Each way runs twice and the second run counts, so that neither a cold JVM nor the start of a worker does.
"""

import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F


def total(df: DataFrame, column: Any = "v") -> float:
    return float(df.agg(F.sum(column)).collect()[0][0])


def moves(spark: SparkSession, rows: DataFrame) -> dict[str, Callable[[], float]]:
    some = rows.where("id % 10 = 0")
    frame = some.select("id", "kind", "amount", "email").toPandas()
    return {
        "collect": lambda: len(some.collect()),
        "toPandas": lambda: len(rows.drop("price").toPandas()),
        "toArrow": lambda: rows.toArrow().num_rows,
        "createDataFrame": lambda: total(spark.createDataFrame(frame), "id"),
    }


def functions(rows: DataFrame) -> dict[str, Callable[[], float]]:
    def domain(email: str | None) -> str | None:
        return email.partition("@")[2] if email else None

    def scaled(amount: pd.Series, qty: pd.Series) -> pd.Series:
        return amount * qty

    def doubled(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
        return (amount * 2 for amount in batches)

    def scaled_arrow(amount: pa.Array, qty: pa.Array) -> pa.Array:
        return pc.multiply(amount, qty)

    def spread(amount: pd.Series) -> float:
        return float(amount.max() - amount.min())

    def centred(group: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame({"v": (group.amount - group.amount.mean()).abs()})

    def largest(group: pa.Table) -> pa.Table:
        return pa.table({"v": [pc.max(group["amount"]).as_py()]})

    def frames(batches: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        return (pd.DataFrame({"v": batch.amount * batch.qty}) for batch in batches)

    def arrays(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        return (pa.record_batch({"v": pc.multiply(batch["amount"], batch["qty"])}) for batch in batches)

    api: Any = F  # the stubs have no overload for most of these forms
    numbers: Any = rows.select("shop", "amount", "qty")
    shops = numbers.groupBy("shop")
    return {
        "udf": lambda: total(rows, F.length(F.udf(domain, useArrow=False)("email"))),
        "udf with useArrow": lambda: total(rows, F.length(F.udf(domain, useArrow=True)("email"))),
        "pandas_udf": lambda: total(rows, api.pandas_udf(scaled, "double")("amount", "qty")),
        "pandas_udf of an iterator": lambda: total(rows, api.pandas_udf(doubled, "double")("amount")),
        "arrow_udf": lambda: total(rows, api.arrow_udf(scaled_arrow, "double")("amount", "qty")),
        "pandas_udf aggregate": lambda: total(shops.agg(api.pandas_udf(spread, "double")("amount").alias("v"))),
        "applyInPandas": lambda: total(shops.applyInPandas(centred, "v double")),
        "applyInArrow": lambda: total(shops.applyInArrow(largest, "v double")),
        "mapInPandas": lambda: total(numbers.mapInPandas(frames, "v double")),
        "mapInArrow": lambda: total(numbers.mapInArrow(arrays, "v double")),
    }


def main(peer: str, path: str, pattern: str = "") -> None:
    builder = SparkSession.builder.config("spark.sql.execution.arrow.pyspark.enabled", "true")
    if "SPARK_REMOTE" not in os.environ:
        builder = builder.config(map={"spark.driver.memory": "8g", "spark.driver.maxResultSize": "0", "spark.ui.enabled": "false",
                                      "spark.sql.shuffle.partitions": "4"})
    spark = builder.getOrCreate()
    rows = spark.read.parquet(path)
    for name, way in (moves(spark, rows) | functions(rows)).items():
        if re.search(pattern, name):
            way()
            start = time.perf_counter()
            answer = way()
            print(peer, name, f"{time.perf_counter() - start:.4f} ={answer}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
