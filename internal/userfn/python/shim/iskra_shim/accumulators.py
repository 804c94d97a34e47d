"""Accumulators. A worker appends its additions to a file after each call that succeeds, and the program reads them from there."""

import copy
import os
import pickle
import struct
import sys
import tempfile
import threading
from typing import Any

from pyspark import accumulators, cloudpickle

from .support import FOLDER

LENGTH = struct.Struct("<Q")


class Log:
    """The program's end of the file."""

    current: "Log | None" = None
    lock = threading.RLock()

    def __init__(self) -> None:
        self.file, self.owner = tempfile.NamedTemporaryFile(dir=FOLDER, prefix="accumulators-", delete=False), os.getpid()
        self.applied: set[Any] = set()

    @classmethod
    def open(cls) -> "Log":
        with cls.lock:
            if cls.current is None or cls.current.owner != os.getpid():
                cls.current = Log()
            return cls.current

    def apply(self) -> None:
        with self.lock:
            data, at = self.file.read(), 0
            while at + LENGTH.size <= len(data) and (end := at + LENGTH.size + LENGTH.unpack_from(data, at)[0]) <= len(data):
                once, additions = pickle.loads(data[at + LENGTH.size : end])
                at = end
                if once not in self.applied:
                    self.applied |= {once} - {None}
                    for number, value in additions:
                        accumulators._accumulatorRegistry[number].add(value)
            self.file.seek(at - len(data), os.SEEK_CUR)  # a worker is still writing the rest


class Accumulator(accumulators.Accumulator):
    @property
    def value(self) -> Any:
        Log.open().apply()
        return self._value

    @value.setter
    def value(self, value: Any) -> None:
        Log.open().apply()
        self._value = value

    def __reduce__(self) -> tuple[Any, ...]:
        return on_worker, (Log.open().file.name, self.aid, self.accum_param, self.accum_param.zero(self._value))

    def __str__(self) -> str:
        return str(self.value)

    def __repr__(self) -> str:
        return f"Accumulator<id={self.aid}, value={self.value}>"


class Share(accumulators.Accumulator):
    """What one worker has added since it last reported."""

    all: dict[tuple[str, int], "Share"] = {}
    changed: dict[tuple[str, int], "Share"] = {}
    # A stage sets it, so that its additions count once even if the engine starts the query over.
    once: Any = None

    def __init__(self, path: str, number: int, param: Any, zero: Any) -> None:
        self.key, self.aid, self.accum_param, self.zero, self._deserialized = (path, number), number, param, zero, True

    @property
    def _value(self) -> Any:
        if self.key not in self.changed:
            self._value = copy.deepcopy(self.zero)
        return self.added

    @_value.setter
    def _value(self, value: Any) -> None:
        self.added, self.changed[self.key] = value, self


def on_worker(path: str, number: int, param: Any, zero: Any) -> Share:
    if not Share.all and "iskra_worker" in sys.modules:
        sys.modules["iskra_worker"].Call.listeners.append(report)
    return Share.all.setdefault((path, number), Share(path, number, param, zero))


def report(succeeded: bool) -> None:
    shares, once = list(Share.changed.values()), Share.once
    Share.changed.clear()
    Share.once = None
    if succeeded and shares:
        record = cloudpickle.dumps((once, [(share.aid, share.added) for share in shares]))
        with open(shares[0].key[0], "ab", buffering=0) as file:
            file.write(LENGTH.pack(len(record)) + record)
