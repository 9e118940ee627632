"""Records what Spark's Structured Streaming gives for seeded events, batch by batch.

Usage: python record.py spark.jsonl. It needs Java and pyspark 4.1.
"""

import json
import random
import sys
import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession

Event = dict[str, int | str | None]
WINDOW = "bigint(window.start), k"
SESSION = "bigint(session_window.start), bigint(session_window.end), k"


@dataclass
class Batch:
    """What one batch gave. The watermark is in Spark's words, and each row is JSON."""

    rows: list[str]
    watermark: str = ""
    keys: int = 0


@dataclass
class Case:
    """A query over the view `events`, which has a watermark of ten seconds and perhaps no duplicates."""

    name: str
    mode: str
    sql: str
    unique: list[str] = field(default_factory=list)
    within: bool = False
    files: list[list[Event]] = field(default_factory=list)
    batches: list[Batch] = field(default_factory=list)


def grouped(name: str, keys: str, shown: str, modes: str) -> list[Case]:
    """Returns an aggregation in some modes."""
    sql = f"SELECT {shown}, count(*), sum(v), max(v) FROM events GROUP BY {keys}"
    return [Case(f"{name} {mode}", mode, sql) for mode in modes.split()]


CASES = [
    *grouped("tumbling", "window(t, '10 seconds'), k", WINDOW, "append update complete"),
    *grouped("sliding", "window(t, '15 seconds', '5 seconds'), k", WINDOW, "append update"),
    *grouped("session", "session_window(t, '4 seconds'), k", SESSION, "append complete"),
    *grouped("by the time itself", "t", "bigint(t)", "append update"),
    *grouped("without a time", "k", "k", "update"),
    Case("global", "update", "SELECT count(*), sum(v) FROM events"),
    Case("sorted", "complete", "SELECT k, count(*) c FROM events GROUP BY k ORDER BY c DESC, k LIMIT 2"),
    Case("filtered", "append", f"SELECT {WINDOW}, count(*) FROM events WHERE v > 3 GROUP BY window(t, '10 seconds'), k"),
    Case(
        "two aggregations",
        "append",
        "SELECT bigint(window.start), sum(c) FROM (SELECT window w, k, count(*) c FROM events GROUP BY window(t, '5 seconds'), k) "
        "GROUP BY window(w, '15 seconds')",
    ),
    Case("limit", "append", "SELECT 1 FROM events LIMIT 17"),
    Case("duplicates with the time", "append", "SELECT k, bigint(t) FROM events", ["k", "t"]),
    Case("duplicates without the time", "append", "SELECT k, v FROM events", ["k", "v"]),
    Case("duplicates that show the time", "append", "SELECT k, v, bigint(t) FROM events", ["k", "v"]),
    Case("duplicates within the watermark", "append", "SELECT k, v FROM events", ["k", "v"], within=True),
    Case("duplicates, then windows", "append", f"SELECT {WINDOW}, count(*) FROM events GROUP BY window(t, '10 seconds'), k", ["k", "t"]),
]


def files_of(name: str) -> list[list[Event]]:
    """Returns events of which some are late, and many lie on the edge of a window or of the watermark."""
    draw = random.Random(name)
    files: list[list[Event]] = []
    for now in [1000, 1010, 1015, 1005, 1030, 1040, 1090]:
        times = [now] + [now - draw.choice([0, 1, 4, 5, 9, 10, 11, 15, 20, 25, 30]) for _ in range(9)]
        files.append([{"s": time, "k": draw.choice(["a", "b", None]), "v": draw.randrange(6)} for time in times])
    return files


def record(spark: SparkSession, case: Case, folder: Path) -> None:
    """Fills in the case's files and batches."""
    (folder / "in").mkdir()
    events = spark.readStream.schema("s long, k string, v int").json(str(folder / "in"))
    events = events.selectExpr("timestamp_seconds(s) t", "k", "v").withWatermark("t", "10 seconds")
    if case.unique:
        events = events.dropDuplicatesWithinWatermark(case.unique) if case.within else events.dropDuplicates(case.unique)
    events.createOrReplaceTempView("events")

    def take(rows: DataFrame, _: int) -> None:
        case.batches.append(Batch(sorted(json.dumps(list(row), separators=(",", ":")) for row in rows.collect())))

    query = spark.sql(case.sql).writeStream.outputMode(case.mode).foreachBatch(take).start()
    case.files = files_of(case.name)
    for number, rows in enumerate(case.files):
        (folder / "next").write_text("\n".join(map(json.dumps, rows)))
        (folder / "next").rename(folder / "in" / f"{number}.json")
        query.processAllAvailable()
    query.stop()
    for progress in query.recentProgress:
        if "addBatch" in progress.durationMs:
            case.batches[progress.batchId].watermark = progress.eventTime.get("watermark", "")
            case.batches[progress.batchId].keys = sum(o.numRowsTotal for o in progress.stateOperators)


def main() -> None:
    """Writes a line for each case."""
    builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
    builder = builder.config("spark.driver.host", "127.0.0.1").config("spark.driver.bindAddress", "127.0.0.1")
    spark = builder.config("spark.sql.shuffle.partitions", "1").config("spark.sql.session.timeZone", "UTC").getOrCreate()
    with Path(sys.argv[1]).open("w") as out:
        for case in CASES:
            with tempfile.TemporaryDirectory() as folder:
                record(spark, case, Path(folder))
            print(json.dumps(asdict(case), separators=(",", ":")), file=out, flush=True)


if __name__ == "__main__":
    main()
