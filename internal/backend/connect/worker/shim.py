"""Passes Arrow batches between Spark's Python worker and a Go program. pipe.go describes the frames."""

import base64
import json
import os
import struct
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator

import pyarrow as pa
from pyspark import SparkFiles
from pyspark.sql.pandas.types import from_arrow_type
from pyspark.sql.types import DataType, StructField, StructType

HEADER = struct.Struct("<cQ")
IDLE_SECONDS = 10
MAP, AGGREGATE = 207, 252


def failure(message: str) -> RuntimeError:
    return marked(json.dumps({"Message": message}).encode())


def marked(error: bytes) -> RuntimeError:
    """The client cuts the error out of Python's traceback by these marks."""
    return RuntimeError(f"<gleed>{error.decode()}</gleed>")


class Program:
    """A running Go program, which ends when its standard input does."""

    def __init__(self, path: str) -> None:
        its_requests, requests = os.pipe()
        responses, its_responses = os.pipe()
        self.crash = tempfile.TemporaryFile()  # noqa: SIM115
        files = (its_requests, its_responses, self.crash.fileno())
        self.requests, self.responses = os.fdopen(requests, "wb"), os.fdopen(responses, "rb")
        try:
            environment = os.environ | {"GLEED_WORKER": " ".join(map(str, files))}
            self.process = subprocess.Popen([path], stdin=subprocess.PIPE, stdout=2, pass_fds=files, env=environment)
        except OSError as error:
            raise failure(f"an executor cannot start the Go program: {error}. Build it with CGO_ENABLED=0") from None
        finally:
            os.close(its_requests)
            os.close(its_responses)

    def ended(self) -> RuntimeError:
        status = self.process.wait()
        self.crash.seek(0)
        return failure(f"the Go program on an executor ended with status {status}\n{self.crash.read(1 << 14).decode(errors='replace')}".strip())

    def send(self, kind: bytes, body: bytes | pa.Buffer = b"") -> None:
        try:
            self.requests.write(HEADER.pack(kind, len(body)))
            self.requests.write(body)
            self.requests.flush()
        except BrokenPipeError:
            raise self.ended() from None

    def read(self, size: int) -> bytes:
        data = self.responses.read(size)
        if len(data) < size:
            raise self.ended()
        return data

    def run(self, job: bytes, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        self.send(b"J", job)
        while True:
            kind, size = HEADER.unpack(self.read(HEADER.size))
            body = self.read(size)
            if kind == b"D":
                return
            if kind == b"X":
                raise marked(body)
            if kind == b"O":
                yield from pa.ipc.open_stream(body)
            elif (batch := next(batches, None)) is None:
                self.send(b"E")
            else:
                sink = pa.BufferOutputStream()
                with pa.ipc.new_stream(sink, batch.schema) as writer:
                    writer.write_batch(batch)
                self.send(b"B", sink.getvalue())

    def stop(self) -> None:
        self.process.communicate()


# Programs between jobs, by path, each with the timer that stops it.
idle: dict[str, tuple[Program, threading.Timer]] = {}
idle_lock = threading.Lock()


def take(path: str, only: Program | None = None) -> Program | None:
    with idle_lock:
        if path not in idle or only not in (None, idle[path][0]):
            return None
        program, timer = idle.pop(path)
    timer.cancel()
    return program


def retire(path: str, program: Program) -> None:
    if take(path, program):
        program.stop()


def run(path: str, job: bytes, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    program = take(path) or Program(path)
    try:
        yield from program.run(job, iter(batches))
    except BaseException:
        program.stop()
        raise
    timer = threading.Timer(IDLE_SECONDS, retire, (path, program))
    timer.daemon = True
    with idle_lock:
        idle[path] = program, timer
    timer.start()


def build(text: str) -> tuple[Callable[..., object], DataType]:
    """Returns what Spark expects of a pickled function."""
    command = json.loads(base64.b64decode(text))
    job, result = json.dumps(command["Job"]).encode(), pa.ipc.open_stream(base64.b64decode(command["Result"])).schema
    # Spark gives a worker the session's folder, except that of a window, which gets the one above.
    root = SparkFiles.get(".").removesuffix(os.sep + command["Session"])
    path = os.path.join(root, command["Session"], command["Program"])
    fields = [StructField(field.name, from_arrow_type(field.type, True)) for field in result]

    def scalar(*arguments: pa.Array) -> pa.Array:
        batch = pa.record_batch(list(arguments), names=[f"c{i}" for i in range(len(arguments))])
        results = [out.column(0) for out in run(path, job, [batch])]
        return results[0] if results else pa.array([], result[0].type)

    def aggregate(*arguments: pa.Array) -> pa.Scalar:
        rows = pa.StructArray.from_arrays(arguments, names=[f"c{i}" for i in range(len(arguments))])
        return scalar(pa.ListArray.from_arrays([0, len(rows)], rows))[0]

    if command["Kind"] == MAP:
        return lambda batches: run(path, job, batches), StructType(fields)
    return aggregate if command["Kind"] == AGGREGATE else scalar, fields[0].dataType
