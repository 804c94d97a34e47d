"""Stand-ins for the few JVM objects that programs read, or that PySpark's own code needs. Any other use is refused."""

import contextvars
import sys
import time
from typing import Any, NoReturn

from pyspark.sql.types import _parse_datatype_json_string

from .held import fetch, hinted
from .support import refuse


class JavaObject:
    label = "JVM object"

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("__"):
            raise AttributeError(name)
        refuse(f"{self.label}.{name}", "the JVM")


class JavaSchema(JavaObject):
    label = "_jdf.schema()"

    def __init__(self, frame: Any) -> None:
        self.client, self.plan = frame._session.client, frame._plan

    def python_schema(self) -> Any:
        return self.client.schema(self.plan.to_proto(self.client))

    def treeString(self, level: int | None = None) -> str:
        return self.client._analyze(method="tree_string", plan=self.plan.to_proto(self.client), level=level).tree_string

    def json(self) -> str:
        return self.python_schema().json()

    def simpleString(self) -> str:
        return self.python_schema().simpleString()

    catalogString = simpleString

    def toDDL(self) -> str:
        return fetch(hinted(self.plan, "iskra.ddl"), self.client)[0][0][0].as_py()


class JavaFrame(JavaObject):
    label = "_jdf"

    def __init__(self, frame: Any) -> None:
        self.frame = frame

    def schema(self) -> JavaSchema:
        return JavaSchema(self.frame)

    def showString(self, n: int, truncate: int = 20, vertical: bool = False) -> str:
        return self.frame._show_string(n, truncate, vertical)


class JavaColumn(JavaObject):
    label = "_jc"

    def __init__(self, column: Any) -> None:
        self.column = column

    def toString(self) -> str:
        return repr(self.column._expr)

    __str__ = toString


class JavaSettings(JavaObject):
    """The settings that PySpark's conversions read."""

    label = "_jconf"
    forces_arrow = contextvars.ContextVar("forces_arrow", default=False)
    FLAGS = {
        "arrowPySparkFallbackEnabled": "spark.sql.execution.arrow.pyspark.fallback.enabled",
        "arrowPySparkSelfDestructEnabled": "spark.sql.execution.arrow.pyspark.selfDestruct.enabled",
        "arrowSafeTypeConversion": "spark.sql.execution.pandas.convertToArrowArraySafely",
        "arrowUseLargeVarTypes": "spark.sql.execution.arrow.useLargeVarTypes",
        "inferDictAsStruct": "spark.sql.pyspark.inferNestedDictAsStruct.enabled",
        "legacyInferArrayTypeFromFirstElement": "spark.sql.pyspark.legacy.inferArrayTypeFromFirstElement.enabled",
        "legacyInferMapStructTypeFromFirstItem": "spark.sql.pyspark.legacy.inferMapTypeFromFirstPair.enabled",
    }

    def __init__(self, session: Any) -> None:
        self.get = session.conf.get

    def __getattr__(self, name: str) -> Any:
        if name not in self.FLAGS:
            super().__getattr__(name)
        return lambda: self.get(self.FLAGS[name]).lower() == "true"

    def arrowPySparkEnabled(self) -> bool:
        if self.forces_arrow.get():
            return True
        prefix = "spark.sql.execution.arrow"
        chosen = self.get(f"{prefix}.pyspark.enabled", None) or self.get(f"{prefix}.enabled", None)
        return (chosen or "").lower() == "true"

    def arrowMaxRecordsPerBatch(self) -> int:
        return int(self.get("spark.sql.execution.arrow.maxRecordsPerBatch"))

    def pandasStructHandlingMode(self) -> str:
        return self.get("spark.sql.execution.pandas.structHandlingMode")

    def sessionLocalTimeZone(self) -> str:
        return self.get("spark.sql.session.timeZone")


class JavaSession(JavaObject):
    label = "_jsparkSession"

    def __init__(self, session: Any) -> None:
        self.session = session

    def cleanupPythonWorkerLogs(self) -> None:
        """PySpark's own test base calls this. Workers print straight to standard error."""

    def parseDataType(self, text: str) -> Any:
        return _parse_datatype_json_string(text)


class JavaContext(JavaObject):
    label = "_jsc"

    def sc(self) -> "JavaContext":
        return self


LEVELS = ["ALL", "TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL", "OFF"]


class Logger(JavaObject):
    """It writes to standard error, in Spark's layout."""

    label = "Logger"
    # The root has the empty name.
    levels = {"": "WARN"}

    def __init__(self, name: Any = "") -> None:
        self.name = str(name)

    def getName(self) -> str:
        return self.name or "root"

    def setLevel(self, level: str) -> None:
        self.levels[self.name] = level

    def getLevel(self) -> str:
        name = self.name
        while name not in self.levels:
            name = name.rpartition(".")[0]
        return self.levels[name]

    getEffectiveLevel = getLevel

    def isEnabledFor(self, level: str) -> bool:
        return LEVELS.index(level) >= LEVELS.index(self.getLevel())

    def log(self, level: str, message: Any, *_: Any) -> None:
        if self.isEnabledFor(level):
            print(time.strftime("%y/%m/%d %H:%M:%S"), level, f"{self.getName().rpartition('.')[2]}: {message}", file=sys.stderr)

    def __getattr__(self, name: str) -> Any:
        level = name.removeprefix("is").removesuffix("Enabled").upper()
        if level not in LEVELS[1:-1]:
            super().__getattr__(name)
        return (lambda: self.isEnabledFor(level)) if name.startswith("is") else (lambda *args: self.log(level, *args))


# What the names under _jvm stand for. Other modules add what PySpark's own code calls.
known: dict[str, Any] = {"org.slf4j.LoggerFactory.getLogger": Logger}
for package in "org.apache.log4j", "org.apache.logging.log4j":
    known |= {f"{package}.Level.{level}": level for level in LEVELS} | {f"{package}.Level.toLevel": str.upper}
    for factory in "LogManager", "Logger":
        known |= {f"{package}.{factory}.{method}": Logger for method in ("getLogger", "getRootLogger")}


class JavaPackage:
    """A name under _jvm. As with a JVM, any name can be spelled, and only its use fails."""

    def __init__(self, path: str = "") -> None:
        self._path = path

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        path = f"{self._path}.{name}".lstrip(".")
        return known[path] if path in known else JavaPackage(path)

    def __call__(self, *_: Any) -> NoReturn:
        refuse(f"_jvm.{self._path}", "the JVM")
