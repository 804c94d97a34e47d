"""spark-submit and pyspark, with no Java. Their options reach the program in PYSPARK_SUBMIT_ARGS, which it may also set."""

import argparse
import os
import re
import shlex
import sys

# Each of these options stands for a setting.
SETTINGS = {
    "--master": "spark.master",
    "--name": "spark.app.name",
    "--py-files": "spark.submit.pyFiles",
    "--files": "spark.files",
    "--archives": "spark.archives",
    "--deploy-mode": "spark.submit.deployMode",
    "--jars": "spark.jars",
    "--packages": "spark.jars.packages",
    "--exclude-packages": "spark.jars.excludes",
    "--repositories": "spark.jars.repositories",
    "--driver-memory": "spark.driver.memory",
    "--driver-cores": "spark.driver.cores",
    "--driver-java-options": "spark.driver.extraJavaOptions",
    "--driver-class-path": "spark.driver.extraClassPath",
    "--driver-library-path": "spark.driver.extraLibraryPath",
    "--executor-memory": "spark.executor.memory",
    "--executor-cores": "spark.executor.cores",
    "--total-executor-cores": "spark.cores.max",
    "--num-executors": "spark.executor.instances",
    "--queue": "spark.yarn.queue",
}


def parse(command: str, args: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(command, description="Runs a Python program on iskra.", allow_abbrev=False)
    for option, key in SETTINGS.items():
        parser.add_argument(option, dest=key, metavar="VALUE", help=f"sets {key}")
    parser.add_argument("--conf", "-c", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--properties-file", metavar="FILE", help="has settings, in place of spark-defaults.conf")
    parser.add_argument("--verbose", "-v", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--version", action="store_true")
    parser.add_argument("--class", dest="java_class", help=argparse.SUPPRESS)
    # An option's value may itself start with a dash.
    joined, rest = [], list(args)
    while rest and rest[0].startswith("-"):
        option = rest.pop(0)
        joined.append(f"{option}={rest.pop(0)}" if option in SETTINGS and rest else option)
        if option in ("--conf", "-c", "--properties-file", "--class") and rest:
            joined.append(rest.pop(0))
    options = parser.parse_args(joined)
    options.program = rest
    if not all("=" in setting for setting in options.conf):
        parser.error("--conf takes KEY=VALUE")
    return options


def read_properties(path: str) -> dict[str, str]:
    with open(path) as file:
        lines = file.read().replace("\\\n", "").splitlines()
        found = (re.fullmatch(r"(spark\.[^\s=:]+)\s*[=:]?\s*(.*)", line.strip()) for line in lines)
        return {match[1]: match[2] for match in found if match}


def settings_of(options: argparse.Namespace) -> dict[str, str]:
    folder = os.environ.get("SPARK_CONF_DIR") or os.environ.get("SPARK_HOME") and os.path.join(os.environ["SPARK_HOME"], "conf")
    defaults = folder and os.path.join(folder, "spark-defaults.conf")
    path = options.properties_file or (defaults if defaults and os.path.exists(defaults) else None)
    settings = (read_properties(path) if path else {}) | dict(setting.split("=", 1) for setting in options.conf)
    return settings | {key: value for key in SETTINGS.values() if (value := getattr(options, key)) is not None}


def submitted() -> dict[str, str]:
    """Returns the settings that a JVM would start with."""
    return settings_of(parse("PYSPARK_SUBMIT_ARGS", shlex.split(os.environ.get("PYSPARK_SUBMIT_ARGS", ""))))


def main(command: str, *args: str) -> None:
    options = parse(command, list(args))
    if options.version:
        import pyspark

        return print(f"PySpark version {pyspark.__version__}, on iskra")
    shell = command == "pyspark"
    if options.java_class or options.program[:1] and options.program[0].endswith((".jar", ".R", ".r")):
        sys.exit("iskra does not support programs in Java, Scala or R.")
    elif shell == bool(options.program):
        sys.exit("pyspark takes no program. Use spark-submit." if shell else "spark-submit needs a Python program.")
    settings = settings_of(options)
    settings.setdefault("spark.app.name", "PySparkShell" if shell else os.path.basename(options.program[0]))
    os.environ["PYSPARK_SUBMIT_ARGS"] = shlex.join(f"--conf={key}={value}" for key, value in settings.items())
    os.environ.setdefault("PYTHONHASHSEED", "0")
    os.environ["PYTHONUNBUFFERED"] = "YES"
    # The program can import these before it has a session.
    paths = settings.get("spark.submit.pyFiles", "").split(",")
    modules = [os.path.abspath(path.removeprefix("file://")) for path in paths if path]
    paths = [os.path.dirname(path) if path.endswith(".py") else path for path in modules]
    shim, _, others = os.environ["PYTHONPATH"].partition(os.pathsep)
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [shim, *paths, others]))
    driver = settings.get("spark.pyspark.driver.python") or settings.get("spark.pyspark.python") or sys.executable
    if not shell:
        os.execvp(driver, [driver, options.program[0].removeprefix("file://"), *options.program[1:]])
    os.environ["PYTHONSTARTUP"] = os.path.join(os.path.dirname(__file__), "shell.py")
    driver = os.environ.get("PYSPARK_DRIVER_PYTHON", driver)
    os.execvp(driver, [driver, *shlex.split(os.environ.get("PYSPARK_DRIVER_PYTHON_OPTS", "-i"))])


if __name__ == "__main__":
    main(*sys.argv[1:])
