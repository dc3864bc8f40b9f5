"""Derive the awkward inputs that tasks.py times from the tables of make_data.py.

usage: make_shapes.py DATA_DIR
"""

import gzip
import json
import random
import shutil
import sys
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pyarrow.parquet as pq


def csv_dialects(orders: pl.DataFrame, out: Path) -> None:
    orders.write_csv(out / "quoted.csv", quote_style="always")
    orders.write_csv(out / "crlf.csv", line_terminator="\r\n")
    orders.write_csv(out / "semicolon.csv", separator=";", decimal_comma=True)
    orders.write_csv(out / "dates.csv", date_format="%d/%m/%Y")
    orders.write_csv(out / "orders.pgcopy", separator="\t", include_header=False, null_value="\\N", quote_style="never")
    orders.write_csv(out / "clean.csv")
    shutil.copy(out / "clean.csv", out / "surprise.csv")
    surprise = orders.tail(1).with_columns(quantity=19.75).write_csv(include_header=False)
    with (out / "surprise.csv").open("a") as file:
        # A sample may see the very last row, so some follow it.
        file.write(surprise + orders.tail(len(orders) // 400).write_csv(include_header=False))
    with (out / "clean.csv").open("rb") as plain, gzip.open(out / "orders.csv.gz", "wb", compresslevel=6) as packed:
        shutil.copyfileobj(plain, packed)


def csv_tables(rng: np.random.Generator, rows: int, out: Path) -> None:
    def digits(low: int, high: int) -> pl.Series:
        return pl.Series(rng.integers(low, high, rows)).cast(pl.String)

    amounts = {f"amount_{n}": digits(1, 10**12) + "." + digits(10**7, 10**8) for n in range(6)}
    pl.DataFrame(amounts).write_csv(out / "decimals.csv")
    sparse = {f"c{n}": np.where(rng.random(rows) < 0.95, np.nan, rng.integers(0, 9999, rows) / 10) for n in range(60)}
    pl.DataFrame(sparse).fill_nan(None).with_row_index("id").write_csv(out / "sparse.csv")
    words = pl.Series([f"w{n:x}" for n in range(500)])
    strings = {f"text_{n}": words.gather(rng.integers(0, 500, max(rows // 500, 1))) for n in range(10_000)}
    pl.DataFrame(strings).write_csv(out / "strings.csv")


def json_forms(trips: pl.DataFrame, out: Path) -> None:
    """Keys that are missing, shuffled and escaped, as Python writes them; and deep nesting."""
    rng = random.Random(1)
    rows = trips.drop("pickup_at", "dropoff_at").rename({"zone": "zoné", "fare": 'the "fare"'})
    with (out / "shuffled.jsonl").open("w") as shuffled, (out / "deep.jsonl").open("w") as deep:
        for row in rows.iter_rows(named=True):
            items = [item for item in row.items() if rng.random() < 0.9]
            rng.shuffle(items)
            shuffled.write(json.dumps(dict(items)) + "\n")
            nested: object = [row["vendor"], row["zoné"]]
            for depth in range(8):
                nested = {"n": depth, "in": [nested] if depth % 3 == 0 else nested}
            deep.write(json.dumps(nested, separators=(",", ":")) + "\n")


def parquet_forms(orders: pl.DataFrame, out: Path) -> None:
    orders.write_parquet(out / "polars.parquet", compression="zstd")
    duckdb.sql(f"copy (from '{out}/polars.parquet') to '{out}/duckdb.parquet' (compression zstd, parquet_version v2)")
    table = pq.read_table(out / "polars.parquet")
    encodings = {name: "DELTA_BINARY_PACKED" for name, kind in orders.schema.items() if kind in (pl.Int64, pl.Date)}
    encodings |= {name: "DELTA_BYTE_ARRAY" for name, kind in orders.schema.items() if kind == pl.String}
    pq.write_table(table, out / "delta.parquet", compression="zstd", use_dictionary=False, column_encoding=encodings)
    money = pl.col("quantity", "price", "discount", "tax").cast(pl.Decimal(15, 2))
    orders.with_columns(money).write_parquet(out / "money.parquet")
    keyed = orders.with_row_index("id")
    keyed.write_parquet(out / "before.parquet")
    changed = pl.when(pl.col("id") % 1000 == 0).then(pl.col("price") + 1).otherwise("price").alias("price")
    keyed.with_columns(changed).sample(fraction=0.999, shuffle=True, seed=1).write_parquet(out / "after.parquet")


def folders(orders: pl.DataFrame, out: Path) -> None:
    for name in ("small", "parts"):
        (out / name).mkdir(exist_ok=True)
    for n, piece in enumerate(orders.iter_slices(max(len(orders) // 1000, 1))):
        piece.write_csv(out / "small" / f"{n:04}.csv")
    for n, piece in enumerate(orders.iter_slices(max(len(orders) // 4, 1))):
        piece.write_parquet(out / "parts" / f"{n}.parquet", compression="zstd")
    orders.head(1000).write_csv(out / "tiny.csv")
    orders.head(1000).write_parquet(out / "tiny.parquet")


def main() -> None:
    data = Path(sys.argv[1])
    out = data / "shapes"
    out.mkdir(exist_ok=True)
    orders, trips = pl.read_parquet(data / "orders.parquet"), pl.read_parquet(data / "trips.parquet")
    csv_dialects(orders, out)
    csv_tables(np.random.default_rng(1), len(orders) // 2, out)
    json_forms(trips.head(len(trips) // 3), out)
    parquet_forms(orders, out)
    folders(orders, out)


if __name__ == "__main__":
    main()
