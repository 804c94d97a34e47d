"""The SparkSession of classic PySpark, and its builder."""

import functools
import os
import string
import threading
import uuid
from typing import Any

import pyspark
from pyspark.errors import PySparkRuntimeError
from pyspark.sql import SparkSession as ClassicSession
from pyspark.sql.connect import proto
from pyspark.sql.connect.column import Column
from pyspark.sql.connect.session import SparkSession as ConnectSession
from pyspark.sql.pandas.conversion import SparkConversionMixin
from pyspark.sql.session import classproperty
from pyspark.sql.utils import to_str

from . import context, jvm, local_data
from .frame import DataFrame
from .support import VERSION, details

URL = os.environ["ISKRA_REMOTE"]
# Where older versions of Spark differ from the one whose answers iskra gives.
OLD_DEFAULTS = {
    (4, 0): {"spark.sql.ansi.enabled": "false"},
    (4, 1): {"spark.sql.execution.pandas.convertToArrowArraySafely": "false"},
}


class Builder:
    _lock = threading.RLock()

    def __init__(self) -> None:
        self._options: dict[str, Any] = {}

    def config(self, key: Any = None, value: Any = None, conf: Any = None, *, map: Any = None) -> "Builder":
        given = dict(conf.getAll()) if conf is not None else map if map is not None else {key: value}
        self._options |= {key: to_str(value) for key, value in given.items()}
        return self

    def master(self, master: str) -> "Builder":
        return self.config("spark.master", master)

    def remote(self, url: str) -> "Builder":
        return self.config("spark.remote", url)

    def appName(self, name: str) -> "Builder":
        return self.config("spark.app.name", name)

    def enableHiveSupport(self) -> "Builder":
        return self.config("spark.sql.catalogImplementation", "hive")

    def other_server(self) -> Any:
        """Returns Spark Connect's builder if the program names a server of its own, and otherwise None."""
        url = self._options.get("spark.remote") or os.environ.get("SPARK_REMOTE", URL)
        if url.startswith("local") or URL.rpartition("token=")[2] in url:
            return None
        return ConnectSession.builder.config(map=self._options).remote(url)

    def settings(self) -> dict[str, str]:
        return {key: value for key, value in self._options.items() if value is not None and key != "spark.remote"}

    def getOrCreate(self) -> Any:
        if other := self.other_server():
            return other.create() if SparkSession._instantiatedSession else other.getOrCreate()
        with self._lock:
            session = SparkSession._instantiatedSession
            if session is None:
                conf = pyspark.SparkConf().setAll(list(self.settings().items()))
                return SparkSession(context.SparkContext.getOrCreate(conf), options=self.settings())
            session.configure(self.settings())
            return session

    def create(self) -> Any:
        if other := self.other_server():
            return other.create()
        if SparkSession._instantiatedSession is None:
            return self.getOrCreate()
        session = SparkSession._instantiatedSession.newSession()
        session.configure(self.settings())
        session.stop = session.close  # only Spark Connect has create, and its sessions stop one by one
        return session


class Formatter(string.Formatter):
    """It fills the fields of spark.sql, which the client of Spark 3 cannot."""

    def __init__(self) -> None:
        self.views: dict[Any, str] = {}

    def get_field(self, field_name: str, args: Any, kwargs: Any) -> Any:
        value, first = super().get_field(field_name, args, kwargs)
        if isinstance(value, DataFrame):
            value.createOrReplaceTempView(self.views.setdefault(value, f"_pyspark_{uuid.uuid4().hex}"))
            return self.views[value], first
        elif isinstance(value, Column):
            return value._expr.name(), first
        elif isinstance(value, str):
            return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'", first
        return value, first


class SparkSession(ConnectSession, SparkConversionMixin):
    _is_classic = True
    Builder = Builder
    builder = classproperty(lambda _: Builder())
    _instantiatedSession: Any = None
    _activeSession: Any = None

    def __new__(cls, sparkContext: Any, jsparkSession: Any = None, options: Any = None) -> Any:
        session = jsparkSession.session if jsparkSession else sparkContext._session
        return session if cls is SparkSession else object.__new__(cls)

    def __init__(self, sparkContext: Any, jsparkSession: Any = None, options: Any = None) -> None:
        self.__dict__ = vars(self) | vars(jsparkSession.session if jsparkSession else sparkContext._session)
        self.configure(options or {})
        if SparkSession._instantiatedSession is None:
            SparkSession._instantiatedSession = SparkSession._activeSession = self
            self._initial_options = options or {}

    @classmethod
    def open(cls, sc: Any, settings: dict[str, str]) -> Any:
        """Returns a new session on the server."""
        session = object.__new__(cls)
        # With a token as such, the client of Spark 3 would insist on TLS.
        ConnectSession.__init__(session, URL.replace(";token=", ";authorization=Bearer%20"))
        session._sc, session._initial_options = sc, {}
        client = session.client
        client.disable_reattachable_execute()  # the connection does not leave the machine
        client._proto_to_string = lambda *_: ""  # it prints each plan for a log that is off
        sc._sessions.append(session)
        defaults = {key: value for until, old in OLD_DEFAULTS.items() if VERSION < until for key, value in old.items()}
        defaults["spark.iskra.localPartitions"] = str(sc.defaultParallelism)
        session.configure({key: value for key, value in defaults.items() if session.conf.get(key, None) is None} | settings)
        return session

    def configure(self, settings: dict[str, Any]) -> None:
        if settings:
            pairs = [proto.KeyValue(key=key, value=to_str(value)) for key, value in settings.items()]
            self.client.config(proto.ConfigRequest.Operation(set=proto.ConfigRequest.Set(pairs=pairs)))

    def close(self) -> None:
        if VERSION < (4, 0) and not self.is_stopped:  # it has no message that ends a session
            self.catalog.clearCache()
        ConnectSession.stop(self)

    def stop(self) -> None:
        self._sc.stop()

    def __enter__(self) -> Any:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __del__(self) -> None:
        """Spark Connect's waits for threads, which can need a lock that the collecting thread holds."""

    def __reduce__(self) -> Any:
        raise PySparkRuntimeError(**details("CONTEXT_ONLY_VALID_ON_DRIVER"))

    @classmethod
    def getActiveSession(cls) -> Any:
        if SparkSession._activeSession or context.SparkContext._active_spark_context:
            return SparkSession._activeSession
        return ConnectSession.getActiveSession()

    @classmethod
    def active(cls) -> Any:
        session = cls.getActiveSession()
        if session is None:
            raise PySparkRuntimeError(**details("NO_ACTIVE_OR_DEFAULT_SESSION"))
        return session

    @staticmethod
    def _getActiveSessionOrCreate(**settings: Any) -> Any:
        return SparkSession.getActiveSession() or Builder().config(map=settings).getOrCreate()

    def newSession(self) -> Any:
        return SparkSession.open(self._sc, dict(self._sc._conf.getAll()) | self._initial_options)

    sparkContext = property(lambda self: self._sc)
    version = property(lambda _: pyspark.__version__)
    _jsc = property(lambda self: self._sc._jsc)
    _jvm = jvm.JavaPackage()
    _jconf = property(jvm.JavaSettings)
    _jsparkSession = property(jvm.JavaSession)

    def addArtifacts(self, *path: str, pyfile: bool = False, archive: bool = False, file: bool = False) -> None:
        if not (pyfile or archive or file):
            super().addArtifacts(*path)
        for one in path:
            (self._sc.addPyFile if pyfile else self._sc.addArchive if archive else self._sc.addFile)(one)

    addArtifact = addArtifacts

    def createDataFrame(self, data: Any, schema: Any = None, samplingRatio: Any = None, verifySchema: bool = True) -> Any:
        SparkSession._activeSession = self
        return local_data.create(self, data, schema, samplingRatio, verifySchema)

    _create_dataframe = local_data.from_rows
    _convert_from_pandas = local_data.pandas_rows
    _inferSchemaFromList = ClassicSession._inferSchemaFromList
    _inferSchema = ClassicSession._inferSchema
    _createFromRDD = ClassicSession._createFromRDD
    _createFromLocal = ClassicSession._createFromLocal

    @functools.wraps(ConnectSession.sql)
    def sql(self, sqlQuery: str, args: Any = None, **kwargs: Any) -> Any:
        if VERSION >= (4, 0) or not kwargs:
            return super().sql(sqlQuery, args, **kwargs)
        formatter = Formatter()
        try:
            return super().sql(formatter.format(sqlQuery, **kwargs), args)
        finally:
            for view in formatter.views.values():
                self.catalog.dropTempView(view)


def frame_of_arrow(file: Any, schema_json: str, java_session: Any) -> Any:
    with file:
        return local_data.from_file(java_session.session, file.name, schema_json)._jdf


jvm.known["PythonSQLUtils.toDataFrame"] = frame_of_arrow
