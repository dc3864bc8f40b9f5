"""fastavro's side of the tests: `write CODEC` makes a file, and `read` shows one."""

import datetime as dt
import io
import sys
import uuid
from decimal import Decimal
from typing import Any

import fastavro


def logical(stored: str, name: str, **more: int) -> dict[str, Any]:
    return {"type": stored, "logicalType": name, **more}


def write(codec: str) -> None:
    point = {"type": "record", "name": "Point", "fields": [{"name": "x", "type": "float"}]}
    columns: dict[str, tuple[Any, Any, Any]] = {
        "id": ("long", -(2**63), 2**63 - 1),
        "name": (["string", "null"], "größe", None),
        "either": (["null", "int", "string"], 7, "seven"),
        "suit": ({"type": "enum", "name": "Suit", "symbols": ["A", "B"]}, "B", "A"),
        "price": (logical("bytes", "decimal", precision=9, scale=2), Decimal("-1.28"), Decimal(0)),
        "day": (logical("int", "date"), dt.date(1, 1, 1), dt.date(2024, 2, 29)),
        "at": (logical("long", "timestamp-micros"), dt.datetime(2024, 1, 2, tzinfo=dt.UTC), -1),
        "key": (logical("string", "uuid"), uuid.UUID(int=1), uuid.UUID(int=255)),
        "path": ({"type": "array", "items": point}, [{"x": 0.5}], []),
        "named": ({"type": "map", "values": ["null", "Point"]}, {"a": None}, {"b": {"x": 2}}),
    }
    fields = [{"name": name, "type": column[0]} for name, column in columns.items()]
    rows = [{name: column[row] for name, column in columns.items()} for row in (1, 2)]
    file = io.BytesIO()
    fastavro.writer(file, {"type": "record", "name": "a.Row", "fields": fields}, rows, codec, 1)
    sys.stdout.buffer.write(file.getvalue())


def read() -> None:
    for row in fastavro.reader(sys.stdin.buffer):
        assert isinstance(row, dict)
        print(*(f"{name}={value}" for name, value in row.items()), sep="|")


if __name__ == "__main__":
    write(sys.argv[2]) if sys.argv[1] == "write" else read()
