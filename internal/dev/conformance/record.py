"""Asks real Spark, and appends its answers to a file of cases.

usage: record.py CASES.jsonl [--conf KEY=VALUE ...] < QUERIES

Each line of QUERIES is one query. A query that is in the file already, with the same settings, is replaced.
Statements may come before it, each followed by " ;; ". They run in an empty database, and any may be the query.
One that ends in "FROM t" and fails becomes a case for the rows that succeed, and one for each error class.
"""

import argparse
import json
import os
import re
import sys
import tempfile
from pathlib import Path
from typing import TypedDict

from pyspark.errors import PySparkException
from pyspark.logger import PySparkLogger
from pyspark.sql import SparkSession

TABLES = Path(__file__).with_name("testdata") / "tables"
ENDS_IN_ORDER_BY = re.compile(r"ORDER BY (?:[^()]|\([^()]*\))*$")


class Case(TypedDict, total=False):
    before: list[str]
    sql: str
    conf: dict[str, str]
    columns: list[list[str]]
    rows: list[list[str | None]]
    ordered: bool
    error: str


def start(scratch: str) -> SparkSession:
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    builder = SparkSession.builder.master("local[1]")
    for key, value in {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.warehouse.dir": scratch,
    }.items():
        builder = builder.config(key, value)
    spark = builder.getOrCreate()
    spark.sparkContext.setLogLevel("OFF")
    PySparkLogger.getLogger("SQLQueryContextLogger").disabled = True
    for path in TABLES.glob("*.parquet"):
        spark.read.parquet(str(path)).createOrReplaceTempView(path.stem)
    return spark


def ask(spark: SparkSession, sql: str) -> Case:
    try:
        frame = spark.sql(sql)
        columns = [[field.name, field.dataType.simpleString()] for field in frame.schema]
        names = [f"c{i}" for i in range(len(columns))]
        rows = frame.toDF(*names).selectExpr(*(f"CAST({name} AS STRING)" for name in names)).collect()
    except PySparkException as error:
        condition = (error.getCondition() or "").split(".")[0]
        return {"sql": sql, "error": "" if condition.startswith("_LEGACY") else condition}
    except Exception:  # A JVM exception without a class: any error matches it.
        return {"sql": sql, "error": ""}
    ordered = ENDS_IN_ORDER_BY.search(sql) is not None
    return {"sql": sql, "columns": columns, "rows": [list(row) for row in rows], "ordered": ordered}


def ask_after(spark: SparkSession, before: list[str], sql: str) -> Case:
    session = spark.newSession()
    for statement in ["DROP DATABASE IF EXISTS db CASCADE", "CREATE DATABASE db", "USE db", *before]:
        session.sql(statement)
    return {"before": before, **ask(session, sql)}


def cases_of(spark: SparkSession, line: str) -> list[Case]:
    *before, sql = line.split(" ;; ")
    if before:
        return [ask_after(spark, before, sql)]
    whole = ask(spark, sql)
    if "error" not in whole or not sql.endswith(" FROM t") or "error" in ask(spark, sql + " WHERE false"):
        return [whole]
    by_id = {row.id: ask(spark, f"{sql} WHERE id = {row.id}") for row in spark.table("t").select("id").collect()}
    failures = {case["error"]: case for case in by_id.values() if "error" in case}
    good = ", ".join(str(row_id) for row_id, case in by_id.items() if "error" not in case)
    return ([ask(spark, f"{sql} WHERE id IN ({good})")] if good else []) + list(failures.values())


def key_of(case: Case) -> str:
    return str([case.get("before"), case["sql"], case.get("conf")])


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("file", type=Path)
    parser.add_argument("--conf", action="append", default=[])
    args = parser.parse_args()
    conf = dict(setting.split("=", 1) for setting in args.conf)
    known: list[Case] = [json.loads(line) for line in args.file.open()] if args.file.exists() else []
    cases = {key_of(case): case for case in known}
    with tempfile.TemporaryDirectory() as scratch:
        spark = start(scratch)
        for key, value in conf.items():
            spark.conf.set(key, value)
        for sql in filter(None, map(str.strip, sys.stdin)):
            for case in cases_of(spark, sql):
                if conf:
                    case["conf"] = conf
                if "error" in case:
                    print(f"{case['error'] or 'error'}: {case['sql']}")
                cases[key_of(case)] = case
    args.file.write_text("".join(json.dumps(case, ensure_ascii=False) + "\n" for case in cases.values()))


if __name__ == "__main__":
    main()
