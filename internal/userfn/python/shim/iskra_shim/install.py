"""Puts the shim's classes, and Spark Connect's, where a program looks for the classic ones."""

import importlib
import sys
from typing import Any

import pyspark

from . import accumulators, broadcast, errors, frame, session
from .support import HAS_RDDS, VERSION

# Spark Connect has its own of each of these classes, in a module of the same name.
TWINS = {
    "group": ["GroupedData"],
    "readwriter": ["DataFrameReader", "DataFrameWriter", "DataFrameWriterV2"],
    "catalog": ["Catalog"],
    "udf": ["UDFRegistration"],
    "udtf": ["UDTFRegistration"],
}
# Before Spark 4.0, these share no parent with Spark Connect's.
SIBLINGS = {"column": ["Column"], "window": ["WindowSpec"], "dataframe": ["DataFrameNaFunctions", "DataFrameStatFunctions"]}


def module(*parts: str) -> Any:
    return importlib.import_module(".".join(("pyspark.sql", *parts)))


def replacements() -> dict[type, type]:
    found = {
        module("session").SparkSession: session.SparkSession,
        module("conf").RuntimeConfig: module("connect.conf").RuntimeConf,
        pyspark.accumulators.Accumulator: accumulators.Accumulator,
        **errors.replacements(),
    }
    tables = [((), TWINS)]
    if HAS_RDDS:
        classic: Any = ("classic",) if VERSION >= (4, 0) else ()
        tables.append((classic, SIBLINGS))
        found[module(*classic, "dataframe").DataFrame] = frame.DataFrame
        found[pyspark.Broadcast] = broadcast.Broadcast
    for package, table in tables:
        for name, classes in table.items():
            found |= {getattr(module(*package, name), c): getattr(module("connect", name), c) for c in classes}
    return found


def adapt() -> None:
    names = ["columns", "context", "errors", "frame", "functions", "grouped", "readwriter"]
    names += ["rdd", "sql_context", "threads"] if HAS_RDDS else []
    names += ["observation"] if VERSION < (4, 0) else []
    for name in names:
        importlib.import_module(f"iskra_shim.{name}").adapt()
    found = replacements()
    for name, loaded in list(sys.modules.items()):
        if name.partition(".")[0] == "pyspark" and "connect" not in name:
            for attribute, value in list(vars(loaded).items()):
                if isinstance(value, type) and value in found:
                    setattr(loaded, attribute, found[value])
    # Libraries also tell a class by its name.
    for classic in module("session").SparkSession, *([frame.DataFrame] if HAS_RDDS else []):
        classic.__module__ = next(old.__module__ for old, new in found.items() if new is classic)
