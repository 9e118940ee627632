"""Check the Avro files that Gleed put in a folder, and write the same rows there with fastavro."""

import io
import json
import sys
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import fastavro

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def row(n: int) -> dict[str, Any]:
    return {
        "id": n,
        "flag": None if n % 3 == 0 else n % 2 == 0,
        "whole": n**3 * -99,
        "real": n / 4,
        "suit": "ABC"[n % 3],
        "pair": n.to_bytes(2),
        "price": Decimal(n - 999) / 4,
        "wide": Decimal((n - 999) * 99999999999999999),
        "day": date(1970, 1, 1) + timedelta(days=n - 999),
        "millis": EPOCH + timedelta(milliseconds=(n - 999) * 1001),
        "wall": EPOCH.replace(tzinfo=None) + timedelta(microseconds=n - 999),
        "either": [None, f"é{n}", {"suit": "B"}][n % 3],
        "lists": {str(n): [b"\x01\x02", None][: n % 3]},
    }


def read(path: Path) -> list[Any]:
    with path.open("rb") as file:
        return list(fastavro.reader(file))


def encode(schema: dict[str, Any], value: dict[str, Any]) -> bytes:
    out = io.BytesIO()
    fastavro.schemaless_writer(out, schema, value)
    return out.getvalue()


def main(folder: Path) -> None:
    schema = json.loads((folder / "schema.json").read_text())
    rows = [row(n) for n in range(3000)]
    for codec in ["uncompressed", "deflate"]:
        assert read(folder / f"gleed-{codec}") == rows, f"fastavro reads {codec} differently"
    values = [io.BytesIO(record["value"]) for record in read(folder / "values-of-gleed")]
    assert [fastavro.schemaless_reader(value, schema, None) for value in values] == rows, "to_avro differs"

    for codec in ["null", "deflate", "bzip2"]:
        with (folder / f"peer-{codec}").open("wb") as file:
            fastavro.writer(file, schema, rows, codec=codec)
    holder = {"type": "record", "name": "Holder", "fields": [{"name": "value", "type": "bytes"}]}
    with (folder / "values-of-peer").open("wb") as file:
        fastavro.writer(file, holder, [{"value": encode(schema, value)} for value in rows])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
