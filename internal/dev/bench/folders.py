"""Runs SQL in DuckDB over a folder of Parquet tables.

usage: folders.py TABLES_DIR

Each line of input is a JSON object with the query's "sql" and a path for its "answer". Each line of output has the "seconds" that
one run took, or an "error".
"""

import json
import sys
import time
from pathlib import Path

import duckdb
import pyarrow.parquet as pq


def connect(tables: Path) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect()
    connection.execute("SET enable_progress_bar = false")  # It would print among the replies.
    connection.execute("SET default_null_order = 'nulls_first_on_asc_last_on_desc'")  # As in Spark.
    for path in tables.glob("*.parquet"):
        connection.read_parquet(str(path / "*.parquet" if path.is_dir() else path)).create_view(path.stem)
    return connection


def run(connection: duckdb.DuckDBPyConnection, sql: str, answer: str) -> float:
    start = time.perf_counter()
    table = connection.execute(sql).to_arrow_table()
    seconds = time.perf_counter() - start
    pq.write_table(table.rename_columns([f"c{i}" for i in range(table.num_columns)]), answer)
    return seconds


def main() -> None:
    connection = connect(Path(sys.argv[1]))
    for line in sys.stdin:
        request = json.loads(line)
        try:
            print(json.dumps({"seconds": run(connection, request["sql"], request["answer"])}), flush=True)
        except duckdb.Error as error:
            print(json.dumps({"error": str(error)}), flush=True)


if __name__ == "__main__":
    main()
