"""Check the Avro files that Gleed put in a folder, and write the same rows there with Spark."""

import json
import os
import sys
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession

# PySpark has this class, but not the package that gives it the short name.
AVRO = "org.apache.spark.sql.avro.AvroFileFormat"


def lines(frame: DataFrame) -> list[str]:
    return [str(frame.dtypes), *(row[0] for row in frame.orderBy("id").selectExpr("string(struct(*))").collect())]


def stored_schema(folder: Path) -> object:
    header = next(folder.glob("*.avro")).read_bytes().decode("latin-1")
    return json.JSONDecoder().raw_decode(header, header.index('{"type"'))[0]


def exchange(spark: SparkSession, folder: Path) -> None:
    rows = spark.sql((folder / "types.sql").read_text())
    widened = rows.withColumns({name: rows[name].cast("int") for name in ["tiny", "small"]})
    expected = lines(widened)
    for codec in ["snappy", "uncompressed", "deflate", "zstandard"]:
        frame = spark.read.format(AVRO).load(str(folder / f"gleed-{codec}"))
        assert lines(frame) == expected, f"Spark reads {codec} differently"
    frame.write.format(AVRO).save(str(folder / "again"), recordName="Row", recordNamespace="a.b")
    assert stored_schema(folder / "again") == stored_schema(folder / "gleed-snappy"), "Spark derives another schema"

    every = spark.sql((folder / "every.sql").read_text())
    assert lines(spark.read.format(AVRO).load(str(folder / "every"))) == lines(every), "Spark maps the types differently"
    every.write.format(AVRO).save(str(folder / "spark-every"), avroSchema=(folder / "schema.json").read_text())

    for codec in ["snappy", "zstandard"]:
        rows.write.format(AVRO).save(str(folder / f"spark-{codec}"), compression=codec)
    spark.conf.set("spark.sql.avro.datetimeRebaseModeInWrite", "LEGACY")
    rows.write.format(AVRO).save(str(folder / "spark-legacy"))


def main(folder: Path) -> None:
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings: dict[str, str | int | float | bool | None] = {
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
        "spark.driver.host": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.sql.shuffle.partitions": 1,
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
    }
    with SparkSession.builder.master("local[1]").config(map=settings).getOrCreate() as spark:
        exchange(spark, folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
