"""PySpark's helpers for threads. Spark Connect's need the session as an argument, and classic programs pass none."""

import functools
import threading
from collections.abc import Callable
from typing import Any

import pyspark

from .support import VERSION

usual_target = pyspark.inheritable_thread_target


def inheritable_thread_target(f: Any = None) -> Any:
    sc = pyspark.SparkContext._active_spark_context
    if not callable(f):
        return usual_target(f)
    properties = dict(vars(sc._properties)) if sc else {}

    @functools.wraps(f)
    def inheriting(*args: Any, **kwargs: Any) -> Any:
        if sc:
            vars(sc._properties).update(properties)
        return f(*args, **kwargs)

    return inheriting


class InheritableThread(threading.Thread):
    def __init__(self, target: Callable[..., Any], *args: Any, session: Any = None, **kwargs: Any) -> None:
        if session is not None and VERSION >= (4, 0):
            target = usual_target(session)(target)
        super().__init__(*args, target=inheritable_thread_target(target), **kwargs)  # type: ignore[misc]


def adapt() -> None:
    for module in pyspark, pyspark.util:
        module.InheritableThread, module.inheritable_thread_target = InheritableThread, inheritable_thread_target
