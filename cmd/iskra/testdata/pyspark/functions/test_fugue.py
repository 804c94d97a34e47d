"""Fugue's own transform, with a PySpark session as its engine."""

import pandas as pd
import pytest
from fugue import transform
from pyspark.sql import SparkSession
from scipy.special import ndtr

DATA = pd.DataFrame({"id": [i % 7 for i in range(30_000)], "v": [(i * 37 % 1001) / 250 - 2 for i in range(30_000)]})


def cdf(df: pd.DataFrame) -> pd.DataFrame:
    return df.assign(v=ndtr(df.v))


def subtract_mean(df: pd.DataFrame) -> pd.DataFrame:
    return df.assign(v=df.v - df.v.mean())


@pytest.mark.parametrize(
    ("function", "partition", "expected"),
    [(cdf, None, cdf(DATA)), (subtract_mean, {"by": "id"}, DATA.assign(v=DATA.v - DATA.groupby("id").v.transform("mean")))],
)
def test_transform(function, partition, expected):
    spark = SparkSession.builder.getOrCreate()
    result = transform(spark.createDataFrame(DATA), function, schema="*", partition=partition, engine=spark).toPandas()
    pd.testing.assert_frame_equal(*(df.sort_values(["id", "v"], ignore_index=True) for df in (result, expected)))
