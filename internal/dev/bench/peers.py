"""Times queries on one peer and prints a JSON line for each.

usage: peers.py polars|polars-streaming|duckdb|spark DATA_DIR [--runs 3] < queries.json

A time is the best of the runs, with the whole result materialized. For comparing answers, `check` sums
every number's absolute value and every string's length, and `head` has a sorted result's first ids.
`peakMB` is the most resident memory that the process has had when the form's runs end.
In the udf suite, `form` says whether the logic ran as built-ins or as the peer's batch or row user function.
"""

import argparse
import json
import os
import re
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl
from polars import col

Forms = dict[str, Callable[[], object]]
# db-benchmark lets each engine dictionary-encode these columns when it loads a table.
ENUMS = {"x": ["id1", "id2", "id3"], "small": ["id4"]} | dict.fromkeys(["l", "medium", "big"], ["id4", "id5"])
SCRATCH = tempfile.TemporaryDirectory()
OUT = Path(SCRATCH.name) / "out.parquet"


def summary(frame: pl.DataFrame) -> dict:
    text = pl.selectors.string(include_categorical=True) | pl.selectors.enum()
    sums = frame.select(pl.selectors.numeric().cast(pl.Float64).abs().sum(), text.cast(pl.String).str.len_chars().sum())
    head = "".join(f"{v} " for v in frame["id"][:20]) if "id" in frame else ""
    return {"rows": frame.height, "check": sum(sums.row(0)), "head": head}


def norm(account: str) -> str:
    return "VN-" + account.strip().upper()


def peak_mb() -> int:
    status = Path("/proc/self/status")
    found = re.search(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else None
    return int(found[1]) >> 10 if found else 0


class Polars:
    engine: Literal["in-memory", "streaming"] = "in-memory"

    def __init__(self, data: Path) -> None:
        self.files = {p.stem: pl.scan_parquet(p) for p in data.glob("*.parquet")} | {"x_csv": pl.scan_csv(data / "x.csv")}
        self.cache: dict[str, pl.LazyFrame] = {}

    def forms(self, query: dict) -> Forms:
        for name in query.get("cached", []):
            if name not in self.cache:
                self.cache[name] = self.files[name].with_columns(col(ENUMS.get(name, [])).cast(pl.Categorical)).collect().lazy()
        t = self.files | {name: self.cache[name] for name in query.get("cached", [])}
        plans = self.plans(t)
        plan = plans[query["name"]]() if query["name"] in plans else pl.SQLContext(t).execute(query["sql"])
        if query.get("write"):
            return {"builtin": lambda: plan.sink_parquet(OUT, compression="snappy")}
        builtin: Forms = {"builtin": lambda: plan.collect(engine=self.engine)}
        return builtin | (self.user_plans(t["tx"]).get(query["name"], {}) if self.engine == "in-memory" else {})

    @staticmethod
    def plans(t: dict[str, pl.LazyFrame]) -> dict[str, Callable[[], pl.LazyFrame]]:
        """The queries that are faster, or only possible, in the expression API."""
        x, tx, amount = t["x"], t["tx"], col("amount")
        clean = col("memo").str.to_uppercase().str.replace_all("[^A-Z0-9]+", " ")
        flagged = col("memo").str.contains_any(["GAP", "VAY"])
        return {
            "g8": lambda: x.group_by("id6").agg(col("v3").top_k(2)).explode("v3", empty_as_null=False),
            "g9": lambda: x.group_by("id2", "id4").agg(pl.corr("v1", "v2") ** 2),
            "j1": lambda: t["l"].join(t["small"], on="id1"),
            "j2": lambda: t["l"].join(t["medium"], on="id2"),
            "j3": lambda: t["l"].join(t["medium"], on="id2", how="left"),
            "j4": lambda: t["l"].join(t["medium"], on="id5"),
            "j5": lambda: t["l"].join(t["big"], on="id3"),
            "csv": lambda: t["x_csv"].select(
                pl.len(), col("id1", "id2").min(), col("id3").max(), pl.sum_horizontal("id4", "id5", "id6", "v1", "v2").sum(), col("v3").sum()),
            "report": lambda: tx.group_by(col("ts").dt.month(), "status").agg(
                pl.len(), col("fee").sum(), amount.mean(), gross=(col("fee") * pl.lit("1.1").cast(pl.Decimal(12, 3))).sum()),
            "star": lambda: tx.filter(status="SUCCESS").join(t["customers"].filter(segment="sme"), on="customer_id")
                .join(t["channels"], on="channel_id").group_by("region", "kind").agg((amount * col("risk")).sum(), col("customer_id").n_unique()),
            "regex": lambda: tx.select(n=clean.str.len_chars().sum(), k=col("memo").str.extract("hd([0-9]+)").str.len_chars().sum()),
            "window": lambda: tx.select("id", amount.cum_sum().over("customer_id", order_by="id")),
            "norm": lambda: tx.select(pl.lit("VN-") + col("account_no").str.strip_chars(" ").str.to_uppercase()),
            "zscore": lambda: tx.select(
                "customer_id", amount, z=(amount - amount.mean().over("customer_id")) / amount.std().over("customer_id")),
            "geomean": lambda: tx.group_by("customer_id").agg(amount.log().mean().exp()),
            "fraud": lambda: tx.filter(status="SUCCESS").with_columns(col("memo").fill_null("")).with_columns(clean)
                .join(t["channels"], on="channel_id").with_columns(score=col("risk") * amount.log() + flagged * 5)
                .group_by("customer_id").agg(col("score").max(), pl.len()),
        }

    @staticmethod
    def user_plans(tx: pl.LazyFrame) -> dict[str, Forms]:
        account, amount = col("account_no"), col("amount")

        def zscore(group: pl.DataFrame) -> pl.DataFrame:
            v = group["amount"].to_numpy()
            return group.hstack([pl.Series("z", (v - v.mean()) / v.std(ddof=1))])

        return {
            "norm": {
                "row": tx.select(account.map_elements(norm, pl.String)).collect,
                "batch": tx.select(account.map_batches(
                    lambda s: "VN-" + s.str.strip_chars(" ").str.to_uppercase(), pl.String, is_elementwise=True)).collect,
            },
            "usd": {
                "row": tx.select(amount.map_elements(lambda v: v / 24000, pl.Float64)).collect,
                "batch": tx.select(amount.map_batches(lambda s: s.to_numpy() / 24000, pl.Float64, is_elementwise=True)).collect,
            },
            "zscore": {"batch": lambda: tx.select("customer_id", amount).collect().group_by("customer_id").map_groups(zscore)},
            "geomean": {"batch": tx.group_by("customer_id").agg(amount.map_batches(
                lambda s: float(np.exp(np.log(s.to_numpy()).mean())), pl.Float64, returns_scalar=True)).collect},
        }

    def summary(self, result: object) -> dict:
        assert isinstance(result, pl.DataFrame)
        return summary(result)


class StreamingPolars(Polars):
    engine = "streaming"


class DuckDB:
    def __init__(self, data: Path) -> None:
        import duckdb

        self.db = duckdb.connect(config={"autoinstall_known_extensions": False})
        self.db.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false; CREATE SCHEMA cached")
        for path in data.glob("*.parquet"):
            self.db.read_parquet(str(path)).create_view(path.stem)
        self.db.read_csv(str(data / "x.csv")).create_view("x_csv")

    def forms(self, query: dict) -> Forms:
        for name in query.get("cached", []):
            enums = ENUMS.get(name, [])
            for c in enums:
                values = " UNION ".join(f"SELECT DISTINCT {c} FROM main.{t}" for t in ENUMS if c in ENUMS[t])
                self.db.execute(f"CREATE TYPE IF NOT EXISTS cached.{c} AS ENUM ({values})")
            replace = f"REPLACE ({', '.join(f'{c}::cached.{c} AS {c}' for c in enums)})" if enums else ""
            self.db.execute(f"CREATE TABLE IF NOT EXISTS cached.{name} AS SELECT * {replace} FROM main.{name}")
        self.db.execute(f"SET search_path = '{'cached,main' if query.get('cached') else 'main'}'")
        sql = re.sub(r"(\+', ' ')\)", r"\1, 'g')", query["sql"])  # DuckDB replaces only the first match without 'g'
        sql = sql.replace("regexp_like", "regexp_matches")
        if query.get("write"):
            return {"builtin": lambda: self.db.sql(sql).write_parquet(str(OUT), compression="snappy")}
        return {"builtin": lambda: self.db.execute(f"CREATE OR REPLACE TEMP TABLE ans AS {sql}")}

    def summary(self, _: object) -> dict:
        return summary(self.db.table("ans").pl())


class Spark:
    def __init__(self, data: Path) -> None:
        from pyspark.sql import SparkSession

        os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
        settings: dict[str, bool | float | int | str | None] = {
            "spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.driver.host": "127.0.0.1",
            "spark.driver.memory": "10g", "spark.sql.shuffle.partitions": str(4 * (os.cpu_count() or 1)),
            "spark.sql.session.timeZone": "UTC", "spark.sql.warehouse.dir": SCRATCH.name,
        }
        self.spark = SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()
        self.spark.sparkContext.setLogLevel("ERROR")
        for path in data.glob("*.parquet"):
            self.spark.read.parquet(str(path)).createOrReplaceTempView(path.stem)
        self.spark.read.csv(str(data / "x.csv"), self.spark.table("x").schema, header=True).createOrReplaceTempView("x_csv")
        self.cached: list[str] = []

    def forms(self, query: dict) -> Forms:
        from pyspark.sql import functions as F

        if self.cached != query.get("cached", []):
            self.spark.catalog.clearCache()
            self.cached = query.get("cached", [])
            for name in self.cached:
                self.spark.table(name).cache().count()
        if query.get("write"):
            return {"builtin": lambda: self.spark.sql(query["sql"]).write.mode("overwrite").parquet(str(OUT))}
        tx, scalar = self.spark.table("tx"), F.PandasUDFType.SCALAR
        geomean = F.pandas_udf(lambda v: float(np.exp(np.log(v).mean())), "double", F.PandasUDFType.GROUPED_AGG)
        frames = {"builtin": self.spark.sql(query["sql"])} | {
            "norm": {
                "row": tx.select(F.udf(norm, "string")("account_no")),
                "batch": tx.select(F.pandas_udf(lambda s: "VN-" + s.str.strip().str.upper(), "string", scalar)("account_no")),
            },
            "usd": {
                "row": tx.select(F.udf(lambda v: v / 24000, "double")("amount")),
                "batch": tx.select(F.pandas_udf(lambda s: s / 24000, "double", scalar)("amount")),
            },
            "zscore": {"batch": tx.select("customer_id", "amount").groupBy("customer_id").applyInPandas(
                lambda g: g.assign(z=(g.amount - g.amount.mean()) / g.amount.std()), "customer_id long, amount double, z double")},
            "geomean": {"batch": tx.groupBy("customer_id").agg(geomean("amount"))},
        }.get(query["name"], {})
        return {form: frame.write.format("noop").mode("overwrite").save for form, frame in frames.items()}

    def summary(self, _: object) -> dict:
        return {}  # its results go to the no-op sink


def main() -> None:
    warnings.simplefilter("ignore", pl.exceptions.PolarsInefficientMapWarning)  # Timing those maps is the point.
    peers: dict[str, type[Polars | DuckDB | Spark]] = {"polars": Polars, "polars-streaming": StreamingPolars, "duckdb": DuckDB, "spark": Spark}
    warnings.filterwarnings("ignore", "Casting from String to Date")  # Polars says this of its own SQL date literals.
    parser = argparse.ArgumentParser()
    parser.add_argument("peer", choices=peers)
    parser.add_argument("data", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    peer = peers[args.peer](args.data)
    for query in json.load(sys.stdin):
        for form, run in peer.forms(query).items():
            times: list[float] = []
            while len(times) < args.runs and sum(times) < 20:
                result = None  # The previous result is not this run's memory.
                start = time.perf_counter()
                result = run()
                times.append(time.perf_counter() - start)
            peak = {"peakMB": peak_mb()}
            answer = summary(pl.read_parquet(OUT / "*.parquet" if OUT.is_dir() else OUT)) if query.get("write") else peer.summary(result)
            line = {"engine": args.peer, "suite": query["suite"], "name": query["name"], "form": form, "seconds": round(min(times), 4)}
            print(json.dumps(line | peak | answer), flush=True)


if __name__ == "__main__":
    main()
