"""Checks what Gleed wrote in a folder with Spark, pyarrow and DuckDB, and leaves their own files there.

usage: format_peers.py FOLDER [PARQUET_FILE ...]

TestPeers runs it. FOLDER has two queries, and under gleed/ their results. pyarrow copies each PARQUET_FILE to plain/.
"""

import os
import sys
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession


def start(scratch: Path) -> SparkSession:
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    if (java := Path(sys.prefix, "lib", "jvm")).exists():  # Only activating a conda environment would set it.
        os.environ["JAVA_HOME"] = str(java)
    builder = SparkSession.builder.master("local[1]")
    for key, value in {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.warehouse.dir": str(scratch),
    }.items():
        builder = builder.config(key, value)
    return builder.getOrCreate()


def check_equal(what: str, got: object, want: object) -> None:
    # Unlike ==, repr tells the zeros apart, and finds NaN equal to itself.
    if repr(got) != repr(want):
        sys.exit(f"{what}:\ngot  {got!r:.2000}\nwant {want!r:.2000}")


def spark_rows(frame: DataFrame) -> object:
    texts = frame.selectExpr("id", "string(struct(*))").collect()
    return frame.schema.simpleString(), sorted(texts)


def arrow_rows(table: pa.Table) -> object:
    return table.sort_by("id").to_pylist()


def duckdb_rows(folder: Path) -> object:
    rows = duckdb.sql("FROM read_parquet($path) ORDER BY id", params={"path": f"{folder}/**/*.parquet"})
    return rows.columns, rows.types, rows.project("COLUMNS(*)::VARCHAR").fetchall()


def check_statistics(path: Path) -> None:
    file = pq.ParquetFile(path, page_checksum_verification=True)
    for index in range(file.num_row_groups):
        group, table = file.metadata.row_group(index), file.read_row_group(index)
        for chunk in map(group.column, range(group.num_columns)):
            if (name := chunk.path_in_schema) not in table.column_names:
                continue
            column, found = table[name], chunk.statistics
            check_equal(f"nulls of {name}", found.null_count, column.null_count)
            if pa.types.is_floating(column.type) and pc.any(pc.is_nan(column)).as_py():
                check_equal(f"bounds of {name}, which has a NaN", found.has_min_max, False)
                continue
            want = pc.min_max(column).as_py()
            check_equal(f"bounds {found} of {name}", (found.min, found.max) == (want["min"], want["max"]), True)


def check_types(spark: SparkSession, root: Path) -> None:
    want, theirs = spark.sql((root / "types.sql").read_text()), root / "spark"
    want.write.parquet(str(theirs / "int96"))
    spark.conf.set("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS")
    want.write.parquet(str(theirs / "micros"))
    spark.conf.set("spark.sql.parquet.writeLegacyFormat", "true")
    want.write.option("parquet.writer.version", "v2").option("compression", "lz4").parquet(str(theirs / "legacy"))
    spark.conf.set("spark.sql.parquet.writeLegacyFormat", "false")
    want_rows = spark_rows(want)
    for ours in (root / "gleed" / "types").iterdir():
        check_equal(f"pyarrow, {ours}", arrow_rows(pq.read_table(ours)), arrow_rows(pq.read_table(theirs / "micros")))
        check_equal(f"DuckDB, {ours}", duckdb_rows(ours), duckdb_rows(theirs / "micros"))
        if ours.name != "brotli":  # Spark comes without that codec.
            check_equal(f"Spark, {ours}", spark_rows(spark.read.parquet(str(ours))), want_rows)
    ours = root / "gleed" / "types" / "snappy"
    for path in ours.glob("*.parquet"):
        check_statistics(path)
    for condition in ("id = 2500", "s >= 'é9'", "wide < -1000", "odd > 1e300", "day = date'0001-01-03'"):
        got = spark.read.parquet(str(ours)).where(condition)
        check_equal(f"Spark, {condition}", got.count(), want.where(condition).count())


def check_partitions(spark: SparkSession, root: Path) -> None:
    want = spark.sql((root / "partitioned.sql").read_text())
    ours, theirs = root / "gleed" / "partitioned", root / "spark" / "partitioned"
    want.write.partitionBy("day", "k").parquet(str(theirs))
    check_equal("folders", *(sorted(p.relative_to(top) for p in top.glob("*/*/")) for top in (ours, theirs)))
    check_equal("Spark, partitions", spark_rows(spark.read.parquet(str(ours))), spark_rows(want))
    check_equal("DuckDB, partitions", duckdb_rows(ours), duckdb_rows(theirs))
    table = ds.dataset(ours, partitioning="hive").to_table()
    check_equal("pyarrow, partitions", table.sort_by("id")["k"].to_pylist(), [row.k for row in want.collect()])
    by_day = table.set_column(1, "day", table["day"].cast(pa.date32()))
    ds.write_dataset(by_day, root / "pyarrow", format="parquet", partitioning=["day", "k"], partitioning_flavor="hive")


def main() -> None:
    root = Path(sys.argv[1])
    (root / "plain").mkdir()
    for path in map(Path, sys.argv[2:]):
        table = pq.ParquetFile(path, coerce_int96_timestamp_unit="us").read()
        pq.write_table(table, root / "plain" / path.name, use_dictionary=False, compression="none")
    spark = start(root)
    check_types(spark, root)
    check_partitions(spark, root)


if __name__ == "__main__":
    main()
