"""Time what race.py does not: other shapes of input, the other verbs, and start-up.

usage: tasks.py DATA_DIR --rugo PATH --library PATH [--runs 3] [WORD...]

Only the tasks whose names contain a WORD run, if any is given. The inputs come from make_shapes.py.
rugo and the duckdb command are timed as whole processes, and the Python peers around their call alone.
"""

import argparse
import os
import shlex
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

from timing import Row, Run, best_of, remove, report, run


@dataclass
class Task:
    """Commands run in the folder of inputs. $OUT is a path with the given suffix."""

    name: str
    rugo: str
    suffix: str = ""
    # SQL for duckdb, a Python expression for polars, or a shell command for any other name.
    peers: dict[str, str] = field(default_factory=dict)


def write(name: str, source: str, to: str, duckdb: str = "'{}'", polars: str = "", rugo: str = "") -> Task:
    """A conversion. The peers read the source with their defaults unless told how."""
    scan = {".csv": "scan_csv('{}', try_parse_dates=True)", ".jsonl": "scan_ndjson('{}')"}
    polars = polars or scan.get(Path(source.removesuffix(".gz")).suffix, "scan_parquet('{}')")
    sink = "sink_csv('$OUT')" if to == "csv" else "sink_parquet('$OUT', compression='zstd')"
    options = "format csv" if to == "csv" else "compression zstd"
    peers = {
        "duckdb": f"copy (from {duckdb.replace('{}', source)}) to '$OUT' ({options})",
        "polars": f"pl.{polars.replace('{}', source)}.{sink}",
    }
    return Task(name, rugo or f"convert {shlex.quote(source)} $OUT", f".{to}", peers)


def start_up(name: str, rugo: str, sql: str, suffix: str = "") -> Task:
    return Task(name, rugo, suffix, {"duckdb command": f'duckdb -c "{sql}"'})


AMOUNTS = [f"amount_{n}" for n in range(6)]
DECIMALS = (f"read_csv('{{}}', types={dict.fromkeys(AMOUNTS, 'decimal(20,8)')})",
            f"scan_csv('{{}}', schema=dict.fromkeys({AMOUNTS}, pl.Decimal(20, 8)))")
SHAPES = [
    write("every field quoted", "quoted.csv", "parquet"),
    write("CRLF", "crlf.csv", "parquet"),
    write("semicolons, decimal commas", "semicolon.csv", "parquet", "read_csv('{}', decimal_separator=',')",
          "scan_csv('{}', separator=';', decimal_comma=True, try_parse_dates=True)"),
    write("dates as 31/01/2024", "dates.csv", "parquet"),
    write("20-digit decimals (only the peers are told the type)", "decimals.csv", "parquet", *DECIMALS),
    write("20-digit decimals (all are told)", "decimals.csv", "parquet", *DECIMALS,
          "convert decimals.csv $OUT " + " ".join(f"--type '{name}=decimal(20,8)'" for name in AMOUNTS)),
    write("95% nulls", "sparse.csv", "parquet", polars="scan_csv('{}', infer_schema_length=2000)"),
    write("10,000 string columns", "strings.csv", "parquet"),
    write("late surprise, two passes (peers: clean file)", "clean.csv", "parquet", rugo="convert surprise.csv $OUT"),
    write("missing, shuffled, escaped JSON keys", "shuffled.jsonl", "parquet"),
    write("JSON nested 12 deep", "deep.jsonl", "parquet"),
    write("DuckDB's Parquet to CSV", "duckdb.parquet", "csv"),
    write("Polars' Parquet to CSV", "polars.parquet", "csv"),
    write("delta-encoded Parquet to CSV", "delta.parquet", "csv"),
    write("Parquet with decimals to CSV", "money.parquet", "csv"),
    write("CSV to CSV", "clean.csv", "csv"),
    write("pgcopy (the peers undo no escapes)", "orders.pgcopy", "parquet",
          r"read_csv('{}', delim=E'\t', header=false, quote='', nullstr='\N')",
          r"scan_csv('{}', separator='\t', has_header=False, quote_char=None, null_values=r'\N', try_parse_dates=True)"),
    Task("Parquet to pgcopy (the peers make no escapes)", "convert polars.parquet $OUT", ".pgcopy", {
        "duckdb": r"copy (from 'polars.parquet') to '$OUT' (format csv, delimiter E'\t', header false, quote '', nullstr '\N')",
        "polars": r"pl.scan_parquet('polars.parquet').sink_csv('$OUT', separator='\t', include_header=False, null_value=r'\N', "
                  "quote_style='never')",
    }),
    write("gzipped CSV", "orders.csv.gz", "parquet"),
    write("1,000 small CSV files", "small/*.csv", "parquet"),
]

ROWS = "'polars.parquet'"
VERBS = [
    Task("standard input", "convert - $OUT < <(cat clean.csv)", ".parquet", {
        "duckdb command": "duckdb -c \"copy (from read_csv('/dev/stdin')) to '$OUT' (compression zstd)\" < <(cat clean.csv)",
    }),
    write("cat --to csv", "polars.parquet", "csv", rugo="cat --to csv polars.parquet > $OUT"),
    write("merge", "parts/*.parquet", "parquet", rugo="merge parts/*.parquet $OUT"),
    Task("split --rows", "split polars.parquet --rows 250000 --out-dir $OUT", "", {
        "duckdb": f"copy (from {ROWS}) to '$OUT' (format parquet, compression zstd, row_groups_per_file 2)",
    }),
    Task("split --by, 7 folders", "split polars.parquet --by ship_mode --out-dir $OUT", "", {
        "duckdb": f"copy (from {ROWS}) to '$OUT' (format parquet, compression zstd, partition_by ship_mode)",
    }),
    Task("split --by, 2,525 folders", "split polars.parquet --by ship_date --out-dir $OUT", "", {
        "duckdb": f"copy (from {ROWS}) to '$OUT' (format parquet, compression zstd, partition_by ship_date)",
    }),
    Task("diff --rows --key", "diff --rows --key id before.parquet after.parquet; test $? = 1", "", {
        "duckdb": "select count(*) filter (a.id is null), count(*) filter (b.id is null), "
                  "count(*) filter (a is distinct from b) from 'before.parquet' a full join 'after.parquet' b on a.id = b.id",
    }),
    Task("count on CSV", "count clean.csv", "", {"duckdb": "select count(*) from 'clean.csv'"}),
    Task("count --where on Parquet", "count --where 'price > 100000' polars.parquet", "", {
        "duckdb command": f'duckdb -c "select count(*) from {ROWS} where price > 100000"',
    }),
]


def stage(name: str, flags: str, sql: str, polars: str, source: str = "polars.parquet") -> Task:
    """A conversion from Parquet to Parquet through stages."""
    return write(name, source, "parquet", f"({sql})", "scan_parquet('{}')." + polars, f"convert {source} $OUT {flags}")


EVENTS = "../events.parquet"
STAGES = [
    stage("stage: in, between, or", '--where "ship_mode in (AIR, RAIL) or quantity between 1 and 5"',
          "from '{}' where ship_mode in ('AIR', 'RAIL') or quantity between 1 and 5",
          "filter(pl.col('ship_mode').is_in(['AIR', 'RAIL']) | pl.col('quantity').is_between(1, 5))"),
    stage("stage: like", "--where \"comment like '%ae%'\"", "from '{}' where comment like '%ae%'",
          "filter(pl.col('comment').str.contains('ae', literal=True))"),
    stage("stage: regular expression", "--where \"comment ~ 'a[eo]+n'\"", "from '{}' where regexp_matches(comment, 'a[eo]+n')",
          "filter(pl.col('comment').str.contains('a[eo]+n'))"),
    stage("stage: explode", "--explode tags", "select * replace (unnest(if(len(tags) > 0, tags, [null])) as tags) from '{}'",
          "explode('tags')", EVENTS),
    stage("stage: flatten", "--flatten", "select * exclude (\"user\"), \"user\".* from '{}'",
          "unnest('user', separator='.')", EVENTS),
    stage("stage: one nested field", "-c user.country", "select \"user\".country from '{}'",
          "select(pl.col('user').struct.field('country'))", EVENTS),
    stage("stage: drop and rename", "--drop comment --rename tax=vat", "select * exclude (comment) rename (tax as vat) from '{}'",
          "drop('comment').rename(dict(tax='vat'))"),
    stage("stage: cast", "--type quantity=int8 --type 'price=decimal(12,2)'",
          "select * replace (quantity::tinyint as quantity, price::decimal(12,2) as price) from '{}'",
          "cast(dict(quantity=pl.Int8, price=pl.Decimal(12, 2)))"),
    stage("stage: sort by a number", "--sort price", "from '{}' order by price", "sort('price', maintain_order=True)"),
    stage("stage: sort by text", "--sort comment", "from '{}' order by comment", "sort('comment', maintain_order=True)"),
    stage("stage: sort by three keys", "--sort ship_mode,ship_date,price:desc",
          "from '{}' order by ship_mode, ship_date, price desc",
          "sort('ship_mode', 'ship_date', 'price', descending=[False, False, True], maintain_order=True)"),
    stage("stage: distinct", "--distinct", "select distinct * from '{}'", "unique(maintain_order=True)"),
    stage("stage: distinct on a key", "--distinct-on order_key", "select distinct on (order_key) * from '{}'",
          "unique('order_key', keep='first', maintain_order=True)"),
    stage("stage: distinct on a key with few values", "--distinct-on supplier_key",
          "select distinct on (supplier_key) * from '{}'",
          "unique('supplier_key', keep='first', maintain_order=True)"),
    stage("stage: sample", "--sample 10000 --seed 1", "from '{}' using sample 10000 rows (reservoir, 1)",
          "collect().sample(10000, seed=1).lazy()"),
]

def where(name: str, condition: str, polars: str, source: str = "polars.parquet") -> Task:
    return stage(f"where: {name}", f'--where "{condition}"', f"from '{{}}' where {condition}", f"filter({polars})", source)


TRIPS = "../trips.parquet"
CONDITIONS = [
    where("a few rows", "part_key = 777", "pl.col('part_key') == 777"),
    where("a thousandth", "supplier_key <= 10", "pl.col('supplier_key') <= 10"),
    where("a fiftieth", "quantity = 7", "pl.col('quantity') == 7"),
    where("a seventh, by text", "ship_mode = 'AIR'", "pl.col('ship_mode') == 'AIR'"),
    where("half", "quantity <= 25", "pl.col('quantity') <= 25"),
    where("trips, a few rows", "fare > 120", "pl.col('fare') > 120", TRIPS),
    where("trips, a tenth", "shared = true", "pl.col('shared')", TRIPS),
    where("events, by a field", "user.country = 'DE'", "pl.col('user').struct.field('country') == 'DE'", EVENTS),
]


def look(name: str, rugo: str, sql: str, polars: str = "") -> Task:
    """A verb that prints an answer, beside the duckdb command."""
    return Task(name, rugo, "", {"duckdb command": f'duckdb -c "{sql}"'} | ({"polars": polars} if polars else {}))


def commonest(name: str, source: str, scan: str, columns: list[str]) -> Task:
    sql = "; ".join(f"select {c}, count(*) n from '{source}' group by 1 order by n desc, 1 limit 10" for c in columns)
    polars = f"pl.collect_all([pl.{scan}('{source}').group_by(c).len().top_k(10, by=['len', c]) for c in {columns}])"
    return look(name, f"freq -c {','.join(columns)} {source}", sql, polars)


def checked(name: str, source: str, scan: str, has_rules: bool) -> Task:
    """The peers decode every value, as check does, by taking each column's greatest."""
    flags, sql, polars = "", "", ""
    if has_rules:
        flags = "--unique order_key,part_key,price --require 'tax >= 0'"
        sql = ", count(distinct (order_key, part_key, price)), count(*) filter (tax >= 0)"
        polars = ", keys=pl.struct('order_key', 'part_key', 'price').n_unique(), good=(pl.col('tax') >= 0).sum()"
    task = look(name, f"check {flags} {shlex.quote(source)}", f"select max(columns(*)){sql} from '{source}'",
                f"pl.{scan}('{source}').select(pl.all().max(){polars}).collect(engine='streaming')")
    if "*" in source:
        del task.peers["duckdb command"]  # It takes minutes with rules.
    return task


NUMBERS = "columns('key|number|quantity|price|discount|tax')"
FIGURES = f"min(columns(*)), max(columns(*)), count(columns(*)), approx_count_distinct(columns(*)), avg({NUMBERS})"
QUARTILES = f"approx_quantile({NUMBERS}, [0.25, 0.5, 0.75])"
CHECKING = [
    checked("check: Parquet", "polars.parquet", "scan_parquet", False),
    checked("check: CSV", "clean.csv", "scan_csv", False),
    checked("check: 1,000 small CSV files", "small/*.csv", "scan_csv", False),
    checked("check with rules: Parquet", "polars.parquet", "scan_parquet", True),
    checked("check with rules: CSV", "clean.csv", "scan_csv", True),
    checked("check with rules: 1,000 small CSV files", "small/*.csv", "scan_csv", True),
    commonest("freq: 7 values", "polars.parquet", "scan_parquet", ["ship_mode"]),
    commonest("freq: 200,000 integers", "polars.parquet", "scan_parquet", ["part_key"]),
    commonest("freq: 1,800,000 floats", "polars.parquet", "scan_parquet", ["price"]),
    commonest("freq: 1,600,000 texts", "polars.parquet", "scan_parquet", ["comment"]),
    commonest("freq: CSV", "clean.csv", "scan_csv", ["ship_mode"]),
    look("files: 1,000 small CSV files", "files small",
         "select filename, count(*) from read_csv('small/*.csv', filename=true) group by 1",
         "pl.scan_csv('small/*.csv', include_file_paths='path').group_by('path').len().collect()"),
    look("describe --scan", "describe --scan polars.parquet", f"select {FIGURES}, {QUARTILES} from {ROWS}",
         f"pl.scan_parquet({ROWS}).describe()"),
    look("describe --scan (DuckDB: no quartiles)", "describe --scan polars.parquet", f"select {FIGURES} from {ROWS}"),
    look("describe: CSV", "describe clean.csv", f"select {FIGURES}, {QUARTILES} from 'clean.csv'",
         "pl.scan_csv('clean.csv').describe()"),
]

LIBRARY = [
    Task("library: read CSV", "clean.csv", "", {"polars": "pl.read_csv('clean.csv', try_parse_dates=True)"}),
    Task("library: read Parquet", "polars.parquet", "", {"polars": f"pl.read_parquet({ROWS})"}),
    Task("library: write CSV", "polars.parquet $OUT", ".csv", {"polars": "orders.write_csv('$OUT')"}),
    Task("library: write Parquet", "polars.parquet $OUT", ".parquet", {"polars": "orders.write_parquet('$OUT')"}),
]

START_UP = [
    start_up("1,000 rows: convert", "convert tiny.csv $OUT", "copy (from 'tiny.csv') to '$OUT'", ".parquet"),
    start_up("1,000 rows: cat --to csv", "cat --to csv tiny.parquet", "copy (from 'tiny.parquet') to '/dev/stdout' (format csv)"),
    start_up("1,000 rows: schema of CSV", "schema tiny.csv", "describe from 'tiny.csv'"),
    start_up("1,000 rows: head of CSV", "head tiny.csv", "from 'tiny.csv' limit 10"),
    start_up("1,000 rows: count of Parquet", "count tiny.parquet", "select count(*) from 'tiny.parquet'"),
    start_up("1,000 rows: describe --scan", "describe --scan tiny.parquet", "summarize from 'tiny.parquet'"),
    look("1,000 rows: check with rules", "check --unique order_key,part_key --require 'tax >= 0' tiny.csv",
         "select max(columns(*)), count(distinct (order_key, part_key)), count(*) filter (tax >= 0) from 'tiny.csv'"),
    look("1,000 rows: freq", "freq -c ship_mode tiny.parquet",
         "select ship_mode, count(*) from 'tiny.parquet' group by 1 order by 2 desc"),
    look("1,000 rows: describe of CSV", "describe tiny.csv", "summarize from 'tiny.csv'"),
    look("files: 4 Parquet files", "files parts", "select file_name, num_rows from parquet_file_metadata('parts/*.parquet')"),
    start_up("large Parquet: schema", "schema polars.parquet", f"describe from {ROWS}"),
    start_up("large Parquet: count", "count polars.parquet", f"select count(*) from {ROWS}"),
    start_up("large Parquet: describe", "describe polars.parquet",
             f"select path_in_schema, min(stats_min), max(stats_max) from parquet_metadata({ROWS}) group by 1"),
    start_up("large Parquet: head", "head polars.parquet", f"from {ROWS} limit 10"),
]

ITSELF = [
    Task("two threads against one: CSV to Parquet", "convert --threads 2 clean.csv $OUT", ".parquet",
         {"one thread": "$RUGO convert --threads 1 clean.csv $OUT"}),
    Task("two threads against one: Parquet to CSV", "convert --threads 2 polars.parquet $OUT", ".csv",
         {"one thread": "$RUGO convert --threads 1 polars.parquet $OUT"}),
    Task("--verify against none", "convert --verify clean.csv $OUT", ".parquet",
         {"no --verify": "$RUGO convert clean.csv $OUT"}),
]


def run_peer(tool: str, code: str) -> float:
    if tool == "duckdb":
        import duckdb

        db = duckdb.connect()
        start = time.perf_counter()
        db.execute(code).fetchall()
    else:
        import polars as pl

        orders = pl.read_parquet("polars.parquet") if code.startswith("orders.") else None
        start = time.perf_counter()
        eval(code, {"pl": pl, "orders": orders})
    return time.perf_counter() - start


def run_task(task: Task, args: argparse.Namespace, scratch: Path) -> Row:
    dest = scratch / f"out{task.suffix}"
    program = shlex.quote(str(args.library)) if task in LIBRARY else "$RUGO"
    commands = task.peers | {"rugo": f"{program} {task.rugo}"}

    def measure(tool: str) -> Run | None:
        code = commands[tool].replace("$OUT", str(dest)).replace("$RUGO", shlex.quote(str(args.rugo)))
        if tool in ("duckdb", "polars"):
            return run([sys.executable, args.script, "--peer", tool, code], dest, times_itself=True)
        # A shell would add to a run of a few milliseconds.
        needs_shell = any(mark in code for mark in ("<(", "> /", "; test", " parts/*"))
        return run(["bash", "-c", code] if needs_shell else shlex.split(code), dest, times_itself=task in LIBRARY)

    row = Row(task.name, best_of(args.runs * (10 if task in START_UP else 1), list(commands), measure))
    remove(dest)
    return row


def main() -> int:
    if sys.argv[1:2] == ["--peer"]:
        print(run_peer(*sys.argv[2:]))
        return 0
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--rugo", required=True, type=os.path.abspath)
    parser.add_argument("--library", required=True, type=os.path.abspath, help="the program in bench/library")
    parser.add_argument("--runs", type=int, default=3)
    parser.set_defaults(script=os.path.abspath(__file__))
    args = parser.parse_intermixed_args()
    os.chdir(args.data / "shapes")
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for group in (SHAPES, VERBS, CONDITIONS, STAGES, CHECKING, LIBRARY, START_UP, ITSELF):
            if tasks := [task for task in group if any(word in task.name for word in args.words)]:
                rows += report(run_task(task, args, Path(scratch)) for task in tasks)
    return int(not all(row.speed for row in rows))


if __name__ == "__main__":
    sys.exit(main())
