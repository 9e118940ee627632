"""Prints the best time of Polars' join_asof, and a sum of its result.

usage: peer.py FOLDER [BY ...]
"""

import sys
import timeit

import polars as pl


def main(folder: str, by: list[str]) -> None:
    def load(name: str) -> pl.DataFrame:
        return pl.read_parquet(f"{folder}/{name}/*.parquet").with_columns(pl.col("at").set_sorted()).rechunk()

    trades, quotes = load("trades").select("at", *by, "shares"), load("quotes").select("at", *by, "bid")

    def join() -> pl.DataFrame:
        return trades.join_asof(quotes, on="at", by=by or None, check_sortedness=False)

    print(min(timeit.repeat(join, number=1, repeat=5)), join().select((pl.col("bid") * pl.col("shares")).sum()).item())


main(sys.argv[1], sys.argv[2:])
