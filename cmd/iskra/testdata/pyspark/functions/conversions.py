"""Prints what Python functions are given, and what becomes of their results.

conversions.txt is its output on Spark 4.1.2: TZ=UTC SPARK_REMOTE=sc://… python conversions.py
"""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
from pyspark.errors import PySparkException
from pyspark.sql import Row, SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.getOrCreate()
spark.conf.set("spark.sql.session.timeZone", "Asia/Kolkata")

INPUTS = spark.sql("""
  SELECT * FROM VALUES
    (true, 1Y, 2S, 3, 4L, 0.1F, -0D, 1.50BD, 'żó', X'00FF', DATE'1500-03-01', TIMESTAMP'2024-03-10 01:02:03.000004',
     TIMESTAMP_NTZ'1969-12-31 23:59:59.5', INTERVAL '1 02' DAY TO HOUR, array(1, NULL), map('k', array(DATE'2020-01-02')),
     named_struct('a', 1, 'b', named_struct('t', TIMESTAMP'2020-01-01')), array(named_struct('x', X'01')), NULL),
    (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)
""").coalesce(1)


def described(x):
    return f"{type(x).__name__} {x!r}"


def described_series(s):
    rows = s.to_dict("records") if isinstance(s, pd.DataFrame) else s
    return pd.Series([f"{getattr(s, 'dtype', 'frame')} {described(x)}" for x in rows])


def described_array(a):
    import pyarrow as pa

    return pa.array([f"{a.type} {x!r}" for x in a.to_pylist()])


for name, function in [
    ("udf", F.udf(described)),
    ("useArrow", F.udf(described, useArrow=True)),
    ("pandas", F.pandas_udf(described_series, "string")),
    ("arrow", F.arrow_udf(described_array, "string")),
]:
    for values in zip(*INPUTS.select([function(c) for c in INPUTS.columns]).collect(), strict=True):
        print(name, "gets", *values, sep=" | ")

PLAIN = [None, True, 7, 300, -(2**31) - 1, 2**63, 1.5, "12", Decimal("1.005"), [1, "a"], b"ab"]
MOMENT = dt.datetime(2024, 5, 6, 7, 8, 9, 10)
# Each list of results is one query.
RESULTS = [
    *((t, PLAIN) for t in ("boolean", "tinyint", "int", "bigint", "float", "double", "decimal(5,2)", "binary")),
    ("string", [*PLAIN[:-1], 1e7, 1.25e-5, float("nan"), -0.0, {"a": [None, 2.0]}, "", "é\U0001f600", Decimal("1E+3")]),
    ("float", [0.1, 1e300, float("nan")]),
    ("decimal(5,2)", [Decimal("-0.005"), Decimal("999.994")]),
    ("decimal(38,0)", [Decimal("9" * 38)]),
    ("decimal(5,2)", [Decimal("999.995")]),
    ("date", [MOMENT, MOMENT.date(), None]),
    ("date", ["2024-01-01"]),
    ("timestamp", [MOMENT, MOMENT.replace(tzinfo=dt.timezone(dt.timedelta(hours=2)))]),
    ("timestamp_ntz", [MOMENT]),
    ("interval day to second", [dt.timedelta(days=-1, microseconds=1)]),
    ("array<int>", [[1, None, "x", 2.0], (3,), [], {4}, "ab", 5, None]),
    ("array<array<string>>", [[[1], None, []], [("a", True)]]),
    ("map<string,double>", [{"a": 1.0}, {1: 1}, {}, [("a", 1.0)], None]),
    ("struct<a:int,b:string>", [(1, "x"), ["y", 2], {"b": "z"}, Row(b=5, a=6), None]),
    ("struct<a:int,b:string>", [(1,)]),
    ("struct<a:int,b:string>", [3]),
    ("array<struct<d:date>>", [[{"d": MOMENT.date()}, None]]),
    ("double", [np.float64(1)]),
    ("string", [np.str_("a")]),
]
for kind, results in RESULTS:
    column = F.udf(lambda i, results=results: results[i], kind)("id")
    text = F.hex(column) if kind == "binary" else column.cast("string")
    try:
        outcome = [row[0] for row in spark.range(0, len(results), 1, 1).select(text).collect()]
    except PySparkException:
        outcome = "fails"
    print(kind, "from", ascii(results), "is", ascii(outcome))
