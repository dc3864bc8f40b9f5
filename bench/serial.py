"""Measure the serial share of conversions: the CPU time of the one goroutine that queues work and writes the output.

usage: serial.py DATA_DIR --rugo PATH [--runs 10]
"""

import argparse
import re
import subprocess
import tempfile
from pathlib import Path

JOBS = ["orders.csv:parquet", "reviews.csv:parquet", "events.jsonl:parquet", "orders.csv:mosaic", "orders.parquet:csv"]


def share(rugo: str, source: Path, dest: Path, runs: int) -> str:
    profiles = [dest.with_name(f"{n}.prof") for n in range(runs)]
    for profile in profiles:
        subprocess.run([rugo, "convert", source, dest, "--cpu-profile", profile], check=True, stdout=subprocess.DEVNULL)
        dest.unlink()

    def percent(focus: str, ignore: str) -> float:
        filters = [f"-focus={focus}", f"-ignore={ignore}", "-nodefraction=0", "-nodecount=100000"]
        top = subprocess.check_output(["go", "tool", "pprof", "-top", *filters, rugo, *profiles], text=True)
        found = re.search(r"([\d.]+)% of .* total", top)
        return float(found[1]) if found else 0.0

    # The caller of Pool.Each works beside the other threads.
    serial = percent(r"main\.main", r"Pool\)\.Each")
    return f"{serial:.1f}% | {percent(r'output..[*]Draft..Write', '^$'):.1f}%"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rugo", required=True)
    parser.add_argument("--runs", type=int, default=10)
    args = parser.parse_args()
    print("| Job | Serial share | Of which the kernel's writing |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for job in JOBS:
            name, output = job.split(":")
            print(f"| {job} | {share(args.rugo, args.data / name, Path(scratch, f'out.{output}'), args.runs)} |", flush=True)


if __name__ == "__main__":
    main()
