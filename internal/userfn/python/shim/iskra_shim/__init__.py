"""Gives a program under `iskra exec` the behaviour of classic PySpark, which has a JVM, on top of the Spark Connect client.

Workers and the launchers import some of these modules too, so this one loads PySpark's only when it is asked to.
"""

import importlib
import os
from typing import Any

OLDEST = (3, 5)


def adapt_pyspark(pyspark: Any) -> None:
    if tuple(map(int, pyspark.__version__.split(".")[:2])) < OLDEST:
        raise ImportError(f"iskra needs PySpark 3.5 or later, and this is {pyspark.__version__}.")
    for module in "disguise", "install":
        importlib.import_module(f"iskra_shim.{module}").adapt()


def adapt_delta(_: Any) -> None:
    importlib.import_module("iskra_shim.delta_tables").adapt()


def adapt_pytest_spark(config: Any) -> None:
    """The plugin would take SPARK_REMOTE for a sign that there is no SparkContext."""
    builder = config.SparkConfigBuilder
    is_remote = builder.is_spark_connect
    builder.is_spark_connect = staticmethod(lambda: is_remote() and builder.spark_connect_url != os.environ["ISKRA_REMOTE"])
