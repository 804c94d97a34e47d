"""Where a Column of Spark Connect's differs from a classic one."""

import copy
import functools
import types
from typing import Any

import pyspark.errors.utils
from google.protobuf.internal import api_implementation
from pyspark.sql.connect import expressions, plan
from pyspark.sql.connect.column import Column

from .held import met_outer_column
from .jvm import JavaColumn
from .support import VERSION, deep_recursion


def adapt() -> None:
    # Otherwise an expression such as a | b | c | … could have only about 50 parts.
    if allow := getattr(api_implementation._c_module, "SetAllowOversizeProtos", None):
        allow(True)
    # The JVM only logs that a window has no partitions, and a test may take a warning for an error.
    expressions.warnings = types.SimpleNamespace(warn=lambda *_: None)
    Column._jc = property(JavaColumn)
    if VERSION < (4, 0):
        get_item = Column.__getitem__

        def get_item_at_column(column: Any, key: Any) -> Any:
            at_column = isinstance(key, Column)
            return Column(expressions.UnresolvedExtractValue(column._expr, key._expr)) if at_column else get_item(column, key)

        Column.__getitem__ = get_item_at_column
        return
    # The server does not read where each column was written, which is slow to find.
    pyspark.errors.utils._enable_debugging_cache = False
    outer = Column.outer

    @functools.wraps(outer)
    def note_outer(column: Any) -> Any:
        inner = outer(column)._expr

        def to_plan(session: Any) -> Any:
            met_outer_column.set(True)
            return inner.to_plan(session)

        marked = copy.copy(inner)
        marked.to_plan = to_plan
        return Column(marked)

    Column.outer = note_outer
    plan.LogicalPlan._collect_references = staticmethod(deep_recursion()(plan.LogicalPlan._collect_references))
