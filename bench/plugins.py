"""Time the xlsx and Avro plugins beside Polars and fastavro, to and from Parquet.

usage: plugins.py DATA_DIR --rugo PATH [--runs 3] [WORD...]

The plugins must be beside rugo. Polars needs fastexcel and xlsxwriter; a peer that cannot run is left out.
rugo is timed as a whole process, and the peers around their call alone. rugo's memory is that of the larger
of its two processes.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from timing import Row, Run, best_of, report, run

ROWS = {"xlsx": 100_000, "avro": 500_000}
PEERS = {"xlsx": ["polars"], "avro": ["polars", "fastavro"]}


def convert_with_polars(source: Path, dest: Path) -> float:
    import polars as pl

    start = time.perf_counter()
    if dest.suffix == ".xlsx":
        pl.read_parquet(source).write_excel(dest)
    elif dest.suffix == ".avro":
        # Polars writes a damaged file from a frame of several chunks.
        pl.read_parquet(source).rechunk().write_avro(dest, compression="deflate", name="Row")
    elif source.suffix == ".xlsx":
        pl.read_excel(source).write_parquet(dest)
    else:
        pl.read_avro(source).write_parquet(dest)
    return time.perf_counter() - start


def convert_with_fastavro(source: Path, dest: Path) -> float:
    import fastavro
    import pyarrow as pa
    import pyarrow.parquet as pq

    with source.with_suffix(".avro").open("rb") as file:
        schema = fastavro.reader(file).writer_schema
    start = time.perf_counter()
    if dest.suffix == ".avro":
        rows = (row for batch in pq.ParquetFile(source).iter_batches() for row in batch.to_pylist())
        with dest.open("wb") as file:
            fastavro.writer(file, schema, rows, codec="deflate")
    else:
        with source.open("rb") as file:
            pq.write_table(pa.Table.from_pylist(list(fastavro.reader(file))), dest, compression="zstd")
    return time.perf_counter() - start


def make_inputs(orders: Path, table: Path, suffix: str) -> None:
    """Peers write the files, so that they are not made to suit rugo."""
    import polars as pl

    pl.read_parquet(orders, n_rows=ROWS[suffix]).write_parquet(table)
    convert_with_polars(table, table.with_suffix(f".{suffix}"))
    if suffix == "avro":
        # Polars makes one block of the whole table, as no other writer does.
        convert_with_fastavro(table, table.with_suffix(".avro"))


def time_jobs(args: argparse.Namespace, scratch: Path) -> Iterator[Row]:
    for suffix, peers in PEERS.items():
        if args.words and suffix not in args.words:
            continue
        table = scratch / f"{suffix}.parquet"
        other = table.with_suffix(f".{suffix}")
        run([sys.executable, __file__, "--make", args.data / "orders.parquet", table, suffix], table)
        for source, dest in (other, scratch / "out.parquet"), (table, scratch / f"out.{suffix}"):

            def measure(tool: str, source: Path = source, dest: Path = dest) -> Run | None:
                if tool == "rugo":
                    return run([args.rugo, "convert", source, dest, "--plugin-dir", args.rugo.resolve().parent], dest)
                return run([sys.executable, __file__, f"--{tool}", source, dest], dest, times_itself=True)

            name = f"{ROWS[suffix]:,} orders, {source.suffix[1:]} to {dest.suffix[1:]}"
            yield Row(name, best_of(args.runs, ["rugo", *peers], measure))


def main() -> None:
    match sys.argv[1:]:
        case ["--make", orders, table, suffix]:
            make_inputs(Path(orders), Path(table), suffix)
        case ["--polars", source, dest]:
            print(convert_with_polars(Path(source), Path(dest)))
        case ["--fastavro", source, dest]:
            print(convert_with_fastavro(Path(source), Path(dest)))
        case _:
            parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
            parser.add_argument("data", type=Path)
            parser.add_argument("words", nargs="*")
            parser.add_argument("--rugo", type=Path, required=True)
            parser.add_argument("--runs", type=int, default=3)
            args = parser.parse_intermixed_args()
            with tempfile.TemporaryDirectory() as scratch:
                report(time_jobs(args, Path(scratch)))


if __name__ == "__main__":
    main()
