"""Prints the best time of Spark's Structured Streaming for the windowed count. Arguments: input, the start of the outputs, runs."""

import os
import sys
import time

from pyspark.sql import SparkSession
from pyspark.sql import functions as F


def timed(spark: SparkSession, source: str, out: str) -> float:
    events = spark.readStream.schema("at timestamp, key string").option("maxFilesPerTrigger", 4).parquet(source)
    counts = events.withWatermark("at", "10 seconds").groupBy(F.window("at", "1 minute"), "key").count()
    start = time.perf_counter()
    counts.writeStream.option("checkpointLocation", out + "-checkpoint").trigger(availableNow=True).start(out).awaitTermination()
    return time.perf_counter() - start


def main() -> None:
    source, out, runs = sys.argv[1:]
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    builder = SparkSession.builder.master("local[*]")
    for key, value in {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "4g",
        "spark.sql.shuffle.partitions": str(os.cpu_count()),
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    }.items():
        builder = builder.config(key, value)
    spark = builder.getOrCreate()
    print(min(timed(spark, source, f"{out}{run}") for run in range(int(runs))))


main()
