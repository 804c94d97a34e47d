"""Libraries ask whether they are on Spark Connect, and then do less or do it otherwise. They are told that they are not.

PySpark's own code must still get the true answer, so each question looks at who asks it.
"""

import sys
from typing import Any

import pyspark.sql
import pyspark.sql.connect.dataframe
import pyspark.sql.connect.session


def asked_by_pyspark() -> bool:
    return sys._getframe(2).f_globals.get("__name__", "").startswith(("pyspark.", "iskra_shim."))


def is_classic(value: Any) -> bool:
    return hasattr(type(value), "_is_classic")


class Connect(type):
    def __instancecheck__(cls, value: Any) -> bool:
        if isinstance(cls.__base__, Connect):  # a subclass, such as the shim's
            return super().__instancecheck__(value)
        return isinstance(value, cls.__base__) and (not is_classic(value) or asked_by_pyspark())  # type: ignore[arg-type]


def is_remote() -> bool:
    if asked_by_pyspark() and not sys._getframe(1).f_globals["__name__"].startswith("pyspark.testing."):
        return True
    session = pyspark.sql.connect.session.SparkSession._default_session
    return session is not None and not is_classic(session)


def adapt() -> None:
    """Runs before the shim derives its classes from these."""
    for module, name in (pyspark.sql.connect.session, "SparkSession"), (pyspark.sql.connect.dataframe, "DataFrame"):
        usual = getattr(module, name)
        setattr(module, name, Connect(name, (usual,), {"__module__": usual.__module__, "__doc__": usual.__doc__}))
    pyspark.sql.is_remote = pyspark.sql.utils.is_remote = is_remote
