"""Change and read Iceberg tables with PyIceberg. Each line of input is a request in JSON, and gets one line as its answer."""

import json
import sys
import traceback
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg import transforms
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.io.pyarrow import schema_to_pyarrow
from pyiceberg.table import StaticTable, Table
from pyiceberg.types import IcebergType, LongType, StringType

SCHEMA = pa.schema(
    [("id", pa.int64()), ("p", pa.string()), ("n", pa.int32()), ("s", pa.string()), ("at", pa.timestamp("us", "UTC"))]
)

Row = dict[str, int | str | None]


@dataclass
class Request:
    op: str
    table: str
    """A name in the catalog or, if there is no uri, a folder."""
    uri: str = ""
    credential: str = ""
    where: str = "true"
    version: int | None = None
    rows: list[Row] = field(default_factory=list)
    keys: list[dict[str, str]] = field(default_factory=list)
    properties: dict[str, str] = field(default_factory=dict)
    counter: str = "n"
    """The present name of the column n."""
    file: str = ""
    """A Parquet file that has the rows, or gets them."""


def stored_values(column: pa.Array) -> list[object]:
    """Give dates and times as numbers, as PyIceberg's transforms take them."""
    if pa.types.is_temporal(column.type):
        column = column.cast(pa.int32() if pa.types.is_date(column.type) else pa.int64())
    return column.to_pylist()


def value_by_value(transform: transforms.Transform, source: IcebergType) -> Callable[[pa.Array], pa.Array]:
    """Stand in for pyiceberg-core, which conda-forge lacks, with PyIceberg's transforms of single values."""
    apply, result = transform.transform(source), schema_to_pyarrow(transform.result_type(source))
    if isinstance(transform, transforms.DayTransform):
        result = pa.int32()
    return lambda column: pa.array([apply(value) for value in stored_values(column)], result)


def catalog(r: Request) -> RestCatalog:
    return RestCatalog("c", **{"uri": r.uri, "credential": r.credential, "oauth2-server-uri": r.uri + "/v1/oauth/tokens"})


def load(r: Request) -> Table:
    return catalog(r).load_table(r.table) if r.uri else StaticTable.from_metadata(r.table)


def counter_of(names: list[str]) -> str:
    return next(name for name in names if name.startswith("n"))


def rows_for(table: Table, r: Request) -> pa.Table:
    if r.file:
        return pq.read_table(r.file)
    schema = table.schema().as_arrow()
    return pa.Table.from_pylist(r.rows, SCHEMA).rename_columns({"n": r.counter}).select(schema.names).cast(schema)


def repartition(table: Table, r: Request) -> None:
    with table.update_spec() as update:
        for key in table.spec().fields:
            update.remove_field(key.name)
    with table.update_spec() as update:
        for wanted in r.keys:
            update.add_field(wanted["column"], transforms.parse_transform(wanted["transform"]))


def create(r: Request) -> None:
    table = catalog(r).create_table(r.table, pq.read_schema(r.file) if r.file else SCHEMA, properties=r.properties)
    repartition(table, r)
    if r.rows:
        table.append(rows_for(table, r))


def change(table: Table, r: Request) -> None:
    match r.op:
        case "append":
            table.append(rows_for(table, r))
        case "import":
            table.add_files([r.file])
        case "overwrite":
            table.overwrite(rows_for(table, r), r.where)
        case "delete":
            table.delete(r.where)
        case "upsert" if table.scan().snapshot().schema_id == table.schema().schema_id:
            table.upsert(rows_for(table, r), ["id"])
        case "upsert":  # PyIceberg's own fails if the columns have changed since the last snapshot.
            table.overwrite(rows_for(table, r), f"id IN ({', '.join(str(row['id']) for row in r.rows)})")
        case "repartition":
            repartition(table, r)
        case "rename":
            table.update_schema().rename_column(counter_of(table.schema().column_names), r.counter).commit()
        case "widen":
            table.update_schema().update_column(r.counter, LongType()).commit()
        case "renew":
            table.update_schema().delete_column("s").commit()
            table.update_schema().add_column("s", StringType()).commit()
        case _:
            raise ValueError(r.op)


def check_partitions(table: Table) -> None:
    """Fail unless each row of each file belongs to the partition that the manifest has for the file."""
    for task in table.scan().plan_files():
        for position, key in enumerate(table.spec().fields):
            source = table.schema().find_field(key.source_id)
            for value in stored_values(pq.read_table(task.file.file_path, partitioning=None)[source.name]):
                want, got = key.transform.transform(source.field_type)(value), task.file.partition[position]
                if got != want and repr(got) != repr(want):  # NaN equals nothing.
                    raise ValueError(f"{key.transform} of {value!r} is {want!r}, but {task.file.file_path} has {got!r}")


def answer(r: Request) -> list[Row]:
    match r.op:
        case "create":
            create(r)
        case "check partitions":
            check_partitions(load(r))
        case "export":
            pq.write_table(load(r).scan(r.where).to_arrow(), r.file)
        case "read":
            rows = load(r).scan(r.where, snapshot_id=r.version).to_arrow()
            rows = rows.rename_columns({counter_of(rows.column_names): "n"}).select(SCHEMA.names)
            return rows.set_column(4, "at", rows["at"].cast(pa.int64())).to_pylist()
        case _:
            change(load(r), r)
    return []


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Delete operation did not match any records")
    for kind in ("Bucket", "Truncate", "Year", "Month", "Day", "Hour"):
        getattr(transforms, kind + "Transform").pyarrow_transform = value_by_value
    for line in sys.stdin:
        try:
            reply: Mapping[str, object] = {"rows": answer(Request(**json.loads(line)))}
        except Exception:
            reply = {"error": traceback.format_exc(limit=-3)}
        print(json.dumps(reply), flush=True)
