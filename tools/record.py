"""Write Spark's answers into golden files. docs/testing.md describes the format.

By default only the cases that have no expected text are recorded.
"""

import argparse
import ast
import contextlib
import io
import logging
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pyspark.errors import PySparkException
from pyspark.logger import PySparkLogger
from pyspark.sql import DataFrame, Row, SparkSession, Window, functions, types

MAX_ROWS = 500
SETTINGS: dict[str, Any] = {
    "spark.sql.ansi.enabled": "true",
    "spark.sql.session.timeZone": "UTC",
}
STAMP = "# Recorded from Spark "
DIVIDER, SEPARATOR, EMPTY_LINE = "----", " | ", "\\"
ESCAPES = {"\n": "\\n", "\t": "\\t", '"': '\\"', "\\": "\\\\"}


@dataclass
class Block:
    """A run of lines between blank ones: comments, then at most one directive."""

    head: list[str]
    want: list[str] | None = None

    @classmethod
    def parse(cls, text: str) -> "Block":
        lines = text.split("\n")
        if DIVIDER not in lines:
            return cls(lines)
        at = lines.index(DIVIDER)
        return cls(lines[:at], lines[at + 1 :])

    @property
    def body(self) -> list[str]:
        """The directive's line and those after it."""
        starts = (i for i, line in enumerate(self.head) if not line.startswith("#"))
        return self.head[next(starts, len(self.head)) :]

    @property
    def words(self) -> list[str]:
        return self.body[0].split() if self.body else [""]

    @property
    def input(self) -> str:
        return re.sub(r"\Adiffers: .*\n", "", "\n".join(self.body[1:]))

    def __str__(self) -> str:
        tail = [] if self.want is None else [DIVIDER, *self.want]
        return "\n".join(self.head + tail) + "\n"


def quote(text: str) -> str:
    """Keep a cell on its line and in its column, and tell it from a null."""
    if not re.search(r'\A\Z|\ANULL\Z|\A[ "]| \Z|[\x00-\x1f\x7f|]', text):
        return text
    escaped = re.sub(
        r'[\x00-\x1f\x7f|"\\]', lambda m: ESCAPES.get(m[0], f"\\x{ord(m[0]):02x}"), text
    )
    return f'"{escaped}"'


def text_lines(text: str) -> list[str]:
    return [line or EMPTY_LINE for line in text.rstrip("\n").split("\n")]


def collect(frame: DataFrame, kinds: list[str]) -> list[Row]:
    # Rename by position, since names may repeat.
    names = [f"c{i}" for i in range(len(kinds))]
    cells = [functions.col(name).cast(kind) for name, kind in zip(names, kinds, strict=True)]
    rows: list[Row] = frame.toDF(*names).select(*cells).collect()
    if len(rows) > MAX_ROWS:
        raise ValueError(f"more than {MAX_ROWS} rows")
    return rows


def cell(value: str | bytes | None) -> str:
    if value is None:
        return "NULL"
    return quote(value) if isinstance(value, str) else f"x'{value.hex()}'"


def table(frame: DataFrame, ordered: bool) -> list[str]:
    fields = frame.schema.fields
    header = [
        f"{quote(f.name)}: {f.dataType.simpleString()}{'' if f.nullable else ' not null'}"
        for f in fields
    ]
    kinds = ["binary" if f.dataType == types.BinaryType() else "string" for f in fields]
    rows = [
        SEPARATOR.join(map(cell, row)) or EMPTY_LINE for row in collect(frame, kinds)
    ]
    return [SEPARATOR.join(header) or EMPTY_LINE, *(rows if ordered else sorted(rows))]


def values(frame: DataFrame) -> list[str]:
    rows = collect(frame, ["string"] * len(frame.columns))
    lines = (SEPARATOR.join("NULL" if v is None else v for v in row) for row in rows)
    return text_lines("\n".join(lines))


def snippet(source: str, scope: dict[str, Any], ordered: bool) -> list[str]:
    """Run Python whose last line gives a DataFrame or a value, or prints."""
    tree = ast.parse(source)
    last = tree.body[-1]
    result = None
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        if isinstance(last, ast.Expr):
            tree.body.pop()
        exec(compile(tree, "<frame>", "exec"), scope)  # noqa: S102
        if isinstance(last, ast.Expr):
            result = eval(compile(ast.Expression(last.value), "<frame>", "eval"), scope)
    if isinstance(result, DataFrame):
        return table(result, ordered)
    return text_lines(printed.getvalue() + ("" if result is None else str(result)))


def answer(spark: SparkSession, block: Block, scope: dict[str, Any]) -> list[str]:
    directive, ordered = block.words[0], "ordered" in block.words
    try:
        if directive == "frame":
            return snippet(block.input, dict(scope), ordered)
        frame = spark.sql(block.input)
        return table(frame, ordered) if directive == "run" else values(frame)
    except PySparkException as error:
        if "UNAVAILABLE" in str(error):
            raise  # The server is gone, so this is not Spark's answer.
        condition = error.getCondition()
        if not condition or condition.startswith("_LEGACY"):
            return ["error"]
        return [f"error: {condition}"]


def record(spark: SparkSession, path: Path, redo: bool, check: bool) -> bool:
    """Bring one file up to date, and tell whether its recorded answers all stood."""
    text = path.read_text("utf-8").strip("\n")
    blocks = [Block.parse(part) for part in re.split(r"\n\n+", text) if part]
    scope = {"spark": spark, "F": functions, "T": types, "Window": Window, "Row": Row}
    stood = True
    for block in blocks:
        match block.words[0]:
            case "set":
                for line in block.body:
                    spark.conf.set(*line.removeprefix("set ").split("=", 1))
            case "exec":
                spark.sql(block.input)
            case "run" | "value" | "frame" if redo or check or block.want is None:
                got = answer(spark, block, scope)
                if block.want is not None and got != block.want:
                    stood = False
                    print(
                        f"{path}: {block.input}\n  file:  {block.want}\n  Spark: {got}"
                    )
                elif got[0].startswith("error") and block.want is None:
                    print(f"{path}: {block.input}\n  {got[0]}")
                block.want = got
            case "run" | "value" | "frame" | "explain" | "":
                pass
            case unknown:
                raise ValueError(f"{path}: unknown directive {unknown!r}")
    if not check:
        if blocks and blocks[0].head[0].startswith(STAMP):
            del blocks[0].head[0]
        stamp = Block([f"{STAMP}{spark.version}."])
        path.write_text("\n".join(str(b) for b in [stamp, *blocks] if b.head), "utf-8")
    return stood


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", help="a Spark Connect server, such as sc://localhost")
    parser.add_argument("files", nargs="+", type=Path)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--all", action="store_true", help="record every case again")
    mode.add_argument(
        "--check", action="store_true", help="write nothing; fail where Spark disagrees"
    )
    args = parser.parse_args()
    for name in ("SQLQueryContextLogger", "DataFrameQueryContextLogger"):
        PySparkLogger.getLogger(name).setLevel(logging.CRITICAL)

    stood = True
    for path in args.files:
        spark = SparkSession.builder.remote(args.url).config(map=SETTINGS).create()
        # With it on, a long run can stall in the client.
        spark.client.disable_reattachable_execute()
        try:
            stood &= record(spark, path, args.all, args.check)
        finally:
            spark.stop()
    return int(args.check and not stood)


if __name__ == "__main__":
    sys.exit(main())
