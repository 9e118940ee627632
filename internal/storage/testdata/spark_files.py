"""Writes the Parquet files of this folder with Spark 4.1. Run it here: python spark_files.py"""

import shutil
import tempfile
from pathlib import Path

from pyspark.sql import SparkSession

OLD_TIMES = """
    SELECT date(t) d, timestamp(t) ts, CAST(t AS timestamp_ntz) ntz, array(date(t)) ds
    FROM VALUES ('0001-01-01 00:00:00'), ('1500-01-01 12:30:00'), ('1582-10-04 23:59:59'), ('1582-10-15 00:00:00'),
        ('1883-11-10 01:02:03'), ('1899-12-31 23:00:00'), ('2024-03-25 01:02:03'), (null) v(t)
"""


def write(spark: SparkSession, query: str, name: str, codec: str = "snappy") -> None:
    with tempfile.TemporaryDirectory() as folder:
        spark.sql(query).coalesce(1).write.parquet(folder, mode="overwrite", compression=codec)
        shutil.copy(next(Path(folder).glob("*.parquet")), f"{name}.parquet")


def main() -> None:
    spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate()
    write(spark, "SELECT repeat('abc', 100000) || 'end' s", "lz4", "lz4")
    spark.conf.set("spark.sql.parquet.datetimeRebaseModeInWrite", "LEGACY")
    spark.conf.set("spark.sql.parquet.int96RebaseModeInWrite", "LEGACY")
    for name, zone, stored_as in [
        ("legacy-int96", "America/Los_Angeles", "INT96"),
        ("legacy-micros", "Europe/Berlin", "TIMESTAMP_MICROS"),
        ("legacy-millis", "UTC", "TIMESTAMP_MILLIS"),
    ]:
        spark.conf.set("spark.sql.session.timeZone", zone)
        spark.conf.set("spark.sql.parquet.outputTimestampType", stored_as)
        write(spark, OLD_TIMES, name)
    spark.stop()


if __name__ == "__main__":
    main()
