"""Check the Arrow files that Gleed put in a folder, and write their rows there again as its peers do."""

import sys
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq


def check(path: Path, expected: pa.Table) -> None:
    is_stream = path.suffix == ".arrows"
    table = (pa.ipc.open_stream if is_stream else pa.ipc.open_file)(path).read_all()
    table.validate(full=True)
    assert table.equals(expected), f"pyarrow reads {path.name} differently"
    frame = (pl.read_ipc_stream if is_stream else pl.read_ipc)(path)
    assert frame.equals(pl.DataFrame(expected)), f"Polars reads {path.name} differently"


def main(folder: Path) -> None:
    table = pq.read_table(folder / "expected").replace_schema_metadata()
    for path in folder.glob("gleed-*"):
        check(path, table)

    coded = table.set_column(1, "s", table["s"].dictionary_encode()).unify_dictionaries()
    legacy = pa.ipc.IpcWriteOptions(use_legacy_format=True, metadata_version=pa.ipc.MetadataVersion.V4)
    ways = {"lz4": pa.ipc.IpcWriteOptions(compression="lz4"), "legacy": legacy}
    for name, options in ways.items():
        for kind, new_writer in {"file": pa.ipc.new_file, "stream": pa.ipc.new_stream}.items():
            with new_writer(folder / f"peer-pyarrow-{name}-{kind}", coded.schema, options=options) as writer:
                writer.write_table(coded, max_chunksize=999)

    frame = pl.DataFrame(table)
    frame.write_ipc(folder / "peer-polars-file")
    frame.write_ipc(folder / "peer-polars-zstd", compression="zstd")
    frame.write_ipc_stream(folder / "peer-polars-stream", compression="lz4")
    frame.with_columns(pl.col("s").cast(pl.Categorical)).write_ipc(folder / "peer-polars-categorical")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
