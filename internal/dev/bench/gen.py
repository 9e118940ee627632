"""Writes the benchmark tables as Snappy Parquet (and x as CSV too).

usage: gen.py OUT_DIR [--scale 1.0] [--seed 1]
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

WORDS = "chuyen tien thanh toan hoa don luong thang rut nap tra no mua hang gap vay qua tang hoc phi".split()
ACCENTED = """Nguyễn Trần Phạm Hoàng Đặng Müller Köln Zürich São José Łódź Kraków Malmö Århus Москва Київ Самара Αθήνα 東京 北京 서울 Lyon
Smith Porto""".split()


def label(prefix: str, ids: np.ndarray, width: int = 0) -> pl.Series:
    return prefix + pl.Series(ids).cast(pl.String).str.zfill(width)


def pick(rng: np.random.Generator, values: list[str], n: int) -> pl.Series:
    return pl.Series(values).gather(rng.integers(0, len(values), n))


def groupby_table(rng: np.random.Generator, n: int) -> pl.DataFrame:
    """The shape of db-benchmark's G1 table with K = 100."""

    def ints(top: int) -> np.ndarray:
        return rng.integers(1, top + 1, n, dtype=np.int32)

    return pl.DataFrame({
        "id1": label("id", ints(100), 3), "id2": label("id", ints(100), 3), "id3": label("id", ints(n // 100), 10),
        "id4": ints(100), "id5": ints(100), "id6": ints(n // 100),
        "v1": ints(5), "v2": ints(15), "v3": rng.uniform(0, 100, n).round(6),
    })


def join_tables(rng: np.random.Generator, n: int) -> dict[str, pl.DataFrame]:
    """The shape of db-benchmark's J1 tables: nine keys in ten are on both sides."""
    sizes = [10, n // 1000, n]
    keys = [rng.permutation(k + k // 10).astype(np.int32) + 1 for k in sizes]

    def table(rows: int, key_sets: list[np.ndarray], value: str) -> pl.DataFrame:
        ids = [rng.permutation(np.resize(key_set, rows)) for key_set in key_sets]
        columns = {f"id{k + 1}": v for k, v in enumerate(ids)} | {f"id{k + 4}": label("id", v) for k, v in enumerate(ids)}
        return pl.DataFrame(columns | {value: rng.uniform(0, 100, rows).round(6)})

    left = [key[:k] for key, k in zip(keys, sizes, strict=True)]
    right = [key[-k:] for key, k in zip(keys, sizes, strict=True)]
    return {"l": table(n, left, "v1")} | {
        name: table(sizes[k], right[: k + 1], "v2") for k, name in enumerate(["small", "medium", "big"])
    }


def bank_tables(rng: np.random.Generator, n: int) -> dict[str, pl.DataFrame]:
    """Bank transactions in time order, their channels and their customers."""
    customers = n // 100
    memo = pick(rng, WORDS, n) + " " + pick(rng, WORDS, n) + pick(rng, [", ", " - ", " #", "/"], n)
    memo = memo + label("hd", rng.integers(0, 10**6, n)) + pick(rng, [" ", ". ", "  "], n) + pick(rng, WORDS, n)
    amount = (rng.lognormal(12, 1.5, n) + 1000).round(0)
    tx = pl.DataFrame({
        "id": np.arange(n),
        "ts": pl.Series(np.sort(rng.integers(1704067200, 1735689600, n)) * 10**6).cast(pl.Datetime("us", "UTC")),
        "customer_id": rng.integers(0, customers, n),
        "account_no": pick(rng, ["", " ", "  "], n) + label("acc", rng.integers(0, 10**9, n), 10) + pick(rng, ["", " "], n),
        "channel_id": rng.integers(0, 500, n, dtype=np.int32),
        "status": pick(rng, ["SUCCESS"] * 8 + ["FAILED", "PENDING"], n),
        "amount": amount,
        "fee": pl.Series(rng.integers(0, 10**6, n) / 100).round(2).cast(pl.Decimal(12, 2)),
        "memo": memo.scatter(np.flatnonzero(rng.random(n) < 0.02), None),
    })
    channels = pl.DataFrame({
        "channel_id": np.arange(500, dtype=np.int32),
        "kind": pick(rng, ["ATM", "POS", "WEB", "APP", "BRANCH"], 500), "risk": rng.random(500).round(3),
    })
    people = pl.DataFrame({
        "customer_id": np.arange(customers), "region": label("r", rng.integers(0, 60, customers), 2),
        "segment": pick(rng, ["retail", "sme", "corp", "private"], customers),
    })
    return {"tx": tx, "channels": channels, "customers": people}


def with_nulls(rng: np.random.Generator, values: pl.Series | np.ndarray) -> pl.Series:
    return pl.Series(values).scatter(np.flatnonzero(rng.random(len(values)) < 0.1), None)


def event_tables(rng: np.random.Generator, n: int) -> dict[str, pl.DataFrame]:
    """Untidy data: a tenth of the values are null, keys are wide and follow Zipf's law, and text is not ASCII."""
    user_ids = rng.choice(2**62, n // 4, replace=False)
    name = pick(rng, ACCENTED, n) + " " + pick(rng, ACCENTED, n) + " " + label("№", rng.integers(0, n // 2500, n))
    events = pl.DataFrame({
        "id": np.arange(n), "user_id": with_nulls(rng, user_ids[(rng.zipf(1.1, n) - 1) % len(user_ids)]),
        "session": rng.integers(0, n // 2, n) * 1_000_003, "city": with_nulls(rng, pick(rng, ACCENTED, n)),
        "device": with_nulls(rng, rng.integers(0, 300, n, dtype=np.int32)), "name": with_nulls(rng, name),
        "clicks": with_nulls(rng, rng.integers(0, 1000, n)), "seconds": with_nulls(rng, rng.exponential(60, n).round(3)),
    })
    users = pl.DataFrame({
        "user_id": rng.permutation(user_ids), "plan": pick(rng, ["free", "plus", "team"], len(user_ids)),
        "email": label("user", rng.permutation(len(user_ids))) + "@example.org",
    })
    return {"events": events, "users": users}


def sales_tables(rng: np.random.Generator, n: int) -> dict[str, pl.DataFrame]:
    """Orders and their items, in decimals, for multi-way joins in the manner of TPC-H."""

    def cents(low: int, high: int, rows: int) -> pl.Series:
        return pl.Series(rng.integers(low, high, rows) / 100).round(2).cast(pl.Decimal(15, 2))

    orders, buyers, parts, sellers = n // 4, n // 40, n // 30, n // 600
    order_of, placed = np.sort(rng.integers(0, orders, n)), rng.integers(17500, 20000, orders, dtype=np.int32)
    return {
        "items": pl.DataFrame({
            "order_id": order_of * 4, "part_id": rng.integers(0, parts, n), "seller_id": rng.integers(0, sellers, n),
            "quantity": cents(100, 5000, n), "price": cents(10**5, 10**7, n), "discount": cents(0, 11, n), "tax": cents(0, 9, n),
            "shipped": pl.Series(placed[order_of] + rng.integers(1, 122, n, dtype=np.int32)).cast(pl.Date),
            "flag": pick(rng, ["A", "N", "R"], n), "mode": pick(rng, ["AIR", "MAIL", "RAIL", "SHIP", "TRUCK"], n),
        }),
        "orders": pl.DataFrame({
            "order_id": np.arange(orders) * 4, "buyer_id": rng.integers(0, buyers, orders), "placed": pl.Series(placed).cast(pl.Date),
            "priority": pick(rng, ["urgent", "high", "medium", "low"], orders),
        }),
        "buyers": pl.DataFrame({
            "buyer_id": np.arange(buyers), "buyer": label("Buyer#", np.arange(buyers), 9), "land_id": rng.integers(0, 25, buyers),
            "trade": pick(rng, ["cars", "building", "furniture", "household", "machines"], buyers),
        }),
        "parts": pl.DataFrame({
            "part_id": np.arange(parts), "part": pick(rng, WORDS, parts) + " " + pick(rng, WORDS, parts), "cost": cents(100, 10**5, parts),
        }),
        "sellers": pl.DataFrame({"seller_id": np.arange(sellers), "seller_land": rng.integers(0, 25, sellers)}),
        "lands": pl.DataFrame({"land_id": np.arange(25), "land": label("land", np.arange(25), 2), "area": np.arange(25) % 5}),
    }


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("out", type=Path)
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    rng, n = np.random.default_rng(args.seed), int(10_000_000 * args.scale)
    tables = {"x": groupby_table(rng, n)} | join_tables(rng, n) | bank_tables(rng, n // 2)
    tables |= event_tables(rng, n // 2) | sales_tables(rng, n * 6 // 10)
    for name, table in tables.items():
        table.write_parquet(args.out / f"{name}.parquet", compression="snappy", row_group_size=250_000, use_pyarrow=True)
    tables["x"].write_csv(args.out / "x.csv")


if __name__ == "__main__":
    main()
