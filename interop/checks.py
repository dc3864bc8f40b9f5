"""What the scripts that check rugo against one program share."""

import json
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

Rows = list[dict[str, Any]]
Check = Callable[[Path], None]


def rugo(*args: str | Path) -> str:
    """Runs the program that the script's first argument names."""
    done = subprocess.run([Path(sys.argv[1]).resolve(), *args], capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(done.stderr.strip())
    return done.stdout


def refusal(*args: str | Path) -> str:
    try:
        rugo(*args)
    except RuntimeError as error:
        return str(error)
    raise AssertionError(f"rugo did not refuse {args}")


def read_with_rugo(path: Path, *flags: str | Path) -> Rows:
    return [json.loads(line) for line in rugo("cat", "--json", path, *flags).split("\n") if line]


def expect(got: object, want: object) -> None:
    assert got == want, f"got {got!r:.600}, want {want!r:.600}"


def run(checks: Sequence[Check]) -> int:
    """Gives each check a folder of its own, and returns the exit status."""
    failed = 0
    for check in checks:
        with tempfile.TemporaryDirectory() as folder:
            try:
                check(Path(folder))
            except Exception:
                failed += 1
                print(f"FAIL {check.__name__}: {traceback.format_exc(limit=3)}")
    print(f"{len(checks) - failed} passed, {failed} failed")
    return int(failed > 0)
