"""A column of every type, with its edge values, and a way to compare columns exactly."""

import random
import uuid
from datetime import date
from decimal import Decimal
from typing import Any

import pyarrow as pa

INF, NAN = float("inf"), float("nan")
TEXTS = ["plain", "", "a,b", 'say "x"', "two\nlines", " padded ", "größe 東京 🙂", "007", "NA", "back\\slash", "long " * 40]
BYTES = [b"", b"\x00", b"\xff\xfe", b"text", b"\xff" * 100]
POINT = pa.struct([("x", pa.float64()), ("name", pa.string())])
POINTS = [{"x": 1.5, "name": "a"}, {"x": None, "name": None}]


def integers() -> dict[str, tuple[pa.DataType, list[Any]]]:
    found = {}
    for bits in (8, 16, 32, 64):
        found[f"int{bits}"] = (pa.type_for_alias(f"int{bits}"), [0, -1, -(2 ** (bits - 1)), 2 ** (bits - 1) - 1])
        found[f"uint{bits}"] = (pa.type_for_alias(f"uint{bits}"), [0, 1, 2 ** (bits - 1), 2**bits - 1])
    return found


def decimals(precision: int, scale: int) -> list[Decimal]:
    return [Decimal(f"{digits}e-{scale}") for digits in (0, 1, -1, 10**precision - 1, 1 - 10**precision)]


def moments() -> dict[str, tuple[pa.DataType, list[Any]]]:
    found = {}
    for unit, per_second in {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}.items():
        instants = [0, -1, 1_700_000_000 * per_second + 1, -2_000_000_000 * per_second]
        found[f"timestamp_{unit}"] = (pa.timestamp(unit), instants)
        found[f"zoned_{unit}"] = (pa.timestamp(unit, "UTC" if unit == "ms" else "Europe/Oslo"), instants)
        found[f"time_{unit}"] = ((pa.time32 if per_second <= 1000 else pa.time64)(unit), [0, 1, 86_400 * per_second - 1])
        found[f"duration_{unit}"] = (pa.duration(unit), [0, -1, 90_000 * per_second + 1])
    return found


def nested() -> dict[str, tuple[pa.DataType, list[Any]]]:
    route = pa.struct([("start", POINT), ("stops", pa.list_(POINT))])
    return {
        "list": (pa.list_(pa.int64()), [[], [1, None, 3], [None]]),
        "large_list": (pa.large_list(pa.large_string()), [[], ["a", None, ""]]),
        "fixed_list": (pa.list_(pa.float32(), 2), [[1.5, -2.0], [None, 0.0]]),
        "null_fixed_list": (pa.list_(pa.int32(), 2), [[1, 2]]),
        "list_view": (pa.list_view(pa.int32()), [[], [1, None]]),
        "list_of_lists": (pa.list_(pa.list_(pa.bool_())), [[], [[]], [None, [True, None], [False]]]),
        "struct": (POINT, POINTS),
        "deep": (route, [{"start": None, "stops": [None, *POINTS]}, {"start": POINTS[0], "stops": []}]),
        "map": (pa.map_(pa.string(), pa.int64()), [[], [("a", 1), ("b", None)]]),
        "map_of_lists": (pa.map_(pa.int32(), pa.list_(pa.string())), [[(1, ["a"]), (2, []), (3, None)]]),
    }


def every_type() -> dict[str, tuple[pa.DataType, list[Any]]]:
    days = [date(1970, 1, 1), date(1969, 12, 31), date(1, 1, 1), date(9999, 12, 31)]
    return {
        "null": (pa.null(), []),
        "bool": (pa.bool_(), [True, False]),
        **integers(),
        "float16": (pa.float16(), [0.0, -0.0, 1.5, 65504.0, -INF, NAN]),
        "float32": (pa.float32(), [0.0, -0.1, 3.4e38, 1e-45]),
        "float64": (pa.float64(), [0.0, -0.1, 1.7976931348623157e308, 5e-324]),
        "zeros": (pa.float64(), [0.0, -0.0]),
        "not_finite": (pa.float64(), [NAN, INF, -INF, 1.0]),
        "decimal32": (pa.decimal32(7, 2), decimals(7, 2)),
        "decimal64": (pa.decimal64(15, 3), decimals(15, 3)),
        **{f"decimal_{p}": (pa.decimal128(p, s), decimals(p, s)) for p, s in ((9, 2), (18, 4), (25, 0), (38, 10))},
        "decimal256": (pa.decimal256(60, 2), decimals(60, 2)),
        **{name: (pa.type_for_alias(name), TEXTS) for name in ("string", "large_string", "string_view")},
        **{name: (pa.type_for_alias(name), BYTES) for name in ("binary", "large_binary", "binary_view")},
        "fixed_binary": (pa.binary(3), [b"abc", b"\x00\xff\x00"]),
        "dictionary": (pa.dictionary(pa.int32(), pa.string()), TEXTS),
        "json": (pa.json_(), ['{"a":[1,null]}', "12.5", "[]"]),
        "uuid": (pa.uuid(), [uuid.UUID(int=n).bytes for n in (0, 2**127 + 5)]),
        "date32": (pa.date32(), days),
        "date64": (pa.date64(), days),
        **moments(),
        "interval": (pa.month_day_nano_interval(), [(1, 2, 3_000_000), (0, 0, 0)]),
        **nested(),
    }


def sample(rows: int) -> pa.Table:
    """Each column starts with all of its values and, but for one, a null. It goes on at random."""
    rng = random.Random(rows)
    columns = {"row": pa.array(range(rows))}
    for name, (kind, values) in every_type().items():
        choices = values if name == "fixed_list" else [None, *values]
        columns[name] = pa.array((choices + rng.choices(choices, k=rows))[:rows], kind)
    return pa.table(columns)


def cells(column: pa.ChunkedArray) -> list[str]:
    """Spell values so that NaN equals itself, the two zeros differ and no nanosecond is lost."""
    kind = column.type
    if pa.types.is_temporal(kind) and not pa.types.is_interval(kind):
        column = column.cast(pa.int32() if kind.bit_width == 32 else pa.int64())
    return [repr(value) for value in column.to_pylist()]


def difference(got: pa.ChunkedArray, want: pa.ChunkedArray) -> str | None:
    """Describe the first value that differs. Types may differ where a checked cast joins them."""
    if pa.types.is_map(want.type) and not pa.types.is_map(got.type):
        want = want.cast(pa.list_(pa.struct([("key", want.type.key_type), ("value", want.type.item_type)])))
    if want.type == pa.uuid() and got.type != want.type:
        spell = str if pa.types.is_string(got.type) else lambda value: value.bytes
        want = pa.chunked_array([[value and spell(value) for value in want.to_pylist()]], got.type)
    if got.type != want.type and pa.types.is_temporal(want.type):
        try:
            got = got.cast(want.type)
        except pa.ArrowException as error:
            return f"got {got.type}, want {want.type}: {error}"
    if len(got) != len(want):
        return f"got {len(got)} rows, want {len(want)}"
    if len(want) > 100_000 and got.equals(want):
        return None
    for row, (found, wanted) in enumerate(zip(cells(got), cells(want), strict=True)):
        if found != wanted:
            return f"row {row}: got {found[:80]} of {got.type}, want {wanted[:80]} of {want.type}"
    return None
