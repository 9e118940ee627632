"""Change and read Delta tables with delta-rs. Each line of input is a request in JSON, and gets one line as its answer."""

import json
import sys
from dataclasses import dataclass, field

import pyarrow as pa
from deltalake import DeltaTable, QueryBuilder, write_deltalake

SCHEMA = pa.schema({"id": pa.int64(), "p": pa.string(), "n": pa.int32(), "s": pa.string(), "at": pa.timestamp("us", "UTC")})

Row = dict[str, int | str | None]


@dataclass
class Request:
    op: str
    path: str
    where: str | None = None
    version: int | None = None
    rows: list[Row] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)
    properties: dict[str, str] = field(default_factory=dict)


def rows_of(table: pa.Table) -> list[Row]:
    """Give times as microseconds, which JSON can hold."""
    types = [(f.name, pa.int64() if pa.types.is_timestamp(f.type) else f.type) for f in table.schema]
    return table.cast(pa.schema(types)).to_pylist()


def query(r: Request, sql: str) -> pa.Table:
    return pa.table(QueryBuilder().register("t", DeltaTable(r.path, version=r.version)).execute(sql).read_all())


def change(r: Request) -> None:
    rows = pa.Table.from_pylist(r.rows, SCHEMA)
    match r.op:
        case "create":
            write_deltalake(r.path, rows, partition_by=r.keys or None, configuration=r.properties)
        case "append":
            write_deltalake(r.path, rows, mode="append")
        case "overwrite":
            write_deltalake(r.path, rows, mode="overwrite", predicate=r.where)
        case "update":
            # Without the cast, delta-rs 1.5 writes longs into an int column. By a partition alone, it updates only one file.
            DeltaTable(r.path).update({"n": "CAST(n + 1 AS INT)"}, predicate=f"{r.where} AND id >= 0")
        case "delete":
            DeltaTable(r.path).delete(r.where)
        case "merge":
            merge = DeltaTable(r.path).merge(rows, "t.id = s.id", source_alias="s", target_alias="t")
            merge.when_matched_delete("s.n IS NULL").when_matched_update_all().when_not_matched_insert_all().execute()
        case "compact":
            DeltaTable(r.path).optimize.compact()
        case "checkpoint":
            DeltaTable(r.path).create_checkpoint()
        case "vacuum":
            DeltaTable(r.path).vacuum(0, dry_run=False, enforce_retention_duration=False, full=True)
        case _:
            raise ValueError(r.op)


def answer(r: Request) -> list[Row]:
    match r.op:
        case "read":
            return rows_of(query(r, f"SELECT * FROM t WHERE {r.where or 'true'}"))
        case "changes":
            return rows_of(pa.table(DeltaTable(r.path).load_cdf(starting_version=0).read_all()))
    change(r)
    return []


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(answer(Request(**json.loads(line)))), flush=True)
