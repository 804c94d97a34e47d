"""Where readers, writers and the catalog differ from Spark Connect's."""

import functools
import operator
import tempfile
from collections.abc import Callable
from typing import Any

from pyspark.sql.connect import catalog, readwriter

from .disguise import is_classic
from .support import FOLDER


def let_last_option_win(owner: Any, options_of: Callable[[Any], dict[str, Any]]) -> None:
    """Of two keys that differ only in case, the last counts. The message that carries them has no order."""
    option = owner.option

    @functools.wraps(option)
    def replace(self: Any, key: str, value: Any) -> Any:
        given = options_of(self)
        for other in [other for other in given if other.lower() == key.lower()]:
            del given[other]
        return self if value is None else option(self, key, value)

    @functools.wraps(owner.options)
    def replace_each(self: Any, **options: Any) -> Any:
        for key, value in options.items():
            self.option(key, value)
        return self

    owner.option, owner.options = replace, replace_each


def take_rdd(name: str, separator: str) -> None:
    """Lets a reader take an RDD with a record in each element, by way of a file."""
    read = getattr(readwriter.DataFrameReader, name)

    @functools.wraps(read)
    def read_rdd(self: Any, path: Any, *args: Any, **kwargs: Any) -> Any:
        if not hasattr(path, "_jrdd_deserializer"):
            return read(self, path, *args, **kwargs)
        with tempfile.NamedTemporaryFile(dir=FOLDER, prefix="records-") as file:
            for record in path.toLocalIterator():
                file.write((record if isinstance(record, bytes) else str(record).encode()) + separator.encode())
            file.flush()
            if name == "json":
                kwargs |= {"multiLine": False, "lineSep": separator}
            return read(self, file.name, *args, **kwargs).localCheckpoint()

    setattr(readwriter.DataFrameReader, name, read_rdd)


def return_table(name: str) -> None:
    """Spark Connect's frame has the command as its plan."""
    create = getattr(catalog.Catalog, name)

    @functools.wraps(create)
    def create_and_read(self: Any, tableName: str, *args: Any, **kwargs: Any) -> Any:
        create(self, tableName, *args, **kwargs)
        return self._sparkSession.table(tableName)

    setattr(catalog.Catalog, name, create_and_read)


def take_frame(writer: Any) -> None:
    """Lets a program call the constructor itself."""
    start = writer.__init__

    def start_on_frame(self: Any, *args: Any, **kwargs: Any) -> None:
        start(self, *((args[0]._plan, args[0]._session, *args[1:]) if args and is_classic(args[0]) else args), **kwargs)

    writer.__init__ = start_on_frame


def adapt() -> None:
    let_last_option_win(readwriter.DataFrameReader, operator.attrgetter("_options"))
    for writer in readwriter.DataFrameWriter, readwriter.DataFrameWriterV2:
        let_last_option_win(writer, operator.attrgetter("_write.options"))
        take_frame(writer)
    take_rdd("csv", "\n")
    take_rdd("json", "\x1e")  # JSON cannot hold it, and a record may have line breaks
    return_table("createTable")
    return_table("createExternalTable")
