"""Lets programs written for PySpark with a JVM open a Spark Connect session. See docs/pyspark.md."""

import functools
import importlib
import json
import operator
import os
import shutil
import sys
import tempfile
import weakref
from collections.abc import Callable
from typing import Any, NoReturn

import iskra_broadcast
import pyspark
from pyspark.errors import PySparkNotImplementedError
from pyspark.sql import SparkSession, SQLContext

CLIENT_MARK = b"\0iskra client\0"
classic_clients: weakref.WeakSet[Any] = weakref.WeakSet()


class Unsupported(PySparkNotImplementedError, AttributeError):
    """It is an AttributeError too, so that hasattr says no."""


def refuse(name: str, feature: str) -> NoReturn:
    details: dict[str, Any] = {"errorClass": "NOT_IMPLEMENTED", "messageParameters": {"feature": f"On iskra, {name} ({feature})"}}
    raise Unsupported(**details)


def refused(name: str, feature: str) -> property:
    return property(lambda _: refuse(name, feature))


class Context:
    """The parts of SparkContext that need no RDD. Its methods replace the real class's."""

    def __init__(self, master: str | None = None, appName: str | None = None, *_: Any, conf: Any = None, **rest: Any) -> None:
        builder = SparkSession.builder.config(conf=conf) if conf else SparkSession.builder
        for key, value in ("spark.master", master), ("spark.app.name", appName):
            if value:
                builder.config(key, value)
        self._session = builder.getOrCreate()
        self._session.sparkContext = self
        for path in rest.get("pyFiles") or ():
            self.addPyFile(path)

    @classmethod
    def getOrCreate(cls, conf: Any = None) -> Any:
        return (SparkSession.builder.config(conf=conf) if conf else SparkSession.builder).getOrCreate().sparkContext

    def __enter__(self) -> Any:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<SparkContext master={self.master} appName={self.appName}>"

    def stop(self) -> None:
        self._session.stop()

    def broadcast(self, value: Any) -> iskra_broadcast.Broadcast:
        return iskra_broadcast.create(functools.partial(pyspark.cloudpickle.dump, value))

    def addPyFile(self, path: str) -> None:
        path = os.path.abspath(path)
        sys.path.insert(1, os.path.dirname(path) if path.endswith(".py") else path)

    def addFile(self, path: str, recursive: bool = False) -> None:
        if recursive:
            refuse("addFile of a folder", "recursive=True")
        self._session.addArtifact(os.path.abspath(path), file=True)
        # The driver finds it through SparkFiles too.
        files: Any = pyspark.SparkFiles
        if not files._is_running_on_worker:
            files._root_directory, files._is_running_on_worker = tempfile.mkdtemp(dir=os.path.dirname(__file__)), True
        shutil.copy(path, files._root_directory)

    def getConf(self) -> Any:
        return pyspark.SparkConf().setAll(list(self._session.conf.getAll.items()))

    def ignore(self, *_: Any, **__: Any) -> None:
        """Stands for a method that only affects the JVM's logs, web pages or scratch files."""

    setLogLevel = setJobDescription = setJobGroup = setLocalProperty = setCheckpointDir = ignore
    master = property(lambda self: self._session.conf.get("spark.master", "local[*]"))
    _conf = property(getConf)
    uiWebUrl = None
    defaultParallelism = os.cpu_count() or 1
    version = property(lambda self: self._session.version)
    appName = property(lambda self: self._session.conf.get("spark.app.name", "pyspark-shell"))
    applicationId = property(lambda self: f"iskra-{self._session.session_id}")


def context_of(session: Any) -> Any:
    context = object.__new__(pyspark.SparkContext)
    context._session = session
    return context


def make_classic(session: Any, options: dict[str, Any]) -> Any:
    def new_session() -> Any:
        builder = sys.modules["pyspark.sql.connect.session"].SparkSession.Builder()
        settings = {key: value for key, value in options.items() if key != "spark.master"}
        return make_classic(builder.remote(os.environ["SPARK_REMOTE"]).config(map=settings).create(), options)

    session.conf.set("spark.master", options["spark.master"])
    classic_clients.add(session.client)
    vars(session).update(_iskra_eagerness=importlib.import_module("iskra_eager").make_eager(), newSession=new_session)
    return session


def adapt_openings() -> None:
    """Runs after `import pyspark`."""
    builder = SparkSession.Builder
    validate = builder._validate_startup_urls

    def validate_without_master(self: Any) -> None:
        self._master = master = self._options.pop("spark.master", getattr(self, "_master", "local[*]"))
        if not master.startswith("local"):
            refuse(f"the master {master}", "only local ones run here")
        validate(self)

    get_or_create = builder.getOrCreate

    def get_or_create_as_classic(self: Any) -> Any:
        session = get_or_create(self)
        if "_iskra_eagerness" not in vars(session):
            vars(session)["_iskra_eagerness"] = None
            if "spark.remote" not in self._options:
                make_classic(session, {**self._options, "spark.master": getattr(self, "_master", "local[*]")})
        return session

    builder._validate_startup_urls = validate_without_master
    builder.getOrCreate = get_or_create_as_classic
    builder.enableHiveSupport = lambda _: refuse("enableHiveSupport", "Hive")
    if not hasattr(pyspark, "SparkContext"):  # the pyspark-client package has no classic API
        return
    adapt_context(pyspark.SparkContext)
    adapt_sql_context(SQLContext)
    # SparkSession(sc) is an old way to get the session. Python then calls no __init__, as the class differs.
    SparkSession.__new__ = lambda _, sparkContext, *args, **kwargs: sparkContext._session


def adapt_context(real: Any) -> None:
    ours = {name: member for name, member in vars(Context).items() if name not in ("__dict__", "__weakref__", "__module__")}
    for name in vars(real).keys() - ours.keys():
        if not name.startswith("_") and not name.isupper():
            setattr(real, name, refused(f"SparkContext.{name}", "RDDs, accumulators and the JVM"))
    for name, member in ours.items():
        setattr(real, name, member)
    real._jsc = refused("SparkContext._jsc", "the JVM")


def adapt_sql_context(real: Any) -> None:
    def start(self: Any, sparkContext: Any, sparkSession: Any = None, *_: Any) -> None:
        self._sc, self.sparkSession = sparkContext, sparkSession or sparkContext._session

    real.__init__ = start
    real.getOrCreate = classmethod(lambda cls, sc: cls(sc))
    real.createDataFrame = property(lambda self: self.sparkSession.createDataFrame)
    real.read = property(lambda self: self.sparkSession.read)
    real.tables = lambda self, dbName=None: self.sql(f"SHOW TABLES IN `{dbName}`" if dbName else "SHOW TABLES")
    real.tableNames = lambda self, dbName=None: [table.name for table in self.sparkSession.catalog.listTables(dbName)]
    for name in "cacheTable", "uncacheTable", "clearCache":
        setattr(real, name, property(operator.attrgetter(f"sparkSession.catalog.{name}")))
    real.readStream = real.streams = refused("SQLContext's streams", "streaming")
    pyspark.HiveContext.__init__ = lambda *_, **__: refuse("HiveContext", "Hive")


def let_last_option_win(owner: Any, options_of: Callable[[Any], dict[str, Any]]) -> None:
    """Of two keys that differ only in case, the last counts. The message that carries them has no order."""
    option = owner.option

    @functools.wraps(option)
    def replace(self: Any, key: str, value: Any) -> Any:
        given = options_of(self)
        for other in [other for other in given if other.lower() == key.lower()]:
            del given[other]
        return option(self, key, value)

    @functools.wraps(owner.options)
    def replace_each(self: Any, **options: Any) -> Any:
        for key, value in options.items():
            self.option(key, value)
        return self

    owner.option, owner.options = replace, replace_each


def adapt_sessions() -> None:
    """Runs after the Spark Connect client has been imported."""
    from pyspark.sql.connect import readwriter
    from pyspark.sql.connect.expressions import PythonUDF

    let_last_option_win(readwriter.DataFrameReader, operator.attrgetter("_options"))
    for writer in readwriter.DataFrameWriter, readwriter.DataFrameWriterV2:
        let_last_option_win(writer, operator.attrgetter("_write.options"))
    module: Any = sys.modules["pyspark.sql.connect.session"]
    # Libraries such as Fugue know a session by isinstance, which also consults __class__.
    members = {"__module__": module.__name__, "__doc__": module.SparkSession.__doc__, "__class__": SparkSession}
    # PySpark's own finalizer waits for threads that can need a lock which the collecting thread holds.
    members["__del__"] = lambda _: None
    if hasattr(pyspark, "SparkContext"):
        members["sparkContext"] = functools.cached_property(context_of)
        members["_sc"] = property(operator.attrgetter("sparkContext"))
    module.SparkSession = type("SparkSession", (module.SparkSession,), members)
    to_plan = PythonUDF.to_plan

    def to_plan_with_client(self: Any, client: Any) -> Any:
        """Adds where the function comes from, after the end of its pickle."""
        if not client.token or client.token != os.environ.get("SPARK_REMOTE", "").rpartition("token=")[2]:
            return to_plan(self, client)
        # Other sessions keep messages in the frames of spark.sql, which can outlive the function and its broadcasts.
        with iskra_broadcast.lending(client in classic_clients) as broadcasts:
            plan = to_plan(self, client)
        here = {"executable": sys.executable, "dir": os.getcwd(), "path": list(map(str, sys.path))}
        plan.command += CLIENT_MARK + json.dumps({**here, "env": dict(os.environ), "broadcasts": broadcasts}).encode()
        return plan

    PythonUDF.to_plan = to_plan_with_client
