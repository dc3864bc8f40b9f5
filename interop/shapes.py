"""Compare rugo's stages with DuckDB, on seeded tables with nulls, NaN and no rows.

usage: shapes.py RUGO
"""

import datetime
import functools
import itertools
import random
import sys
import uuid
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from checks import Check, expect, read_with_rugo, rugo, run

DAY = datetime.datetime(2024, 2, 28)
NAN, INF = float("nan"), float("inf")
WORDS = ["", "a", "A", "ab", "aB c", "b%", "b_", "it's", "größe", "GRÖßE", "東京", "two\nlines"]
# Each column has few values, so that rows tie, and the cast that makes a literal of one in DuckDB.
COLUMNS: dict[str, tuple[pa.DataType, list[Any], str]] = {
    "flag": (pa.bool_(), [False, True], "boolean"),
    "tiny": (pa.int8(), [-128, -1, 0, 1, 127], "tinyint"),
    "small": (pa.uint16(), [0, 1, 40_000, 65_535], "usmallint"),
    "big": (pa.int64(), [-(2**63), -7, 0, 2**53 + 1, 2**63 - 1], "bigint"),
    "huge": (pa.uint64(), [0, 5, 2**63, 2**64 - 1], "ubigint"),
    "single": (pa.float32(), [-INF, -1.5, -0.0, 0.0, 0.25, INF, NAN], "float"),
    "real": (pa.float64(), [-INF, -1e300, -0.0, 0.0, 0.1, INF, NAN], "double"),
    "money": (pa.decimal128(9, 2), [Decimal("-5.25"), Decimal("0.00"), Decimal("0.01"), Decimal("9999999.99")],
              "decimal(9,2)"),
    "wide": (pa.decimal128(30, 4), [Decimal("-1e25"), Decimal("0.0001"), Decimal("1e25")], "decimal(30,4)"),
    "word": (pa.string(), WORDS, "varchar"),
    "long": (pa.large_string(), ["x" * 40 + word for word in WORDS[:5]], "varchar"),
    "code": (pa.dictionary(pa.int8(), pa.string()), ["z", "m", "a"], "varchar"),
    "day": (pa.date32(), [datetime.date(1, 1, 1), datetime.date(1969, 12, 31), DAY.date()], "date"),
    "clock": (pa.time64("us"), [datetime.time(0), datetime.time(12, 0, 0, 1), datetime.time(23, 59, 59)], "time"),
    "moment": (pa.timestamp("us"), [DAY.replace(year=1900), DAY, DAY.replace(microsecond=1)], "timestamp"),
    "instant": (pa.timestamp("ms", "UTC"), [DAY.replace(tzinfo=datetime.UTC, hour=hour) for hour in (0, 1, 23)], "timestamptz"),
    "key": (pa.uuid(), [uuid.UUID(int=number) for number in (0, 1, 2**127, 2**128 - 1)], "uuid"),
}
UNORDERED: dict[str, tuple[pa.DataType, list[Any]]] = {
    "bytes": (pa.binary(), [b"", b"\x00", b"\xff", b"a\x00"]),
    "items": (pa.list_(pa.int32()), [[], [None], [1], [1, 2], [2]]),
    "user": (pa.struct([("age", pa.int32()), ("name", pa.string())]),
             [{"age": age, "name": name} for age in (None, 1, 2) for name in "ab"]),
}
NAMES = [*COLUMNS, "user.age"]


def tables(folder: Path) -> Iterator[tuple[random.Random, Path]]:
    for seed, rows in enumerate([0, 1, 300, 2000]):
        choose = random.Random(seed)
        columns: dict[str, Any] = {"id": pa.array(range(rows), pa.int64())}
        for name, (kind, values, *_) in (COLUMNS | UNORDERED).items():
            picked = [choose.choice([*values, None]) for _ in range(rows)]
            # Sorted columns give row groups bounds that rule some out.
            picked = sorted(picked, key=str) if seed == 3 and choose.random() < 0.5 else picked
            columns[name] = pa.array([getattr(value, "bytes", value) for value in picked], kind)
        path = folder / f"{seed}.parquet"
        pq.write_table(pa.table(columns), path, row_group_size=100)
        yield choose, path


def quoted(value: object) -> str:
    text = str(value).lower() if isinstance(value, bool) else f"{value:f}" if isinstance(value, Decimal) else str(value)
    return "'" + text.replace("'", "''") + "'"


def sql_name(name: str) -> str:
    return ".".join(f'"{part}"' for part in name.split("."))


def some_test(choose: random.Random) -> tuple[str, str]:
    """Returns a test for rugo and the same for DuckDB."""
    name = choose.choice(NAMES)
    _, values, cast = COLUMNS.get(name, (None, [1, 2], "integer"))
    literals = [quoted(choose.choice([value for value in values if value == value])) for _ in range(3)]
    forms = ["= {0}", "!= {0}", "< {0}", "<= {0}", "> {0}", ">= {0}", "in ({0}, {1}, {2})", "not in ({0}, {1})",
             "between {0} and {1}", "not between {0} and {1}", "is null", "is not null"]
    column = sql_name(name)
    if cast == "varchar" and choose.random() < 0.6:
        pattern = quoted("".join(choose.choices(["%", "%", "_", "a", "B", "b", "ö", "x"], k=choose.randint(0, 4))))
        operator = choose.choice(["like", "ilike", "not like", "not ilike", "~"])
        search = f"regexp_matches({column}, {pattern})" if operator == "~" else f"{column} {operator} {pattern}"
        return f"{name} {operator} {pattern}", search
    form = choose.choice(forms)
    theirs = f"{column} " + form.format(*(f"{literal}::{cast}" for literal in literals))
    if cast in ("float", "double"):
        # DuckDB ranks NaN above every number. In rugo's conditions it has no rank.
        theirs = f"if(isnan({column}), {form.startswith(('!=', 'not', 'is not'))}, {theirs})"
    return f"{name} " + form.format(*literals), theirs


def some_condition(choose: random.Random, depth: int) -> tuple[str, str]:
    if depth == 0 or choose.random() < 0.2:
        return some_test(choose)
    (a, theirs_a), (b, theirs_b) = some_condition(choose, depth - 1), some_condition(choose, depth - 1)
    form = choose.choice(["{} and {}", "{} or {}", "({} or {})", "not ({} and {})", "not ({}) OR {}"])
    return form.format(a, b), form.format(theirs_a, theirs_b)


@functools.cache
def loaded(path: Path) -> duckdb.DuckDBPyConnection:
    """A copy in DuckDB's own storage, as the file's statistics leave NaN out."""
    connection = duckdb.connect()
    connection.sql(f"create table t as from '{path}'")
    return connection


def expect_ids(path: Path, flags: list[str], clauses: str) -> None:
    want = [row[0] for row in loaded(path).sql(f"select id from t {clauses}").fetchall()]
    got = [row["id"] for row in read_with_rugo(path, "-c", "id", *flags)]
    expect((flags, got), (flags, want))


def conditions_keep_the_same_rows(folder: Path) -> None:
    for choose, path in tables(folder):
        for _ in range(100):
            ours, theirs = some_condition(choose, choose.randint(0, 3))
            expect_ids(path, ["--where", ours], f"where {theirs} order by id")


def some_keys(choose: random.Random, names: list[str]) -> list[str]:
    return choose.sample(names, choose.randint(1, 3))


def rows_sort_alike(folder: Path) -> None:
    for choose, path in tables(folder):
        for _ in range(30):
            keys = [(name, choose.choice(["asc", "desc"])) for name in some_keys(choose, [*NAMES, *UNORDERED])]
            order = ", ".join(f"{sql_name(name)} {direction} nulls last" for name, direction in keys)
            flags = ["--sort", ",".join(":".join(key) for key in keys), "--memory", choose.choice(["64KiB", "256MiB"])]
            expect_ids(path, flags, f"order by {order}, id")


def the_first_of_equal_rows_stays(folder: Path) -> None:
    for choose, path in tables(folder):
        for _ in range(30):
            keys = some_keys(choose, [*NAMES, *UNORDERED])
            firsts = f"qualify row_number() over (partition by {', '.join(map(sql_name, keys))} order by id) = 1 order by id"
            expect_ids(path, ["--distinct-on", ",".join(keys), "--memory", choose.choice(["64KiB", "256MiB"])], firsts)
            count = loaded(path).sql(f"select count(*) from (select distinct {', '.join(map(sql_name, keys))} from t)").fetchall()
            expect((keys, [(int(rugo("count", path, "--distinct", "-c", ",".join(keys))),)]), (keys, count))


# Each is rugo's name for a type, and DuckDB's.
CASTS = {
    "int8": "tinyint", "int64": "bigint", "uint64": "ubigint", "float64": "double", "decimal(12,2)": "decimal(12,2)",
    "decimal(38,4)": "decimal(38,4)", "date": "date", "timestamp[us]": "timestamp", "varchar": "varchar",
}


def casts_agree_or_are_refused(folder: Path) -> None:
    """A cast that rugo makes gives DuckDB's values, and one that it refuses loses something there too."""
    kinds = [["tiny", "small", "big", "huge", "money", "wide"], ["day", "moment"]]
    for _, path in tables(folder):
        for names, targets in zip(kinds, (list(CASTS)[:6], ["date", "timestamp[us]"]), strict=True):
            for name, target in itertools.product(names, targets):
                expect_cast(path, name, target, folder / "cast.parquet")
        for name in ("flag", "tiny", "big", "huge", "money", "code", "key"):
            expect_cast(path, name, "varchar", folder / "cast.parquet")


def expect_cast(path: Path, name: str, target: str, dest: Path) -> None:
    cast = f"try_cast({sql_name(name)} as {CASTS[target]})"
    own = COLUMNS[name][2]
    # The way back is through text: a float stands for its shortest spelling, and DuckDB
    # cannot narrow a decimal to its greatest value.
    back = f"try_cast({cast}::varchar as {own})"
    lost = loaded(path).sql(f"select count(*) from t where {back} is distinct from {sql_name(name)}").fetchall()
    try:
        rugo("convert", path, dest, "--overwrite", "-c", f"id,{name}", "--type", f"{name}={target}")
    except RuntimeError as error:
        assert lost != [(0,)], f"{name} to {target}: {error}"
        return
    ours = f"(select id, {sql_name(name)} as ours from '{dest}')"
    query = f"select count(*) from t join {ours} using (id) where ours is distinct from {cast}"
    expect((name, target, lost, loaded(path).sql(query).fetchall()), (name, target, [(0,)], [(0,)]))


def lists_explode_and_structs_flatten_alike(folder: Path) -> None:
    for _, path in tables(folder):
        query = f"""select id, unnest(if(len(items) > 0, items, [null])) items,
            "user".age "user.age", "user".name "user.name" from '{path}'"""
        flags = ["--explode", "items", "--flatten", "-c", "id,items,user.age,user.name"]
        expect(read_with_rugo(path, *flags), duckdb.sql(query).to_arrow_table().to_pylist())


def folders_of_dates_are_duckdbs(folder: Path) -> None:
    *_, (_, path) = tables(folder)
    rugo("split", path, "--by", "year(moment),month(moment),day(day),hour(instant)", "--rows", "20", "--out-dir", folder / "lake")
    found = duckdb.sql(f"""
        select count(*), count(*) filter ((year, month, day_day, hour) is distinct from
            (year(moment), month(moment), day(day), hour(instant at time zone 'UTC')))
        from read_parquet('{folder}/lake/**/*.parquet', hive_partitioning=true)""")
    expect(found.fetchall(), [(2000, 0)])


CHECKS: list[Check] = [
    conditions_keep_the_same_rows, rows_sort_alike, the_first_of_equal_rows_stays, casts_agree_or_are_refused,
    lists_explode_and_structs_flatten_alike, folders_of_dates_are_duckdbs,
]

if __name__ == "__main__":
    sys.exit(run(CHECKS))
