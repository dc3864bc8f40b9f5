"""Check Hive folders in both directions against DuckDB and pyarrow, and rugo's SQL against DuckDB.

usage: partitions.py RUGO
"""

import bz2
import datetime
import decimal
import json
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq

KEYS = ["a/b", "..", "", None, "a=b", "100%", "%41", "with space", "東京", "NULL", "a+b", "back\\slash"]
TABLE = pa.table({
    "id": range(2 * len(KEYS)),
    "value": [None, 0.1] * len(KEYS),
    "key": KEYS * 2,
    "year": [2023] * len(KEYS) + [2024] * len(KEYS),
})

Rows = list[dict[str, Any]]


def rugo(*args: str | Path) -> str:
    return subprocess.run([sys.argv[1], *args], check=True, stdout=subprocess.PIPE, text=True).stdout


def expect_table(rows: Rows) -> None:
    assert sorted(rows, key=lambda row: row["id"]) == TABLE.to_pylist(), rows


def read_with_rugo(folder: Path) -> Rows:
    return [json.loads(line) for line in rugo("cat", "--json", folder).splitlines()]


def split_with_rugo(folder: Path) -> Path:
    pq.write_table(TABLE, folder / "table.parquet")
    rugo("split", folder / "table.parquet", "--by", "key,year", "--out-dir", folder / "lake")
    return folder / "lake"


def duckdb_reads_our_folders(folder: Path) -> None:
    query = f"from read_parquet('{split_with_rugo(folder)}/**/*.parquet', hive_partitioning=true)"
    expect_table(duckdb.sql(query).to_arrow_table().to_pylist())


def pyarrow_reads_our_folders(folder: Path) -> None:
    expect_table(ds.dataset(split_with_rugo(folder), partitioning="hive").to_table().to_pylist())


def we_read_duckdbs_folders(folder: Path) -> None:
    duckdb.from_arrow(TABLE).write_parquet(str(folder / "lake"), partition_by=["key", "year"])
    expect_table(read_with_rugo(folder / "lake"))


def we_read_pyarrows_folders(folder: Path) -> None:
    ds.write_dataset(TABLE, folder / "lake", format="parquet", partitioning=["key", "year"], partitioning_flavor="hive")
    expect_table(read_with_rugo(folder / "lake"))


def we_read_bzip2_of_several_members(folder: Path) -> None:
    members = [bz2.compress(json.dumps(row).encode() + b"\n") for row in TABLE.to_pylist()]
    (folder / "rows.jsonl.bz2").write_bytes(b"".join(members))
    expect_table(read_with_rugo(folder / "rows.jsonl.bz2"))


def duckdb_accepts_our_create_table(folder: Path) -> None:
    table = pa.table({
        'x"); drop table t; --': pa.array([255], pa.uint8()),
        "select": [datetime.datetime(2024, 1, 31, 12)],
        "SELECT": [decimal.Decimal("1.25")],
        "day": [datetime.date(2024, 1, 31)],
        "time": [datetime.time(1, 2, 3)],
        "id": pa.array([uuid.UUID(int=1).bytes], pa.uuid()),
        "nested": [{"a b": [1.5], "c": b"\x00"}],
        "map": pa.array([[("k", True)]], pa.map_(pa.string(), pa.bool_())),
    })
    path = folder / "table.parquet"
    pq.write_table(table, path)
    db = duckdb.connect()
    db.execute(rugo("schema", "--as", "sql", "--name", 'my "t"', path))
    db.execute(f'insert into "my ""t""" from \'{path}\'')
    assert db.sql('from "my ""t"""').fetchall() == db.sql(f"from '{path}'").fetchall()


CHECKS: list[Callable[[Path], None]] = [
    duckdb_reads_our_folders,
    pyarrow_reads_our_folders,
    we_read_duckdbs_folders,
    we_read_pyarrows_folders,
    we_read_bzip2_of_several_members,
    duckdb_accepts_our_create_table,
]


def main() -> int:
    failed = 0
    for check in CHECKS:
        with tempfile.TemporaryDirectory() as folder:
            try:
                check(Path(folder))
            except (AssertionError, subprocess.CalledProcessError, duckdb.Error, pa.ArrowException) as error:
                failed += 1
                print(f"FAIL {check.__name__}: {error}")
    print(f"{len(CHECKS) - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
