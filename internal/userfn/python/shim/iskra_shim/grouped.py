"""agg with a dict. Its columns come in the order of the JVM's hash tables, which programs rely on when they go by position."""

import functools
from collections.abc import Iterable
from typing import Any

from pyspark.sql import functions as F
from pyspark.sql.connect.group import GroupedData

from .frame import DataFrame
from .support import VERSION

ALIASES = {"average": "avg", "mean": "avg", "std": "stddev", "size": "count"}
WORD = 0xFFFFFFFF


def java_hash(text: str) -> int:
    return functools.reduce(lambda h, unit: (31 * h + unit) & WORD, memoryview(text.encode("utf-16"))[2:].cast("H"), 0)


def scala_hash(text: str) -> int:
    h = java_hash(text)
    h = (h + ~(h << 9)) & WORD
    h ^= h >> 14
    h = (h + (h << 4)) & WORD
    return h ^ h >> 10


def in_trie(keys: list[str], shift: int = 0) -> list[str]:
    if len(keys) == 1 or shift >= 32:
        return keys
    slots = [[key for key in keys if scala_hash(key) >> shift & 31 == n] for n in range(32)]
    if VERSION >= (4, 0):  # Scala 2.13 has a node's own keys ahead of its children
        slots.sort(key=lambda slot: len(slot) > 1)
    return [key for slot in slots if slot for key in in_trie(slot, shift + 5)]


def in_jvm_order(names: Iterable[str]) -> list[str]:
    """Py4J makes a Java HashMap, which Spark copies to a Scala Map. That keeps the order of up to four keys."""
    keys = list(names)
    return in_trie(keys) if len(keys) > 4 else sorted(keys, key=lambda key: (java_hash(key) ^ java_hash(key) >> 16) & 15)


def adapt() -> None:
    agg = GroupedData.agg

    @functools.wraps(agg)
    def agg_as_classic(self: Any, *exprs: Any) -> Any:
        if len(exprs) != 1 or not isinstance(exprs[0], dict) or not exprs[0] or not isinstance(self._df, DataFrame):
            return agg(self, *exprs)
        calls = ((exprs[0][name].lower(), F.lit(1) if name == "*" else self._df[name]) for name in in_jvm_order(exprs[0]))
        return agg(self, *(F.call_function(ALIASES.get(function, function), column) for function, column in calls))

    GroupedData.agg = agg_as_classic
