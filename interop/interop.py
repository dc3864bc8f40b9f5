"""Check that every type passes between rugo and pyarrow, DuckDB and Polars, in both directions.

Then take a table of every type, and each TABLE given, through every pair of rugo's formats.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

import pyarrow as pa
from columns import difference, sample
from gaps import passable
from peers import Driver, drivers, read_arrow, write_arrow
from pyarrow import parquet

FORMATS = ("parquet", "csv", "jsonl", "mosaic", "arrow")
TEXT = ("csv", "jsonl")
# A few rows are stored plainly, and many with dictionaries.
FEW, MANY = 16, 3000


class Checker:
    def __init__(self, rugo: Path, scratch: Path) -> None:
        self.rugo = rugo
        self.scratch = scratch
        self.checks = 0
        self.failures = 0

    def convert(self, source: Path, name: str, *flags: str | Path, schema: Path | None = None) -> Path:
        """Text records no types, so it is read with those of the schema file."""
        dest = self.scratch / name
        if schema and source.suffix[1:] in TEXT:
            flags = (*flags, "--schema", schema)
        done = subprocess.run([self.rugo, "convert", "--overwrite", source, dest, *flags], capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(done.stderr.strip())
        return dest

    def save(self, table: pa.Table) -> Path:
        path = self.scratch / "source.arrow"
        write_arrow(table, path)
        return path

    def check(self, title: str, find_faults: Callable[[], list[str]]) -> None:
        try:
            faults = find_faults()
        except Exception as error:
            faults = [f"{type(error).__name__}: {error}"]
        self.checks += 1
        self.failures += bool(faults)
        for fault in faults:
            print(f"{title}: {fault}", flush=True)

    def peer_reads(self, driver: Driver, codec: str, table: pa.Table) -> list[str]:
        table = table.select(passable(table.column_names, driver.peer, driver.format, "reads"))
        ours = self.convert(self.save(table), f"ours.{driver.format}", *(["--compression", codec] if codec else []))
        return differences(driver.read(ours, table.schema), table)

    def peer_writes(self, driver: Driver, codec: str, table: pa.Table) -> list[str]:
        assert driver.write
        table = table.select(passable(table.column_names, driver.peer, driver.format, "writes"))
        theirs = self.scratch / f"theirs.{driver.format}"
        driver.write(table, theirs, codec)
        return differences(read_arrow(self.convert(theirs, "back.arrow", schema=self.save(table))), table)

    def bounds_match_pyarrow(self, table: pa.Table) -> list[str]:
        """Leaves out strings, whose long bounds rugo cuts, and infinities, whose bounds pyarrow widens."""
        kinds = ("bool", "int", "uint", "float32", "float64", "zeros", "decimal_", "date32", "timestamp", "struct")
        table = table.select([name for name in table.column_names if name.startswith(kinds) and name != "interval"])
        theirs = self.scratch / "theirs.parquet"
        parquet.write_table(table, theirs, row_group_size=3, store_decimal_as_integer=True)
        got, want = bounds(self.convert(self.save(table), "ours.parquet", "--row-group-size", "3")), bounds(theirs)
        return [f"{chunk}: got {got.get(chunk)}, want {want[chunk]}" for chunk in want if got.get(chunk) != want[chunk]]

    def order_is_kept(self, format: str) -> list[str]:
        categories = ["low", "unused", "high"]
        table = pa.table({"grade": pa.DictionaryArray.from_arrays([2, None, 0], categories, ordered=True)})
        theirs = self.scratch / "theirs.parquet"
        parquet.write_table(table, theirs, row_group_size=2)
        got = parquet.read_table(self.convert(self.convert(theirs, f"first.{format}"), "ours.parquet"))
        orders = [chunk.dictionary.to_pylist() for chunk in got["grade"].chunks]
        if got.schema != table.schema or any(order != categories for order in orders):
            return [f"got {got.schema.types} with {orders}"]
        return differences(got, table)

    def pair_keeps(self, original: Path, first: str, second: str) -> list[str]:
        path = original
        for name in (f"first.{first}", f"second.{second}", "back.arrow"):
            path = self.convert(path, name, schema=original)
        got, want = read_arrow(path), read_arrow(original)
        changed = [
            f"{a.name}: {b.type} became {a.type}" for a, b in zip(got.schema, want.schema, strict=True) if a.type != b.type
        ]
        return changed or differences(got, want)


def differences(got: pa.Table, want: pa.Table) -> list[str]:
    if got.column_names != want.column_names:
        return [f"got the columns {got.column_names}, want {want.column_names}"]
    found = zip(want.column_names, map(difference, got.columns, want.columns), strict=True)
    return [f"{name}: {fault}" for name, fault in found if fault]


def bounds(path: Path) -> dict[str, str]:
    metadata, found = parquet.read_metadata(path), {}
    for group, leaf in product(range(metadata.num_row_groups), range(metadata.num_columns)):
        chunk = metadata.row_group(group).column(leaf)
        figures = chunk.statistics
        pair = (figures.min_raw, figures.max_raw) if figures.has_min_max else None
        found[f"{chunk.path_in_schema} in row group {group}"] = repr((pair, figures.null_count))
    return found


def check_peers(checker: Checker) -> None:
    few, many = sample(FEW), sample(MANY)
    for driver in drivers():
        for codec, table in [(driver.codecs[0], many), *((codec, few) for codec in driver.codecs)]:
            what = f"{len(table)} rows of {driver.format} {codec}".strip()
            checker.check(f"{driver.peer} reads {what}", partial(checker.peer_reads, driver, codec, table))
            if driver.write:
                checker.check(f"{driver.peer} writes {what}", partial(checker.peer_writes, driver, codec, table))
    checker.check("Parquet statistics", partial(checker.bounds_match_pyarrow, few))
    for format in ("parquet", "mosaic", "arrow"):
        checker.check(f"ordered categories through {format}", partial(checker.order_is_kept, format))


def check_pairs(checker: Checker, title: str, source: Path) -> None:
    original = checker.convert(source, "original.arrow")
    for first, second in product(FORMATS, repeat=2):
        checker.check(f"{title} through {first} and {second}", partial(checker.pair_keeps, original, first, second))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rugo", type=Path, help="the program to check")
    parser.add_argument("tables", metavar="TABLE", nargs="*", type=Path, help="a file in any format that rugo reads")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        checker = Checker(args.rugo.resolve(), Path(scratch))
        check_peers(checker)
        check_pairs(checker, "every type", checker.save(sample(100)))
        for table in args.tables:
            check_pairs(checker, table.name, table)
    print(f"{checker.checks - checker.failures} of {checker.checks} checks passed")
    return int(checker.failures > 0)


if __name__ == "__main__":
    sys.exit(main())
