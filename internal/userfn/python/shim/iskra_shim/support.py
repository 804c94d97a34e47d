"""What the other modules share."""

import contextlib
import functools
import inspect
import os
import sys
import threading
from collections.abc import Iterator
from typing import Any, NoReturn

import pyspark
from iskra_values import pyspark_version
from pyspark.errors import PySparkNotImplementedError

VERSION = pyspark_version()
# The package pyspark-client has no SparkContext and no RDDs.
HAS_RDDS = hasattr(pyspark, "SparkContext")
# It is private to one run of iskra exec, which removes it.
FOLDER = os.path.dirname(os.path.dirname(__file__))


class Unsupported(PySparkNotImplementedError, AttributeError):
    """It is an AttributeError too, so that hasattr says no."""


def details(condition: str, **parameters: str) -> dict[str, Any]:
    """Returns the arguments of one of PySpark's errors."""
    names = ("errorClass", "messageParameters") if VERSION >= (4, 0) else ("error_class", "message_parameters")
    return dict(zip(names, (condition, parameters), strict=True))


def refuse(name: str, feature: str) -> NoReturn:
    raise Unsupported(**details("NOT_IMPLEMENTED", feature=f"On iskra, {name} ({feature})"))


def refused(name: str, feature: str) -> Any:
    return property(lambda _: refuse(name, feature))


def graft(members: type, target: type) -> None:
    """Gives one of PySpark's classes the members of ours, so that every reference to it has them."""
    for name, member in vars(members).items():
        if name not in ("__dict__", "__weakref__", "__module__", "__doc__", "__annotations__"):
            if inspect.isfunction(member) and inspect.isfunction(old := vars(target).get(name)):
                functools.update_wrapper(member, old)
            setattr(target, name, member)


class Recursion:
    """Python's limit is raised for as long as any thread needs that."""

    lock, users, usual = threading.Lock(), 0, 0
    DEEP = 20_000


@contextlib.contextmanager
def deep_recursion() -> Iterator[None]:
    """Lets PySpark walk a long chain of expressions or RDDs, which the JVM would have held."""
    with Recursion.lock:
        if not Recursion.users:
            Recursion.usual = sys.getrecursionlimit()
            sys.setrecursionlimit(max(Recursion.usual, Recursion.DEEP))
        Recursion.users += 1
    try:
        yield
    finally:
        with Recursion.lock:
            Recursion.users -= 1
            if not Recursion.users:
                sys.setrecursionlimit(Recursion.usual)
