"""A worker's main loop. worker.go describes the messages."""

import base64
import contextlib
import functools
import gc
import importlib
import json
import os
import pickle
import random
import struct
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

import pyarrow as pa

OPEN, CALL, CLOSE, DATA, END, OUTPUT, NEED, DONE, ERROR = range(9)
HEADER, LENGTH = struct.Struct("<BQI"), struct.Struct("<Q")
SOCKET, LIFELINE = 3, 4


class Channel:
    def __init__(self, requests: BinaryIO) -> None:
        self.requests, self.replies = requests, open(SOCKET, "wb", 1 << 19, closefd=False)
        # A function may read its input on a thread of its own.
        self.sending = threading.Lock()

    def read(self, size: int) -> bytes:
        data = self.requests.read(size)
        if len(data) < size:
            os._exit(0)
        return data

    def receive(self) -> tuple[int, int, list[bytes]]:
        tag, task, count = HEADER.unpack(self.read(HEADER.size))
        return tag, task, [self.read(*LENGTH.unpack(self.read(LENGTH.size))) for _ in range(count)]

    def send(self, tag: int, *parts: bytes, flush: bool = True) -> None:
        with self.sending:
            self.replies.write(HEADER.pack(tag, 0, len(parts)))
            for part in parts:
                self.replies.write(LENGTH.pack(len(part)))
                self.replies.write(part)
            if flush:
                self.replies.flush()

    def pull(self) -> Iterator[pa.RecordBatch]:
        while True:
            self.send(NEED)
            tag, _, parts = self.receive()
            if tag == END:
                return
            yield decode(parts[0])


def decode(data: bytes) -> pa.RecordBatch:
    return pa.ipc.open_stream(data).read_next_batch()


def encode(*batches: pa.RecordBatch) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batches[0].schema) as writer:
        for batch in batches:
            writer.write_batch(batch)
    return sink.getvalue()


def schema_of(text: str) -> pa.Schema:
    return pa.ipc.open_stream(base64.b64decode(text)).schema


def group(parts: list[bytes]) -> tuple[pa.RecordBatch, list[list[pa.RecordBatch]]]:
    """Returns a group's key, and the batches of each input."""
    sides: list[list[pa.RecordBatch]] = [[]]
    for part in parts[1:-1]:
        if part:
            sides[-1].append(decode(part))
        else:
            sides.append([])
    return decode(parts[0]), sides


def follow_client(client: dict[str, Any]) -> None:
    """Takes on the client's surroundings, so that a function finds the modules and files that it does."""
    os.chdir(client["dir"])
    sys.path[:] = client["path"]
    for name in os.environ.keys() - client["env"].keys() - {"OMP_NUM_THREADS"}:
        del os.environ[name]
    os.environ.update(client["env"])
    time.tzset()


def enter_task(spec: dict[str, Any]) -> None:
    """Gives a PySpark function the context that Spark's worker would."""
    import pyspark

    if hasattr(pyspark, "SparkFiles"):
        files = (spec["client"] or {}).get("files") or spec["files"]
        pyspark.SparkFiles._root_directory, pyspark.SparkFiles._is_running_on_worker = files, True
    context = pyspark.TaskContext._getOrCreate()
    context._stageId = context._partitionId = context._attemptNumber = context._taskAttemptId = 0
    context._cpus, context._resources, context._localProperties = 1, {}, {}


class Call:
    """The call in progress."""

    partition = 0
    # It sends a batch of results at once, for a function that cannot yield them.
    emit: Callable[[pa.RecordBatch], None]
    # Each is told whether a call has succeeded.
    listeners: list[Callable[[bool], None]] = []


def set_partition(number: int) -> None:
    Call.partition = number
    if "pyspark" in sys.modules:
        context = sys.modules["pyspark"].TaskContext._getOrCreate()
        context._partitionId = context._taskAttemptId = number


class Task:
    """One use of a function in one query. It loads at its first call, which can report an error."""

    def __init__(self, spec: bytes, code: bytes) -> None:
        self.spec, self.code = json.loads(spec), code
        self.cleanups = contextlib.ExitStack()

    @functools.cached_property
    def function(self) -> Callable[[Any], Iterator[pa.RecordBatch]]:
        if self.spec["client"]:
            follow_client(self.spec["client"])
        artifacts = [self.spec["files"], *(self.spec["archives"] or ())]
        sys.path[:0] = [path for path in artifacts if path and path not in sys.path]
        importlib.invalidate_caches()
        return sys.modules[self.spec["module"]].load(self.spec, self.code, self.cleanups)

    def call(self, parts: list[bytes], channel: Channel) -> Iterator[pa.RecordBatch]:
        function, shape = self.function, self.spec["shape"]
        if shape == "stream" and parts and self.spec["module"] == "iskra_batches":
            del self.function  # as on Spark, each of the program's partitions gets its own copy of what it captures
        set_partition(int(parts[0]) if shape == "stream" and parts else 0)
        match shape:
            case "stream":
                return function(channel.pull())
            case "hint":
                return function(None)
            case "group":
                return function(group(parts))
        return function(decode(parts[0]))


def random_state() -> object:
    """Changes when a function draws from Python's or NumPy's shared generator."""
    numpy = sys.modules.get("numpy.random")
    return random.getstate(), numpy and pickle.dumps(numpy.get_state(legacy=False))


def answer(task: Task, parts: list[bytes], channel: Channel) -> None:
    try:
        results = task.call(parts, channel)
        before = task.spec["watch"] and random_state()
        for batch in results:
            channel.send(OUTPUT, encode(batch), flush=task.spec["shape"] == "stream")
        flags = [b"random"] if before and before != random_state() else []
        for listener in Call.listeners:
            listener(True)
    except BaseException as error:
        for listener in Call.listeners:
            listener(False)
        flush_prints()
        channel.send(ERROR, describe(error).encode(errors="backslashreplace"))
    else:
        flush_prints()
        channel.send(DONE, *flags)


def describe(error: BaseException) -> str:
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith("<iskra_")]
    return "".join(report.format())


def flush_prints() -> None:
    for stream in sys.stdout, sys.stderr:
        with contextlib.suppress(Exception):
            stream.flush()


def die_with_parent() -> None:
    os.read(LIFELINE, 1)
    os.killpg(0, 9)


def serve(requests: BinaryIO) -> None:
    for descriptor in SOCKET, LIFELINE:
        os.set_inheritable(descriptor, False)
    threading.Thread(target=die_with_parent, daemon=True).start()
    channel = Channel(requests)
    Call.emit = lambda batch: channel.send(OUTPUT, encode(batch))
    channel.send(DONE, f"{sys.version_info.major}.{sys.version_info.minor}".encode())
    for name in sys.argv[1:]:
        # The function that needs the module will report its absence.
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    # Otherwise the collector goes over the libraries' objects again and again as rows are converted.
    gc.freeze()
    gc.set_threshold(50_000)
    tasks: dict[int, Task] = {}
    while True:
        tag, task, parts = channel.receive()
        if tag == OPEN:
            tasks[task] = Task(*parts)
        elif tag == CALL:
            answer(tasks[task], parts, channel)
        else:
            try:
                tasks.pop(task).cleanups.close()
            except Exception:
                traceback.print_exc()
            flush_prints()
