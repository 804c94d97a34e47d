"""Has a DataFrame analyzed where it is built, as PySpark with a JVM does and Spark Connect does not.

Programs depend on that: they catch AnalysisException round a read or a select, and they replace
or drop a temporary view while a DataFrame that was made from it lives on.
"""

import collections
import functools
import threading
import weakref
from collections.abc import Callable
from typing import Any

from pyspark.sql.connect import plan, proto
from pyspark.sql.connect.column import Column
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.group import GroupedData
from pyspark.sql.connect.readwriter import DataFrameReader
from pyspark.sql.connect.session import SparkSession

# Each check sends the whole plan, so checking every step of a long one would take quadratic time.
MAX_STEPS = 40
CHECKED: dict[type, str] = {
    DataFrame: """select selectExpr filter where withColumn withColumns toDF to join union unionByName intersect
        intersectAll subtract exceptAll sort orderBy sortWithinPartitions dropDuplicates drop_duplicates unpivot
        melt fillna dropna replace repartition""",
    GroupedData: "agg _numeric_agg",
    DataFrameReader: "load",
}


class Eagerness:
    """It is an attribute of the sessions that were opened with no remote()."""

    def __init__(self) -> None:
        self.released: list[str] = []
        # How many frames read each upload, and the uploads of the frames that have gone since that was counted.
        self.readers: collections.Counter[str] = collections.Counter()
        self.dropped: list[list[str]] = []
        self.uploading = threading.Lock()

    # A frame that uses Column.outer() means nothing until it is in its outer query.
    has_outer_columns = False


def eagerness(frame: Any) -> Eagerness | None:
    return vars(frame._session).get("_iskra_eagerness")


def is_cheap(root: Any) -> bool:
    """Tells whether a plan is short, and can be analyzed without running any of it."""
    pending = [root]
    for _ in range(MAX_STEPS):
        node = pending.pop()
        if isinstance(node, plan.Transpose) or (getattr(node, "_group_type", "") == "pivot" and not node._pivot_values):
            return False
        pending += [value for value in vars(node).values() if isinstance(value, plan.LogicalPlan)]
        if not pending:
            return True
    return False


def should_check(frame: Any) -> bool:
    return bool(eagerness(frame)) and not Eagerness.has_outer_columns and is_cheap(frame._plan)


def check(frame: Any) -> None:
    if should_check(frame):
        _ = frame._schema


class Bound(plan.LogicalPlan):
    """A plan that the server holds, with the views that its names had when it was built."""

    def __init__(self, relation_id: str) -> None:
        super().__init__(None)
        self.relation_id = relation_id

    def plan(self, session: Any) -> Any:
        relation = self._create_proto_relation()
        relation.cached_remote_relation.relation_id = self.relation_id
        return relation


def bind(frame: Any) -> None:
    state = eagerness(frame)
    if not state or frame._plan.plan(frame._session.client).HasField("local_relation"):
        return
    # Frames that have gone are reported with the next one, so that the garbage collector makes no call.
    released, state.released[:] = state.released[:], []
    held = frame.hint("iskra.bind", " ".join(released)).localCheckpoint()._plan
    frame._plan, held._relation_id = Bound(held._relation_id), None
    weakref.finalize(frame._plan, state.released.append, frame._plan.relation_id)


def free_unread_uploads(state: Eagerness, client: Any) -> None:
    unread = []
    while state.dropped:
        for name in state.dropped.pop():
            state.readers[name] -= 1
            if not state.readers[name]:
                del state.readers[name]
                unread.append(name)
    if unread:
        command = proto.Command()
        command.remove_cached_remote_relation_command.relation.relation_id = " ".join(unread)
        client.execute_command(command)


def count_uploads(upload: Callable[..., Any]) -> Callable[..., Any]:
    """Has each large createDataFrame free the data of earlier ones that have gone. Spark Connect never does."""

    @functools.wraps(upload)
    def counted(session: Any, *args: Any, **kwargs: Any) -> Any:
        state = vars(session).get("_iskra_eagerness")
        if not state:
            return upload(session, *args, **kwargs)
        # Equal data is uploaded once, so nothing may be freed between finding it on the server and counting it.
        with state.uploading:
            rows = upload(session, *args, **kwargs)
            names = [f"cache/{digest}" for digest in (*rows._data_hashes, rows._schema_hash) if digest]
            state.readers.update(names)
            weakref.finalize(rows, state.dropped.append, names)
            free_unread_uploads(state, session.client)
        return rows

    return counted


def follow(owner: Any, name: str, then: Callable[[Any], None]) -> None:
    method = getattr(owner, name)

    @functools.wraps(method)
    def followed(*args: Any, **kwargs: Any) -> Any:
        result = method(*args, **kwargs)
        then(result)
        return result

    setattr(owner, name, followed)


@functools.cache
def adapt_classes() -> None:
    for owner, names in CHECKED.items():
        for name in names.split():
            follow(owner, name, check)
    follow(SparkSession, "sql", bind)
    follow(DataFrameReader, "table", bind)
    follow(Column, "outer", lambda _: setattr(Eagerness, "has_outer_columns", True))
    session: Any = SparkSession
    session._cache_local_relation = count_uploads(session._cache_local_relation)
    get_item: Any = DataFrame.__getitem__

    def get_checked_item(frame: Any, item: Any) -> Any:
        if isinstance(item, str) and item != "*" and should_check(frame) and item not in frame._schema.names:
            frame.select(item)
        return get_item(frame, item)

    DataFrame.__getitem__ = get_checked_item  # type: ignore[method-assign,assignment]


def make_eager() -> Eagerness:
    adapt_classes()
    return Eagerness()
