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

    def percent(focus: str) -> float:
        # The caller of Pool.Each works beside the other threads.
        filters = [f"-focus={focus}", r"-ignore=Pool\)\.Each", "-nodefraction=0", "-nodecount=100000"]
        command = ["go", "tool", "pprof", "-top", *filters, rugo, *map(str, profiles)]
        top = subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)
        found = re.search(r"([\d.]+)% of .* total", top)
        return float(found[1]) if found else 0.0

    serial, writing = percent(r"main\.main"), percent(r"Draft\)\.Write")
    return f"{serial:.1f}% | {writing:.1f}%"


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
