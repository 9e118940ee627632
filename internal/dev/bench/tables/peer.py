"""Does one job with delta-rs or PyIceberg, and prints its time, the peak memory and the answer. job.go describes both.

usage: peer.py JOB
"""

import json
import re
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

READS = 3
TOTALS = "count(*), sum(id), sum(day), sum(customer), sum(cents), sum(length(note))"


@dataclass
class Job:
    op: str
    format: str
    path: str
    source: str = ""
    day: int | None = None
    version: int = 0


@dataclass
class Engine:
    reads: list[Callable[[], str]]
    """The ways to read a table, of which the fastest counts."""
    changes: dict[str, Callable[[], object]]


def totals(rows: pa.Table) -> str:
    columns = [rows["id"], rows["day"], rows["customer"], rows["cents"], pc.utf8_length(rows["note"].cast(pa.string()))]
    return " ".join(str(total) for total in [rows.num_rows, *(pc.sum(column).as_py() for column in columns)])


# Each peer is in an environment of its own, so only one of them can be imported.
def delta_rs(job: Job) -> Engine:
    import deltalake
    from deltalake import DeltaTable

    def query() -> str:
        where = "true" if job.day is None else f"day = {job.day}"
        result = deltalake.QueryBuilder().register("t", DeltaTable(job.path)).execute(f"SELECT {TOTALS} FROM t WHERE {where}")
        return " ".join(str(column[0].as_py()) for column in pa.table(result.read_all()).columns)

    def read() -> str:
        return totals(DeltaTable(job.path).to_pyarrow_table(None if job.day is None else [("day", "=", str(job.day))]))

    def merge() -> None:
        merger = DeltaTable(job.path).merge(pq.read_table(job.source), "t.id = s.id", source_alias="s", target_alias="t")
        merger.when_matched_update_all().when_not_matched_insert_all().execute()

    reads = [query, read] if hasattr(deltalake, "QueryBuilder") else [read]
    return Engine(reads, {"merge": merge, "checkpoint": lambda: DeltaTable(job.path, job.version).create_checkpoint()})


def pyiceberg(job: Job) -> Engine:
    from pyiceberg.catalog.sql import SqlCatalog
    from pyiceberg.table import StaticTable

    metadata = f"{job.path}/metadata/v1.metadata.json"
    if job.op == "read":
        where = "true" if job.day is None else f"day = {job.day}"
        return Engine([lambda: totals(StaticTable.from_metadata(metadata).scan(where).to_arrow())], {})
    catalog = SqlCatalog("bench", uri="sqlite:///:memory:", warehouse=job.path)
    catalog.create_namespace("db")
    catalog.register_table("db.t", metadata)
    return Engine(
        [lambda: totals(catalog.load_table("db.t").scan().to_arrow())],
        {"merge": lambda: catalog.load_table("db.t").upsert(pq.read_table(job.source), ["id"])},
    )


def peak_mb() -> int:
    status = Path("/proc/self/status")
    match = re.search(r"VmHWM:\s*(\d+) kB", status.read_text()) if status.exists() else None
    return int(match[1]) >> 10 if match else 0


def measure(work: Callable[[], object]) -> tuple[float, int, object]:
    start = time.perf_counter()
    answer = work()
    return time.perf_counter() - start, peak_mb(), answer


def main(job: Job) -> None:
    engine = {"delta": delta_rs, "iceberg": pyiceberg}[job.format](job)
    if job.op == "read":
        read = min(engine.reads, key=lambda way: measure(way)[0])
        seconds, peak, answer = min((measure(read) for _ in range(READS - 1)), key=lambda run: run[0])
    else:
        if job.source:
            pq.read_table(job.source)  # The first call imports more of pyarrow.
        seconds, peak, _ = measure(engine.changes[job.op])
        answer = engine.reads[0]() if job.op == "merge" else ""
    print(json.dumps({"seconds": seconds, "peak_mb": peak, "answer": answer}))


main(Job(**json.loads(sys.argv[1])))
