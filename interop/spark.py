"""The recipe of docs/scale.md: Spark tasks run rugo's shards, and Spark reads the result as one table.

usage: spark.py RUGO
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from pyspark.sql import SparkSession

SHARDS = 4
KEYS = ["north", "a/b", "..", "with space"]


def write_days(folder: Path) -> list[tuple[int, float, str]]:
    """Only the last day has a fraction, so files inferred apart would disagree."""
    folder.mkdir()
    rows = [(n, n + (0.5 if n == 199 else 0), KEYS[n % len(KEYS)]) for n in range(200)]
    for day in range(20):
        lines = [f"{n},{amount:g},{key}\n" for n, amount, key in rows[10 * day : 10 * day + 10]]
        (folder / f"day{day}.csv").write_text("id,amount,key\n" + "".join(lines))
    return rows


def check(spark: SparkSession, rugo: str, root: Path) -> None:
    source, converted, lake, schema = root / "csv", root / "parquet", root / "lake", root / "schema.json"
    expected = write_days(source)
    schema.write_bytes(subprocess.check_output([rugo, "schema", "--json", source]))

    def convert(shard: int) -> None:
        command: list[str | Path] = [rugo, "convert", "--each", source, converted, "--to", "parquet", "--schema", schema]
        subprocess.run([*command, "--shard", f"{shard}/{SHARDS}", "--skip-existing", "--threads", "1"], check=True)

    spark.sparkContext.parallelize(range(SHARDS), SHARDS).foreach(convert)
    subprocess.run([rugo, "split", converted, "--by", "key", "--out-dir", lake], check=True)
    for folder in (converted, lake):
        found = sorted(tuple(row) for row in spark.read.parquet(str(folder)).select("id", "amount", "key").collect())
        assert found == expected, found


def main() -> None:
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    settings = {"spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1", "spark.log.level": "ERROR"}
    with SparkSession.builder.master("local[2]").config(map=dict(settings)).getOrCreate() as spark:
        with tempfile.TemporaryDirectory() as root:
            check(spark, os.path.abspath(sys.argv[1]), Path(root))
    print("Spark read the shards and the Hive folders with the right values")


if __name__ == "__main__":
    main()
