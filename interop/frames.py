"""Check that pandas, with either of its engines, reads the same values from rugo's copies of its files.

usage: frames.py RUGO
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from checks import Check, expect, rugo, run

BEYOND_FLOATS = 2**53 + 1


def values(frame: pd.DataFrame) -> dict[str, list[Any]]:
    return {str(name): [None if pd.isna(cell) else cell for cell in frame[name].tolist()] for name in frame}


def expect_frame(path: Path, want: pd.DataFrame, engines: tuple[str, ...] = ("pyarrow", "fastparquet")) -> None:
    for engine in engines:
        got = pd.read_parquet(path, engine=engine)
        expect((engine, values(got)), (engine, values(want)))
        expect((engine, got.index.tolist()), (engine, want.index.tolist()))


def categories_hold_over_many_row_groups(folder: Path) -> None:
    random = np.random.default_rng(1)
    rows = 1_000_000
    frame = pd.DataFrame(
        {
            "word": pd.Categorical(random.choice([f"w{n}" for n in range(300)], rows)),
            "grade": pd.Categorical(random.choice(["low", "high"], rows), ["low", "unused", "high"], ordered=True),
            "number": pd.Categorical(random.integers(0, 5, rows)),
        }
    )
    frame.to_parquet(folder / "theirs.parquet")
    rugo("convert", folder / "theirs.parquet", folder / "ours.parquet")
    expect_frame(folder / "ours.parquet", frame)
    expect(pd.read_parquet(folder / "ours.parquet")["word"].dtype.name, "category")
    expect(pd.read_parquet(folder / "ours.parquet", engine="fastparquet")["grade"].dtype, frame["grade"].dtype)


def sample(first: int) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "big": pd.array([BEYOND_FLOATS, None, first], dtype="Int64"),
            "kind": pd.Categorical([f"k{first}", "shared", f"k{first}"]),
            "at": pd.to_datetime(["2024-01-31 12:00", None, "1999-12-31 00:00"]),
        }
    )


def chosen_columns_keep_their_types(folder: Path) -> None:
    frame = sample(1)
    frame.to_parquet(folder / "theirs.parquet")
    rugo("convert", folder / "theirs.parquet", folder / "ours.parquet", "-c", "at,big")
    expect_frame(folder / "ours.parquet", frame[["at", "big"]])


def a_named_index_goes_with_its_rows(folder: Path) -> None:
    frame = sample(1).set_axis(pd.Index([7, 3, 5], name="id"))
    frame.to_parquet(folder / "theirs.parquet")
    rugo("convert", folder / "theirs.parquet", folder / "ours.parquet", "-c", "big,id", "--where", "id < 7")
    # Under pandas 3, fastparquet misreads such an index in pandas' own file too.
    expect_frame(folder / "ours.parquet", frame[["big"]].iloc[1:], ("pyarrow",))


def a_range_does_not_name_other_rows(folder: Path) -> None:
    frame = sample(1).set_axis(pd.RangeIndex(10, 16, 2))
    frame.to_parquet(folder / "theirs.parquet")
    rugo("convert", folder / "theirs.parquet", folder / "ours.parquet", "--where", "big = 1")
    expect_frame(folder / "ours.parquet", frame.iloc[2:].reset_index(drop=True))


def a_folder_gains_columns(folder: Path) -> None:
    frames = []
    for day in (1, 2):
        part = folder / "lake" / f"loaded=2024-01-0{day} 10%3A00%3A00" / f"day={day}"
        part.mkdir(parents=True)
        sample(day).to_parquet(part / "part.parquet")
        frames.append(sample(day).assign(loaded=pd.Timestamp(2024, 1, day, 10), day=day))
    rugo("convert", folder / "lake", folder / "ours.parquet")
    expect_frame(folder / "ours.parquet", pd.concat(frames, ignore_index=True))


def parts_have_their_own_categories(folder: Path) -> None:
    frame = pd.DataFrame({"kind": pd.Categorical(["apple"] * 50 + ["berry"] * 100 + ["apple"] * 50)})
    frame.to_parquet(folder / "theirs.parquet")
    rugo("split", folder / "theirs.parquet", "--rows", "100", "--out-dir", folder / "parts")
    expect_frame(folder / "parts", frame)


def merged(folder: Path, *frames: pd.DataFrame) -> Path:
    for number, frame in enumerate(frames):
        frame.to_parquet(folder / f"theirs{number}.parquet")
    rugo("merge", *sorted(folder.glob("theirs*")), folder / "ours.parquet", "--union", "--verify")
    return folder / "ours.parquet"


def widened_columns_keep_their_values(folder: Path) -> None:
    columns = {"Int64": [BEYOND_FLOATS, None], "Int16": [300, 400], "Int8": [1, 2]}
    frames = [pd.DataFrame({"n": pd.array(cells, dtype=dtype)}) for dtype, cells in columns.items()]
    expect_frame(merged(folder, *frames), pd.concat(frames, ignore_index=True))


def missing_columns_are_nullable(folder: Path) -> None:
    frames = [pd.DataFrame({"n": [BEYOND_FLOATS, 2]}), pd.DataFrame({"flag": [True, False]})]
    expect_frame(merged(folder, *frames), pd.concat([frame.convert_dtypes() for frame in frames], ignore_index=True))


def categories_outgrow_their_codes(folder: Path) -> None:
    frames = [pd.DataFrame({"kind": pd.Categorical([f"{side}{n}" for n in range(100)] * 3)}) for side in "ab"]
    expect_frame(merged(folder, *frames), pd.concat(frames, ignore_index=True))


CHECKS: list[Check] = [
    parts_have_their_own_categories,
    widened_columns_keep_their_values,
    missing_columns_are_nullable,
    categories_outgrow_their_codes,
    categories_hold_over_many_row_groups,
    chosen_columns_keep_their_types,
    a_named_index_goes_with_its_rows,
    a_range_does_not_name_other_rows,
    a_folder_gains_columns,
]

if __name__ == "__main__":
    sys.exit(run(CHECKS))
