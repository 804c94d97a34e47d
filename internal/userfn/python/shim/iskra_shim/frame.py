"""The DataFrame of a classic session. It overrides what Spark Connect's does otherwise, or lacks."""

import copy
import functools
import warnings
from collections.abc import Callable, Iterable
from typing import Any

from pyspark.errors import PySparkAttributeError, PySparkRuntimeError
from pyspark.errors.exceptions.base import SessionNotSameException
from pyspark.sql import SQLContext
from pyspark.sql import functions as F
from pyspark.sql.connect import expressions
from pyspark.sql.connect.column import Column
from pyspark.sql.connect.dataframe import DataFrame as ConnectFrame

from . import results
from .disguise import is_classic
from .held import Held, hinted, hold
from .jvm import JavaFrame
from .support import HAS_RDDS, VERSION, details, refuse


def spread(arguments: tuple[Any, ...]) -> Iterable[Any]:
    """Classic PySpark takes one list in place of any run of columns."""
    return arguments[0] if len(arguments) == 1 and isinstance(arguments[0], list) else arguments


def names_none(subset: Any) -> bool:
    """Spark Connect takes an empty list of columns for all of them."""
    return isinstance(subset, list | tuple) and not subset


class DataFrame(ConnectFrame):
    _is_classic = True
    _plan: Held
    _support_repr_html = False
    _cached_schema = _cached_schema_serialized = _execution_info = None
    is_cached = False

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        frame = object.__new__(cls)
        if cls is DataFrame and args:  # Python calls no __init__ if it was asked for a subclass of the abstract DataFrame
            frame.__init__(*args, **kwargs)  # type: ignore[misc]
        return frame

    def __init__(self, jdf: Any = None, sql_ctx: Any = None, **_: Any) -> None:
        if "_plan" not in vars(self):  # Python calls this again for a frame that __new__ has made
            self._session = sql_ctx.sparkSession if isinstance(sql_ctx, SQLContext) else sql_ctx
            self._plan = hold(jdf.frame._plan if isinstance(jdf, JavaFrame) else jdf, self._session.client)  # type: ignore[assignment]

    def __copy__(self) -> Any:
        twin = object.__new__(type(self))
        twin.__dict__ = dict(vars(self))
        return twin

    def __reduce__(self) -> Any:
        raise PySparkRuntimeError(**details("CONTEXT_ONLY_VALID_ON_DRIVER"))

    def _step(self, step: Any) -> Any:
        return DataFrame(step, self._session)

    # The schema is one object for each frame, which a program may edit.

    @functools.cached_property
    def schema(self) -> Any:
        schema = self._session.client.schema(self._plan.to_proto(self._session.client))
        self._plan.names = frozenset(schema.names)
        return schema

    _schema = property(lambda self: self.schema, lambda self, _: None)
    columns = property(lambda self: [field.name for field in self.schema.fields])

    def printSchema(self, level: int | None = None) -> None:
        print(self._jdf.schema().treeString(level))

    # A column keeps its frame, since the server finds it through that.

    def _col(self, name: str, is_metadata_column: bool = False) -> Any:
        if name == "*" and VERSION >= (4, 0):
            reference = expressions.UnresolvedStar(None, self._plan._plan_id)
        else:
            reference = expressions.ColumnReference(name, self._plan._plan_id, *([True] if is_metadata_column else []))
        reference.frame = self._plan
        return Column(reference)

    def __getitem__(self, item: Any) -> Any:
        if isinstance(item, int):
            item = self.columns[item]
        if not isinstance(item, str):
            return super().__getitem__(item)
        if item != "*" and self._plan.is_checked and not self._has_one(item):
            self.select(item)
        return self._col(item)

    def _has_one(self, name: str) -> bool:
        return "." not in name and self.columns.count(name) == 1

    def __getattr__(self, name: str) -> Any:
        member = getattr(type(self), name, None)
        if isinstance(member, property | functools.cached_property):
            return member.__get__(self, type(self))  # so that its own error shows
        if not name.startswith("__") and name not in ("_plan", "_session") and (name in self._plan.names or name in self.columns):
            return self[name]
        if VERSION < (4, 0):
            raise AttributeError(f"'DataFrame' object has no attribute '{name}'")
        raise PySparkAttributeError(**details("ATTRIBUTE_NOT_SUPPORTED", attr_name=name))

    # What only the JVM has.

    _jdf = property(JavaFrame)
    _sc = property(lambda self: self._session.sparkContext)

    @functools.cached_property
    def sql_ctx(self) -> Any:
        warnings.warn("DataFrame.sql_ctx is an internal property. Use DataFrame.sparkSession instead.", stacklevel=3)
        return SQLContext(self._sc, self._session)

    @functools.cached_property
    def rdd(self) -> Any:
        return self._as_rdd(False)

    def toJSON(self, use_unicode: bool = True) -> Any:
        texts = self.select(F.to_json(F.struct("*")))._as_rdd(True)
        return texts if use_unicode else texts.map(str.encode)

    def _as_rdd(self, plain: bool) -> Any:
        if not HAS_RDDS:
            refuse("DataFrame.rdd", "RDDs need the package pyspark, and not pyspark-client")
        from .rdd import of_frame

        return of_frame(self, plain)

    def foreach(self, f: Callable[..., Any]) -> None:
        if HAS_RDDS:
            return self.rdd.foreach(f)
        return super().foreach(f)

    def foreachPartition(self, f: Callable[..., Any]) -> None:
        if HAS_RDDS:
            return self.rdd.foreachPartition(f)
        return super().foreachPartition(f)

    # Results.

    def collect(self) -> list[Any]:
        return results.collect(self)

    toPandas = results.toPandas
    _collect_as_arrow = results.collect_as_arrow

    def _show_string(self, *args: Any, **kwargs: Any) -> str:
        text = super()._show_string(*args, **kwargs)
        return text + "\n" if VERSION < (4, 0) and not text.endswith("\n") else text

    def count(self) -> int:
        return self.agg(F.count(F.lit(1))).collect()[0][0]

    def cov(self, col1: str, col2: str) -> float:
        return float(super().cov(col1, col2))

    def corr(self, col1: str, col2: str, method: str | None = None) -> float:
        return float(super().corr(col1, col2, method))

    # Storage.

    def persist(self, *args: Any, **kwargs: Any) -> Any:
        self.is_cached = True
        return super().persist(*args, **kwargs)

    def cache(self) -> Any:
        return self.persist()

    def unpersist(self, blocking: bool = False) -> Any:
        self.is_cached = False
        return super().unpersist(blocking)

    def localCheckpoint(self, eager: bool = True, storageLevel: Any = None) -> Any:
        return self._step(hinted(self._plan, "iskra.checkpoint"))

    def checkpoint(self, eager: bool = True) -> Any:
        return self.localCheckpoint()

    # Arguments that Spark Connect refuses, or takes in another sense.

    def _check_same_session(self, other: Any) -> None:
        if not isinstance(other, DataFrame):
            raise SessionNotSameException(**details("SESSION_NOT_SAME"))

    checkSameSparkSession = _check_same_session

    def _merge_cached_schema(self, other: Any) -> None:
        return None

    def limit(self, num: int) -> Any:
        return super().limit(num)

    def offset(self, num: int) -> Any:
        return super().offset(num)

    def rollup(self, *cols: Any) -> Any:
        return super().rollup(*spread(cols))

    def cube(self, *cols: Any) -> Any:
        return super().cube(*spread(cols))

    def summary(self, *statistics: Any) -> Any:
        return super().summary(*spread(statistics))

    def repartition(self, numPartitions: Any, *cols: Any) -> Any:
        return super().repartition(numPartitions, *spread(cols))

    def repartitionByRange(self, numPartitions: Any, *cols: Any) -> Any:
        return super().repartitionByRange(numPartitions, *spread(cols))

    def agg(self, *exprs: Any) -> Any:
        return self.groupBy().agg(*exprs)

    def drop(self, *cols: Any) -> Any:
        return super().drop(*cols) if cols else copy.copy(self)

    def withColumns(self, *colsMap: Any) -> Any:
        if len(colsMap) != 1 or not isinstance(colsMap[0], dict):
            return super().withColumns(*colsMap)
        columns = {name: F.col(value) if isinstance(value, str) else value for name, value in colsMap[0].items()}
        return super().withColumns(columns) if columns else self.select("*")

    def withColumnsRenamed(self, colsMap: Any) -> Any:
        if VERSION < (4, 0) and isinstance(colsMap, dict) and len(colsMap) > 1:  # its message has no order
            return functools.reduce(lambda frame, names: frame.withColumnRenamed(*names), colsMap.items(), self)
        return super().withColumnsRenamed(colsMap)

    def dropDuplicates(self, subset: Any = None) -> Any:
        return self.limit(1) if names_none(subset) else super().dropDuplicates(subset)

    drop_duplicates = dropDuplicates

    def fillna(self, value: Any, subset: Any = None) -> Any:
        fills_none = not value if isinstance(value, dict) else names_none(subset)
        return self.select("*") if fills_none else super().fillna(value, subset)

    def dropna(self, how: str = "any", thresh: int | None = None, subset: Any = None) -> Any:
        if names_none(subset):
            return self.where(F.lit((how == "any") if thresh is None else thresh <= 0))
        return super().dropna(how, thresh, subset)

    def replace(self, to_replace: Any, *args: Any, **kwargs: Any) -> Any:
        if names_none(args[1] if len(args) > 1 else kwargs.get("subset")):
            return self.select("*")
        return super().replace(to_replace, *args, **kwargs)


def connect_frame(cls: type, plan: Any = None, session: Any = None, *_: Any, **__: Any) -> Any:
    """Spark Connect makes each new frame through this."""
    held = plan is not None and is_classic(session) and hold(plan, session.client)
    return DataFrame(held, session) if held else object.__new__(cls)


def adapt() -> None:
    # Spark Connect's cache of these would keep every frame alive, and its answer after a table has changed.
    for name in "isEmpty", "isLocal", "inputFiles", "semanticHash":
        method = getattr(ConnectFrame, name)
        setattr(DataFrame, name, getattr(method, "__wrapped__", method))
    if VERSION >= (4, 0):
        ConnectFrame.__base__.__new__ = staticmethod(connect_frame)
        return
    DataFrame._joinAsOf = lambda *_, **__: refuse("merge_asof", "it needs PySpark 4")  # type: ignore[method-assign]
    with_plan = ConnectFrame.withPlan

    def with_held_plan(plan: Any, session: Any) -> Any:
        held = is_classic(session) and hold(plan, session.client)
        return DataFrame(held, session) if held else with_plan(plan, session)

    ConnectFrame.__base__.withPlan = staticmethod(with_held_plan)
