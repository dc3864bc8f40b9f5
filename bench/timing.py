"""Run tools in turn, each in a process of its own, and report rugo against the best of the others."""

import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Run:
    seconds: float
    peak_mb: float
    size: int


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def size_of(path: Path) -> int:
    return sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())


def run(command: Sequence[str | Path], dest: Path, times_itself: bool = False) -> Run | None:
    """None where the tool fails. One that times itself prints its seconds last."""
    remove(dest)
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout is not None
        printed = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    elapsed = time.perf_counter() - start
    if status != 0:
        return None
    return Run(float(printed.split()[-1]) if times_itself else elapsed, usage.ru_maxrss / 1024, size_of(dest))


def best_of(runs: int, tools: Sequence[str], measure: Callable[[str], Run | None]) -> dict[str, Run]:
    """The fastest run of each tool that works."""
    best: dict[str, Run] = {}
    for _ in range(runs):
        for tool in tools:
            result = measure(tool)
            if result and (tool not in best or result.seconds < best[tool].seconds):
                best[tool] = result
    return best


@dataclass
class Row:
    """One job. rugo is missing from best if it failed or wrote other values."""

    name: str
    best: dict[str, Run]

    @property
    def peers(self) -> dict[str, Run]:
        return {tool: result for tool, result in self.best.items() if tool != "rugo"}

    @property
    def rival(self) -> str:
        return min(self.peers, key=lambda tool: self.best[tool].seconds)

    @property
    def speed(self) -> float:
        if "rugo" not in self.best or not self.peers:
            return 0.0
        return self.best[self.rival].seconds / self.best["rugo"].seconds

    def __str__(self) -> str:
        if not self.speed:
            return f"| {self.name} | FAILED |"
        ours, rival = self.best["rugo"], self.best[self.rival]
        leanest = min(result.peak_mb for result in self.peers.values())
        size = f"{ours.size / rival.size:.2f}" if ours.size and rival.size else ""
        return (
            f"| {self.name} | {ours.seconds:.3f} | {self.rival} {rival.seconds:.3f} | {self.speed:.2f}x "
            f"| {ours.peak_mb:.0f} | {leanest:.0f} | {size} |"
        )


def report(rows: Iterable[Row]) -> list[Row]:
    """Print a Markdown table as the rows arrive."""
    print("| Job | rugo, s | Fastest peer, s | Speed | rugo, MB | Leanest peer, MB | Output size |")
    print("|---|--:|--:|--:|--:|--:|--:|", flush=True)
    done = []
    for row in rows:
        print(row, flush=True)
        done.append(row)
    speeds = [row.speed for row in done]
    if speeds and all(speeds):
        print(f"\nGeometric mean {statistics.geometric_mean(speeds):.2f}x, worst {min(speeds):.2f}x.\n")
    return done
