"""Where a Column of Spark Connect's differs from a classic one."""

import functools
from typing import Any

import pyspark.errors.utils
from pyspark.sql.connect import plan
from pyspark.sql.connect.column import Column

from .held import Analysis
from .jvm import JavaColumn
from .support import VERSION, deep_recursion


def adapt() -> None:
    Column._jc = property(JavaColumn)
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
