"""Runs files of Python statements in one session, and prints the value or the error of each expression.

The test compares what this prints on classic Spark and on iskra. Usage: run.py FILE...
"""

import ast
import os
import sys
import tempfile
import warnings

import pandas as pd
from pyspark import RDD, __version__
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

PRELUDE = """
import copy, datetime, decimal, glob, operator, os
import numpy as np, pandas as pd, pyarrow as pa, pyspark
from pyspark.sql import Row, SparkSession, Window, functions as F, types as T
"""


def text(value):
    if isinstance(value, DataFrame):
        fields = [f"{f.name} {f.dataType.simpleString()}{'' if f.nullable else ' not null'}" for f in value.schema]
        return f"{fields} {sorted(repr(tuple(row)) for row in value.collect())}"
    if isinstance(value, RDD):
        return repr(value.glom().collect())
    if isinstance(value, pd.DataFrame):
        return repr([(name, str(column.dtype), column.tolist()) for name, column in value.items()])
    return repr(value)


def outcome(code, names):
    try:
        return text(eval(code, names))
    except Exception as error:
        kind = type(error).__name__
        # Only PySpark's own errors have the same condition in each version.
        own = isinstance(error, PySparkException) and kind.startswith("PySpark")
        return f"raises {kind}" + (f" {error.getErrorClass()}" if own else "")


def main(paths):
    warnings.simplefilter("ignore")
    sources = [(path, open(path).read()) for path in paths]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        settings = {"spark.sql.shuffle.partitions": 2, "spark.ui.enabled": False, "spark.ui.showConsoleProgress": False}
        spark = SparkSession.builder.master("local[2]").appName("classic").config(map=settings).getOrCreate()
        spark.sparkContext.setLogLevel("OFF")
        for path, source in sources:
            names = {"spark": spark, "sc": spark.sparkContext, "VERSION": tuple(map(int, __version__.split(".")[:2]))}
            exec(PRELUDE, names)
            run(ast.parse(source).body, path, names)


def run(statements, path, names):
    for node in statements:
        if isinstance(node, ast.If):
            run(node.body if eval(ast.unparse(node.test), names) else node.orelse, path, names)
        elif isinstance(node, ast.Expr):
            print(ast.unparse(node), "=>", outcome(compile(ast.Expression(node.value), path, "eval"), names), flush=True)
        else:
            exec(compile(ast.Module([node], []), path, "exec"), names)


main(sys.argv[1:])
