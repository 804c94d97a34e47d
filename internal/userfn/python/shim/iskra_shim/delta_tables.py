"""Stands in for the JVM classes behind delta.tables, of any version, by sending the messages of Delta Connect.

Older versions of the package lack those messages, so they are encoded here. The numbers are those of their fields.
"""

import dataclasses
import functools
import struct
from collections.abc import Iterable
from typing import Any

from pyspark.sql.connect import functions, proto
from pyspark.sql.connect.types import pyspark_types_to_proto_types

from . import jvm
from .frame import DataFrame
from .held import Step
from .jvm import JavaFrame, JavaObject
from .support import refuse

Fields = dict[int, Any]


def varint(n: int) -> bytes:
    n &= (1 << 64) - 1
    return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + varint(n >> 7)


def encode(fields: Fields) -> bytes:
    """A dict is a message, a list a repeated field, and None a field that is not set."""
    data = b""
    for number, values in fields.items():
        for value in values if isinstance(values, list) else [] if values is None else [values]:
            if isinstance(value, int):
                data += varint(number << 3) + varint(value)
            elif isinstance(value, float):
                data += varint(number << 3 | 1) + struct.pack("<d", value)
            else:
                body = encode(value) if isinstance(value, dict) else value.encode() if isinstance(value, str) else value
                data += varint(number << 3 | 2) + varint(len(body)) + body
    return data


def pack(extension: Any, kind: str, fields: Fields) -> None:
    extension.type_url, extension.value = f"type.googleapis.com/delta.connect.{kind}", encode(fields)


def relation(session: Any, fields: Fields) -> JavaFrame:
    """One that changes the table runs here, once."""
    return JavaFrame(DataFrame(Step(None, lambda message, _: pack(message.extension, "DeltaRelation", fields)), session))


def command(session: Any, fields: Fields) -> None:
    message = proto.Command()
    pack(message.extension, "DeltaCommand", fields)
    session.client.execute_command(message)


def entries(mapping: dict[str, str]) -> list[Fields]:
    return [{1: key, 2: value} for key, value in mapping.items()]


def plan_of(frame: Any) -> bytes:
    return frame._plan.plan(frame._session.client).SerializeToString()


def type_of(data_type: Any) -> bytes:
    if isinstance(data_type, str):
        return proto.DataType(unparsed={"data_type_string": data_type}).SerializeToString()
    return pyspark_types_to_proto_types(data_type).SerializeToString()


class Table(JavaObject):
    label = "DeltaTable"

    def __init__(self, session: Any, table: Fields, frame: Any = None) -> None:
        self.session, self.table = session, table
        if frame is None:
            self.detail()  # it must be a Delta table
        self.frame = relation(session, {1: {1: table}}).frame if frame is None else frame

    def expression(self, column: Any) -> bytes | None:
        return None if column is None else column.column.to_plan(self.session.client).SerializeToString()

    def assignments(self, values: dict[str, Any]) -> list[Fields]:
        return [{1: self.expression(functions.col(name)._jc), 2: self.expression(value)} for name, value in values.items()]

    def toDF(self) -> JavaFrame:
        return JavaFrame(self.frame)

    def alias(self, name: str) -> "Table":
        return Table(self.session, self.table, self.frame.alias(name))

    def history(self, limit: int | None = None) -> JavaFrame:
        versions = relation(self.session, {2: {1: self.table}})
        return versions if limit is None else JavaFrame(versions.frame.limit(limit))

    def detail(self) -> JavaFrame:
        return relation(self.session, {3: {1: self.table}})

    def delete(self, condition: Any = None) -> None:
        relation(self.session, {7: {1: plan_of(self.frame), 2: self.expression(condition)}})

    def update(self, *arguments: Any) -> None:
        condition = self.expression(arguments[0]) if len(arguments) > 1 else None
        relation(self.session, {8: {1: plan_of(self.frame), 2: condition, 3: self.assignments(arguments[-1])}})

    def merge(self, source: JavaFrame, condition: Any) -> "Merge":
        return Merge(self, source.frame, {3: self.expression(condition)})

    def restoreToVersion(self, version: int) -> JavaFrame:
        return relation(self.session, {5: {1: self.table, 2: version}})

    def restoreToTimestamp(self, moment: str) -> JavaFrame:
        return relation(self.session, {5: {1: self.table, 3: moment}})

    def optimize(self) -> "Optimize":
        return Optimize(self, [])

    def vacuum(self, hours: float | None = None) -> JavaFrame:
        command(self.session, {2: {1: self.table, 2: hours}})
        return JavaFrame(self.session.range(0).drop("id"))

    def upgradeTableProtocol(self, reader: int, writer: int) -> None:
        command(self.session, {3: {1: self.table, 2: reader, 3: writer}})

    def generate(self, mode: str) -> None:
        command(self.session, {4: {1: self.table, 2: mode}})

    def addFeatureSupport(self, name: str) -> None:
        command(self.session, {6: {1: self.table, 2: name}})

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("clone", "dropFeature")):
            refuse(f"DeltaTable.{name}", "cloning a table" if name.startswith("clone") else "dropping a feature")
        return super().__getattr__(name)


@dataclasses.dataclass
class Merge:
    target: Table
    source: Any
    fields: Fields
    # The kind and the condition of the clause whose action comes next.
    clause: tuple[int, Any] = (0, None)

    def when(self, kind: int, condition: Any = None) -> "Merge":
        return dataclasses.replace(self, clause=(kind, self.target.expression(condition)))

    def then(self, action: int, values: dict[str, Any] | None = None) -> "Merge":
        kind, condition = self.clause
        clause = {1: condition, action: {1: self.target.assignments(values or {})}}
        return dataclasses.replace(self, fields=self.fields | {kind: [*self.fields.get(kind, []), clause]})

    whenMatched, whenNotMatched, whenNotMatchedBySource = map(functools.partial(functools.partialmethod, when), (4, 5, 6))
    delete, update, updateAll, insert, insertAll = map(functools.partial(functools.partialmethod, then), range(2, 7))

    def withSchemaEvolution(self) -> "Merge":
        return dataclasses.replace(self, fields=self.fields | {7: True})

    def execute(self) -> JavaFrame:
        return relation(self.target.session, {9: {1: plan_of(self.target.frame), 2: plan_of(self.source)} | self.fields})


@dataclasses.dataclass
class Optimize:
    table: Table
    filters: list[str]

    def where(self, condition: str) -> "Optimize":
        return Optimize(self.table, [*self.filters, condition])

    def executeZOrderBy(self, columns: Iterable[str] = ()) -> JavaFrame:
        return relation(self.table.session, {10: {1: self.table.table, 2: self.filters, 3: list(columns)}})

    executeCompaction = executeZOrderBy


class Builder:
    def __init__(self, fields: Fields) -> None:
        self.fields = fields

    def set(self, number: int, value: Any) -> Any:
        self.fields[number] = value
        return self


class ColumnBuilder(Builder):
    nullable, generatedAlwaysAs, comment = map(functools.partial(functools.partialmethod, Builder.set), (3, 4, 5))

    def dataType(self, data_type: Any) -> Any:
        return self.set(2, type_of(data_type))

    def generatedAlwaysAsIdentity(self, start: int, step: int) -> Any:
        return self.set(6, {1: start, 2: step})

    def generatedByDefaultAsIdentity(self, start: int, step: int) -> Any:
        return self.set(6, {1: start, 2: step, 3: True})

    def build(self) -> Fields:
        return self.fields


class TableBuilder(Builder):
    def __init__(self, mode: int, session: Any) -> None:
        super().__init__({1: mode, 5: [], 7: []})
        self.session = session.session

    tableName, location, comment, partitionedBy, clusterBy = map(
        functools.partial(functools.partialmethod, Builder.set), (2, 3, 4, 6, 8)
    )

    def addColumn(self, column: Fields) -> Any:
        return self.set(5, [*self.fields[5], column])

    def addColumns(self, schema: Any) -> Any:
        for field in schema:
            self.addColumn({1: field.name, 2: type_of(field.dataType), 3: field.nullable, 5: field.metadata.get("comment")})
        return self

    def property(self, key: str, value: str) -> Any:
        return self.set(7, self.fields[7] + entries({key: value}))

    def execute(self) -> Table:
        command(self.session, {5: self.fields})
        return Table(self.session, {2: self.fields[2]} if 2 in self.fields else {1: {1: self.fields[3]}})


def convert(session: Any, name: str, partitions: Any = None) -> Table:
    schema = {2: partitions} if partitions is None or isinstance(partitions, str) else {3: type_of(partitions)}
    return Table(session.session, {2: relation(session.session, {4: {1: name} | schema}).frame.first()[0]})


class HashMap(dict[str, Any]):
    put = dict.__setitem__


def adapt() -> None:
    statics: dict[str, Any] = {
        "forPath": lambda session, path, options=None: Table(session.session, {1: {1: path, 2: entries(options or {})}}),
        "forName": lambda session, name: Table(session.session, {2: name}),
        "isDeltaTable": lambda session, path: relation(session.session, {6: {1: path}}).frame.first()[0],
        "convertToDelta": convert,
        "columnBuilder": lambda _, name: ColumnBuilder({1: name, 3: True}),
    }
    for mode, name in enumerate(["create", "createIfNotExists", "replace", "createOrReplace"], 1):
        statics[name] = functools.partial(TableBuilder, mode)
    jvm.known |= {f"io.delta.tables.DeltaTable.{name}": value for name, value in statics.items()}
    jvm.known |= {"java.util.HashMap": HashMap, "PythonUtils.toSeq": list}
