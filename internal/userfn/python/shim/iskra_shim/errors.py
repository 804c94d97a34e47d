"""A program catches an error under the names that classic PySpark has for it."""

import sys
from typing import Any

from pyspark.errors.exceptions import captured, connect
from pyspark.sql.connect.client import core

from .support import HAS_RDDS, VERSION

# The function that the server names when a stage of an RDD fails.
RDD_FUNCTION = "RDD"


class JavaException:
    def __init__(self, error: Exception) -> None:
        self.text = str(error)

    def toString(self) -> str:
        return self.text

    getMessage = __str__ = toString


def replacements() -> dict[type, type]:
    """Maps each class of captured errors to the one that the client raises."""
    found = {captured.CapturedException: connect.SparkConnectGrpcException}
    for name, old in vars(captured).items():
        if isinstance(old, type) and issubclass(old, captured.CapturedException) and hasattr(connect, name):
            found[old] = getattr(connect, name)
    return found


def with_java_error(kind: type) -> type:
    """Classic PySpark has no class of its own for a job that fails, and raises Py4J's."""
    from py4j.protocol import Py4JJavaError

    members = {"java_exception": property(JavaException), "errmsg": property(str), "__module__": Py4JJavaError.__module__}
    members["__str__"] = connect.SparkConnectGrpcException.__str__
    return type("Py4JJavaError", (kind, Py4JJavaError), members)


def adapt() -> None:
    grpc_error = connect.SparkConnectGrpcException
    grpc_error.desc = grpc_error._desc = property(str)
    grpc_error.stackTrace, grpc_error.cause = "", None
    convert = core.convert_exception
    java_errors: dict[type, type] = {}

    def convert_as_classic(info: Any, *args: Any, **kwargs: Any) -> Any:
        error = convert(info, *args, **kwargs)
        if VERSION < (4, 0):
            error.error_class = info.metadata.get("errorClass")
        if HAS_RDDS and (info.reason == "org.apache.spark.SparkException" or f"function `{RDD_FUNCTION}` failed" in str(error)):
            kind = type(error)
            error.__class__ = java_errors.get(kind) or java_errors.setdefault(kind, with_java_error(kind))
        package, _, name = info.reason.rpartition(".")
        if package == "io.delta.exceptions" and (own := getattr(sys.modules.get("delta.exceptions"), name, None)):
            error.__class__ = own if issubclass(own, type(error)) else type(name, (own, type(error)), {})
        return error

    core.convert_exception = convert_as_classic
