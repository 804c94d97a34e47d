"""A Python function is pickled when it is first applied, and runs in the program's own surroundings."""

import json
import os
import sys
from typing import Any

from pyspark.serializers import CloudPickleSerializer
from pyspark.sql.connect import expressions, plan, udf, udtf

from . import broadcast
from .context import SparkContext
from .tasks import Pickled

CLIENT_MARK = b"\0iskra client\0"


def pickled(value: Any) -> Pickled:
    with broadcast.noting() as broadcasts:
        return Pickled(CloudPickleSerializer().dumps(value), broadcasts)


def pickle_once(owner: Any, builder: str) -> None:
    """Has the method that builds a function's call use the pickle of its first."""
    build = getattr(owner, builder)

    def build_pickled(self: Any, *args: Any, **kwargs: Any) -> Any:
        call = build(self, *args, **kwargs)
        if "pickled" not in vars(self):
            self.pickled = pickled(self.func)
        call._function._func = self.pickled
        return call

    setattr(owner, builder, build_pickled)


def add_surroundings(owner: Any) -> None:
    """Has a function's message say where it comes from, after the end of its pickle."""
    to_plan = owner.to_plan

    def to_plan_with_surroundings(self: Any, client: Any) -> Any:
        sc = SparkContext._active_spark_context
        if sc is None or not any(client is session.client for session in sc._sessions):
            return to_plan(self, client)
        with broadcast.noting() as broadcasts:
            message = to_plan(self, client)
        here = {"executable": sys.executable, "dir": os.getcwd(), "path": list(map(str, sys.path)), "files": sc._root}
        here |= {"env": {**os.environ, **sc.environment}, "broadcasts": [b.path for b in broadcasts]}
        message.command += CLIENT_MARK + json.dumps(here).encode()
        return message

    owner.to_plan = to_plan_with_surroundings


def adapt() -> None:
    pickle_once(udf.UserDefinedFunction, "_build_common_inline_user_defined_function")
    pickle_once(udtf.UserDefinedTableFunction, "_build_common_inline_user_defined_table_function")
    add_surroundings(expressions.PythonUDF)
    add_surroundings(plan.PythonUDTF)
