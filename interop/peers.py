"""How pyarrow, DuckDB and Polars read and write each format."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
from pyarrow import csv, ipc, json, parquet


@dataclass(frozen=True)
class Driver:
    """One peer's way with one format. A text reader is told the schema."""

    peer: str
    format: str
    read: Callable[[Path, pa.Schema], pa.Table]
    write: Callable[[pa.Table, Path, str], object] | None
    # The codecs go by rugo's names.
    codecs: tuple[str, ...] = ("",)


PARQUET_CODECS = ("zstd", "snappy", "gzip", "brotli", "lz4", "none")
ARROW_CODECS = ("none", "lz4", "zstd")


def read_arrow(path: Path) -> pa.Table:
    return ipc.open_file(pa.py_buffer(path.read_bytes())).read_all()


def write_arrow(table: pa.Table, path: Path, codec: str = "none") -> None:
    options = ipc.IpcWriteOptions(compression=None if codec == "none" else codec)
    with ipc.new_file(path, table.schema, options=options) as writer:
        writer.write_table(table)


def pyarrow_drivers() -> list[Driver]:
    def read_csv(path: Path, schema: pa.Schema) -> pa.Table:
        types = csv.ConvertOptions(
            column_types=schema, null_values=[""], strings_can_be_null=True, quoted_strings_can_be_null=False
        )
        return csv.read_csv(path, parse_options=csv.ParseOptions(newlines_in_values=True), convert_options=types)

    return [
        Driver(
            "pyarrow",
            "parquet",
            lambda path, _: parquet.read_table(path, page_checksum_verification=True),
            lambda table, path, codec: parquet.write_table(table, path, compression=codec),
            PARQUET_CODECS,
        ),
        Driver("pyarrow", "arrow", lambda path, _: read_arrow(path), write_arrow, ARROW_CODECS),
        Driver("pyarrow", "csv", read_csv, lambda table, path, _: csv.write_csv(table, path)),
        Driver(
            "pyarrow", "jsonl", lambda path, s: json.read_json(path, parse_options=json.ParseOptions(explicit_schema=s)), None
        ),
    ]


def duckdb_drivers() -> list[Driver]:
    db = duckdb.connect()
    db.execute("set TimeZone = 'UTC'")

    def types(schema: pa.Schema) -> dict[str, str]:
        empty = db.from_arrow(schema.empty_table())
        return {name: str(kind) for name, kind in zip(empty.columns, empty.types, strict=True)}

    def query(sql: str, *parameters: object) -> pa.Table:
        return db.execute(sql, parameters).to_arrow_table()

    def copy(table: pa.Table, path: Path, options: str) -> None:
        db.register("source", table)
        db.execute(f"copy source to ? ({options})", [str(path)])

    return [
        Driver(
            "duckdb",
            "parquet",
            lambda path, _: query("from read_parquet(?)", str(path)),
            lambda table, path, codec: copy(table, path, f"format parquet, compression {codec.replace('none', 'uncompressed')}"),
            PARQUET_CODECS,
        ),
        Driver(
            "duckdb",
            "csv",
            lambda path, s: query(
                "from read_csv(?, columns = ?, header = true, allow_quoted_nulls = false)", str(path), types(s)
            ),
            lambda table, path, _: copy(table, path, "format csv"),
        ),
        Driver(
            "duckdb",
            "jsonl",
            lambda path, s: query("from read_ndjson(?, columns = ?)", str(path), types(s)),
            lambda table, path, _: copy(table, path, "format json"),
        ),
    ]


def polars_drivers() -> list[Driver]:
    warnings.filterwarnings("ignore", "Extension type .* is not registered")

    def types(schema: pa.Schema) -> pl.Schema:
        return pl.DataFrame(schema.empty_table()).schema

    def writer(method: str) -> Callable[[pa.Table, Path, str], object]:
        def write(table: pa.Table, path: Path, codec: str) -> object:
            options = {"compression": codec.replace("none", "uncompressed")} if codec else {}
            return getattr(pl.DataFrame(table), method)(path, **options)

        return write

    return [
        Driver("polars", "parquet", lambda path, _: pl.read_parquet(path).to_arrow(), writer("write_parquet"), PARQUET_CODECS),
        Driver("polars", "arrow", lambda path, _: pl.read_ipc(path.read_bytes()).to_arrow(), writer("write_ipc"), ARROW_CODECS),
        Driver("polars", "csv", lambda path, s: pl.read_csv(path, schema=types(s)).to_arrow(), writer("write_csv")),
        Driver("polars", "jsonl", lambda path, s: pl.read_ndjson(path, schema=types(s)).to_arrow(), writer("write_ndjson")),
    ]


def drivers() -> list[Driver]:
    return pyarrow_drivers() + duckdb_drivers() + polars_drivers()
