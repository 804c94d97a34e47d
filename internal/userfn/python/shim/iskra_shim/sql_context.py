"""SQLContext and HiveContext, which older programs open in place of a session."""

import operator
from typing import Any

from pyspark.sql import HiveContext, SQLContext

from .session import SparkSession
from .support import graft, refused


class Context:
    def __init__(self, sparkContext: Any, sparkSession: Any = None, *_: Any, **__: Any) -> None:
        self._sc, self._jsc, self._jvm = sparkContext, sparkContext._jsc, sparkContext._jvm
        self.sparkSession = sparkSession or SparkSession._getActiveSessionOrCreate()
        SQLContext._instantiatedContext = SQLContext._instantiatedContext or self

    @classmethod
    def _get_or_create(cls, sc: Any, **_: Any) -> Any:
        return SQLContext._instantiatedContext or cls(sc)

    def tables(self, dbName: str | None = None) -> Any:
        return self.sparkSession.sql("SHOW TABLES" + (f" IN `{dbName.replace('`', '``')}`" if dbName else ""))

    def tableNames(self, dbName: str | None = None) -> list[str]:
        return [row.tableName for row in self.tables(dbName).collect()]

    read = property(operator.attrgetter("sparkSession.read"))
    readStream = streams = refused("SQLContext's streams", "streaming")


def adapt() -> None:
    graft(Context, SQLContext)
    for name in "cacheTable", "uncacheTable", "clearCache", "refreshTable":
        setattr(SQLContext, name, property(operator.attrgetter(f"sparkSession.catalog.{name}")))
    del HiveContext.__init__, HiveContext.refreshTable
