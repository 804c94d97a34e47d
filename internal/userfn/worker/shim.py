"""Runs in Spark's Python worker, and passes Arrow batches to a Go worker. frame.go describes the protocol.

Spark unpickles a function for each task, so the pickle keeps this module in sys.modules, and with it the idle workers.
"""

from __future__ import annotations

import base64
import collections
import contextlib
import fcntl
import json
import os
import platform
import struct
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa
from pyspark import SparkFiles, TaskContext
from pyspark.sql.types import StructType

CALL, WANT_JOB, JOB, WANT_ROWS, ROWS, END, FAILURE = b"C", b"j", b"J", b"r", b"R", b"E", b"F"
HEADER = struct.Struct("<cQ")
PIPE_BYTES = 1 << 20
ADVICE = (
    "The program must call iskra.Worker first in main. If it needs libraries that the executors lack, "
    "build a worker with CGO_ENABLED=0 and name it with iskra.WorkerProgram or ISKRA_WORKER_PROGRAM."
)


class GoError(Exception):
    """Carries an error to the client, which finds it in the text of Spark's own."""

    def __init__(self, payload: bytes) -> None:
        summary = json.loads(payload)["Message"].partition("\n")[0][:200]
        super().__init__(f"{summary} <iskra-failure {base64.b64encode(payload).decode()}>")

    @classmethod
    def saying(cls, message: str) -> GoError:
        return cls(json.dumps({"Condition": "FAILED_EXECUTE_UDF", "Message": message}).encode())


class Worker:
    """A Go process. It has one call at a time, so each function in a chain of them takes its own."""

    def __init__(self, program: str, env: str) -> None:
        their_input, our_output = os.pipe()
        our_input, their_output = os.pipe()
        self.input, self.output = open(our_input, "rb"), open(our_output, "wb")
        # With room for a whole batch, the two processes do not take turns within one.
        for pipe in our_input, our_output:
            with contextlib.suppress(AttributeError, OSError):
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, PIPE_BYTES)  # type: ignore[attr-defined,unused-ignore]
        cpus = str(TaskContext.get().cpus())
        variables = dict(pair.split("=", 1) for pair in env.split("\0") if pair)
        pipes = f"{their_input},{their_output}"
        try:
            self.process = subprocess.Popen(
                [SparkFiles.get(program)],
                env={"GOMAXPROCS": cpus, **os.environ, **variables, "ISKRA_WORKER_PIPES": pipes},
                pass_fds=(their_input, their_output),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
        except OSError as error:
            raise GoError.saying(f"Cannot start the Go worker on an executor: {error}. {ADVICE}") from None
        finally:
            os.close(their_input)
            os.close(their_output)
        self.answered = False
        self.last_lines: collections.deque[bytes] = collections.deque(maxlen=100)
        self.watcher = threading.Thread(target=self.watch, daemon=True)
        self.watcher.start()

    def watch(self) -> None:
        """Copies what the process prints to the executor's log, and reaps it."""
        assert self.process.stdout
        with self.process.stdout as printed:
            while line := printed.readline(500):
                if line.startswith((b"panic: ", b"fatal error: ")):
                    # What follows is the stacks of all goroutines, of which the first is the one at fault.
                    self.last_lines.clear()
                if len(self.last_lines) < 100 or not self.last_lines[0].startswith((b"panic: ", b"fatal error: ")):
                    self.last_lines.append(line)
                with contextlib.suppress(OSError):
                    os.write(2, line)
        self.process.wait()

    def send(self, tag: bytes, payload: Any = b"") -> None:
        # The next receive reports a worker that has gone.
        with contextlib.suppress(BrokenPipeError):
            self.output.write(HEADER.pack(tag, len(payload)))
            self.output.write(payload)
            self.output.flush()

    def receive(self) -> tuple[bytes, bytes]:
        """Returns a frame, or an empty tag if the process has gone."""
        header = self.input.read(HEADER.size)
        if len(header) == HEADER.size:
            tag, size = HEADER.unpack(header)
            payload = self.input.read(size)
            if len(payload) == size:
                self.answered = True
                return tag, payload
        return b"", b""

    def close(self) -> None:
        """Ends the process, which cancels its function's context and exits."""
        with contextlib.suppress(BrokenPipeError):
            self.output.close()
        self.input.close()

    def death(self, name: str) -> GoError:
        self.watcher.join(5)
        advice = "" if self.answered else " " + ADVICE
        printed = b"".join(list(self.last_lines)).decode(errors="replace")
        return GoError.saying(f"The worker for the function {name} exited with status {self.process.poll()}.{advice}\n{printed}")


# The keys are a program and its environment variables.
idle: dict[tuple[str, str], list[Worker]] = collections.defaultdict(list)


def begin(kind: tuple[str, str], request: bytes) -> tuple[Worker, bytes, bytes]:
    """Starts a call, and returns its worker and first frame."""
    while True:
        reused = bool(idle[kind])
        worker = idle[kind].pop() if reused else Worker(*kind)
        worker.send(CALL, request)
        tag, payload = worker.receive()
        if tag or not reused:
            return worker, tag, payload
        # It had been idle for too long.
        worker.close()


def call(config: dict[str, str], job: str, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.Table]:
    # Spark passes on only the settings that have been set.
    zone = TaskContext.get().getLocalProperty("spark.sql.session.timeZone") or config["zone"]
    kind = config["program"], config["env"]
    worker, tag, payload = begin(kind, f"{config['key']} {zone}".encode())
    try:
        while tag != END:
            if tag == WANT_JOB:
                worker.send(JOB, job.encode())
            elif tag == WANT_ROWS:
                batch = next(batches, None)
                worker.send(*((END,) if batch is None else (ROWS, serialize(batch))))
            elif tag == ROWS:
                yield pa.ipc.open_stream(payload).read_all()
            else:
                raise GoError(payload) if tag == FAILURE else worker.death(config["name"])
            tag, payload = worker.receive()
    finally:
        if tag == END:
            idle[kind].append(worker)
        else:
            worker.close()


def serialize(batch: pa.RecordBatch) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_batch(batch)
    return sink.getvalue()


def make(config_text: str, job: str) -> tuple[Callable[..., Any], Any]:
    """Returns what Spark expects of a pickled function: the function and its type."""
    config = json.loads(config_text)

    def record(args: tuple[pa.Array, ...]) -> pa.RecordBatch:
        return pa.RecordBatch.from_arrays(list(args), [f"c{i}" for i in range(len(args))])

    def scalar(*args: pa.Array) -> pa.Array:
        (table,) = call(config, job, iter([record(args)]))
        return table.column(0).combine_chunks()

    def aggregate(*args: pa.Array) -> pa.Scalar:
        rows = pa.StructArray.from_arrays(args, record(args).schema.names)
        return scalar(pa.ListArray.from_arrays([0, len(rows)], rows))[0]

    def partition(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        with contextlib.closing(call(config, job, batches)) as tables:  # type: ignore[type-var]
            for table in tables:
                yield from table.to_batches()
        # Spark cannot use this process again if input is left in its socket.
        collections.deque(batches, maxlen=0)

    def describe(ids: pa.Array) -> pa.Array:
        return pa.array([f"{sys.platform} {platform.machine()}"] * len(ids))

    functions: dict[str, Callable[..., Any]] = {f.__name__: f for f in (scalar, aggregate, partition, describe)}
    return functions[config["kind"]], StructType.fromJson(json.loads(config["result"]))[0].dataType
