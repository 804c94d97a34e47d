"""Where a Column of Spark Connect's differs from a classic one."""

import functools
from typing import Any

import pyspark.errors.utils
from pyspark.sql.connect import plan
from pyspark.sql.connect.column import Column

from .held import Analysis
from .support import VERSION, deep_recursion, refuse


def adapt() -> None:
    get_field = Column.__getattr__

    def get_field_or_refuse(column: Any, name: str) -> Any:
        return refuse("Column._jc", "the JVM") if name == "_jc" else get_field(column, name)

    Column.__getattr__ = get_field_or_refuse
    if VERSION < (4, 0):
        return
    # The server does not read where each column was written, which is slow to find.
    pyspark.errors.utils._enable_debugging_cache = False
    outer = Column.outer

    @functools.wraps(outer)
    def note_outer(column: Any) -> Any:
        Analysis.has_outer_columns = True
        return outer(column)

    Column.outer = note_outer
    plan.LogicalPlan._collect_references = staticmethod(deep_recursion()(plan.LogicalPlan._collect_references))
