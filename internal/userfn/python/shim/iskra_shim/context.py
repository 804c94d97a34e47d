"""The SparkContext of classic PySpark. Its methods for RDDs are in rdd.py."""

import getpass
import importlib
import os
import re
import shutil
import sys
import tempfile
import threading
import time
import urllib.parse
from typing import Any

import pyspark
from pyspark.serializers import AutoBatchedSerializer, BatchedSerializer, CPickleSerializer
from pyspark.sql.connect.session import SparkSession as ConnectSession

from . import broadcast, held, jvm, launch
from .support import FOLDER, HAS_RDDS, graft, refuse, refused

SparkContext: Any = pyspark.SparkContext if HAS_RDDS else type("SparkContext", (), {"_active_spark_context": None})
# These need nothing of a JVM that the shim does not stand in for.
KEPT = "accumulator parallelize range"
# A JVM outlives its contexts, and stays in the folder where it was started.
START: dict[str, str] = {}


def sessions() -> Any:
    return sys.modules["iskra_shim.session"].SparkSession


def local_path(path: str) -> str:
    url = urllib.parse.urlsplit(path)
    if url.scheme not in ("", "file", "local"):
        refuse(f"the file {path}", "only local files can be added")
    return os.path.abspath(urllib.parse.unquote(url.path) if url.scheme else path)


class Context:
    """Its members replace the real class's."""

    _lock = threading.RLock()
    _jsc: Any = None
    profiler_collector = uiWebUrl = None
    resources: dict[str, Any] = {}

    def __init__(
        self,
        master: str | None = None,
        appName: str | None = None,
        sparkHome: str | None = None,
        pyFiles: list[str] | None = None,
        environment: dict[str, str] | None = None,
        batchSize: int = 0,
        serializer: Any = None,
        conf: Any = None,
        **_: Any,
    ) -> None:
        self.startTime = int(time.time() * 1000)
        settings = {"spark.master": "local[*]", "spark.app.name": "pyspark-shell", "spark.app.id": f"local-{self.startTime}"}
        settings |= {"spark.iskra.workingDirectory": START.setdefault("folder", os.getcwd())}
        settings |= launch.submitted() | dict(conf.getAll() if conf else ())
        settings |= {key: value for key, value in (("spark.master", master), ("spark.app.name", appName)) if value}
        self.master, self.appName = settings["spark.master"], settings["spark.app.name"]
        if not self.master.startswith("local"):
            refuse(f"the master {self.master}", "only local ones run here")
        self._conf, self.sparkHome = pyspark.SparkConf(False).setAll(list(settings.items())), sparkHome
        self.applicationId = settings["spark.app.id"]
        prefix = "spark.executorEnv."
        self.environment = {key.removeprefix(prefix): value for key, value in settings.items() if key.startswith(prefix)}
        self.environment |= {**(environment or {}), "PYTHONHASHSEED": os.environ.get("PYTHONHASHSEED", "0")}
        self._batchSize, self._unbatched_serializer = batchSize, serializer or CPickleSerializer()
        unbatched = self._unbatched_serializer
        self.serializer = BatchedSerializer(unbatched, batchSize) if batchSize else AutoBatchedSerializer(unbatched)
        self.pythonExec, self.pythonVer = sys.executable, f"{sys.version_info.major}.{sys.version_info.minor}"
        self._properties, self._checkpoints, self._files = threading.local(), None, []  # type: ignore[var-annotated]
        with self._lock:
            if running := SparkContext._active_spark_context:
                raise ValueError(f"Cannot run multiple SparkContexts at once; existing SparkContext(app={running.appName})")
            self._start(settings, pyFiles or [])

    def _start(self, settings: dict[str, str], modules: list[str]) -> None:
        held.start_numbering()
        self._sessions: list[Any] = []
        self._root = tempfile.mkdtemp(dir=FOLDER, prefix="files-")
        sys.path.insert(1, self._root)
        self._jsc, self._jvm = jvm.JavaContext(), jvm.JavaPackage()
        self._gateway = type("JavaGateway", (jvm.JavaObject,), {"label": "_gateway", "jvm": self._jvm})()
        SparkContext._active_spark_context = self
        try:
            self._session = sessions().open(self, settings)
            ConnectSession._set_default_and_active_session(self._session)
            if HAS_RDDS:
                pyspark.SparkFiles._root_directory, pyspark.SparkFiles._is_running_on_worker = self._root, True
            adders = {"spark.files": self.addFile, "spark.submit.pyFiles": self.addPyFile, "spark.archives": self.addArchive}
            for key, add in adders.items():
                for path in filter(None, settings.get(key, "").split(",")):
                    add(path)
            for path in modules:
                self.addPyFile(path)
        except BaseException:
            self.stop()
            raise

    @classmethod
    def getOrCreate(cls, conf: Any = None) -> Any:
        with cls._lock:
            return SparkContext._active_spark_context or SparkContext(conf=conf)

    @classmethod
    def _ensure_initialized(cls, *_: Any, **__: Any) -> None:
        """PySpark's own would start a JVM."""

    def stop(self) -> None:
        with self._lock:
            if self._jsc is None:
                return
            self._jsc = SparkContext._active_spark_context = None
            sessions()._instantiatedSession = sessions()._activeSession = pyspark.sql.SQLContext._instantiatedContext = None
            for session in self._sessions:
                session.close()

    @property
    def defaultParallelism(self) -> int:
        threads = re.match(r"local(?:\[\s*(\d+)|$)", self.master)
        return int(self._conf.get("spark.default.parallelism") or (threads and (threads[1] or 1)) or os.cpu_count() or 1)

    defaultMinPartitions = property(lambda self: min(self.defaultParallelism, 2))
    version = property(lambda _: pyspark.__version__)

    def getConf(self) -> Any:
        return pyspark.SparkConf(False).setAll(self._conf.getAll())

    def sparkUser(self) -> str:
        return os.environ.get("SPARK_USER") or getpass.getuser()

    def broadcast(self, value: Any) -> Any:
        return broadcast.create(FOLDER, lambda file: pyspark.cloudpickle.dump(value, file))

    def _serialize_to_jvm(self, data: Any, serializer: Any, *_: Any) -> Any:
        """Returns a temporary file, where a JVM would have read one."""
        file = tempfile.NamedTemporaryFile(dir=FOLDER, prefix="rows-")
        serializer.dump_stream(data, file.file)
        file.flush()
        return file

    # Files. Workers share the folder with the program.

    def addFile(self, path: str, recursive: bool = False) -> None:
        path = local_path(os.fspath(path))
        target = os.path.join(self._root, os.path.basename(path))
        if recursive and os.path.isdir(path):
            shutil.copytree(path, target, dirs_exist_ok=True)
        else:
            shutil.copy(path, target)
        self._files.append("file:" + path)

    def addPyFile(self, path: str) -> None:
        self.addFile(path)
        if os.fspath(path).lower().endswith((".zip", ".egg", ".jar", ".whl")):
            sys.path.insert(1, os.path.join(self._root, os.path.basename(path)))
        importlib.invalidate_caches()

    def addArchive(self, path: str) -> None:
        path, _, name = path.partition("#")
        shutil.unpack_archive(local_path(path), os.path.join(self._root, name or os.path.basename(path)))

    listFiles = property(lambda self: list(self._files))

    # The engine keeps checkpoints in its own storage.

    def setCheckpointDir(self, dirName: str) -> None:
        self._checkpoints = dirName  # type: ignore[assignment]

    def getCheckpointDir(self) -> str | None:
        return self._checkpoints

    # Jobs and logs.

    def setLogLevel(self, logLevel: str) -> None:
        if logLevel.upper() not in jvm.LEVELS:
            raise pyspark.errors.IllegalArgumentException(f"The log level {logLevel} is not one of {', '.join(jvm.LEVELS)}.")
        jvm.Logger().setLevel(logLevel.upper())

    def setLocalProperty(self, key: str, value: str | None) -> None:
        vars(self._properties)[key] = value

    def getLocalProperty(self, key: str) -> str | None:
        return vars(self._properties).get(key)

    def setJobDescription(self, value: str) -> None:
        self.setLocalProperty("spark.job.description", value)

    def setJobGroup(self, groupId: str, description: str, interruptOnCancel: bool = False) -> None:
        self.setLocalProperty("spark.jobGroup.id", groupId)
        self.setJobDescription(description)

    def cancelAllJobs(self) -> None:
        for session in self._sessions:
            session.interruptAll()


def adapt() -> None:
    for name in vars(SparkContext).keys() - {*KEPT.split(), *vars(Context)}:
        if not name.startswith("_") and not name.isupper():
            setattr(SparkContext, name, refused(f"SparkContext.{name}", "the JVM"))
    for name in "startTime", "applicationId":
        setattr(SparkContext, name, None)
    graft(Context, SparkContext)
    start_conf = pyspark.SparkConf.__init__

    def start_with_defaults(self: Any, loadDefaults: bool = True, *_: Any, **__: Any) -> None:
        start_conf(self, False)
        self.setAll(list(launch.submitted().items()) if loadDefaults else [])

    pyspark.SparkConf.__init__ = start_with_defaults
