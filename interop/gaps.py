"""The columns that cannot pass between rugo and a peer, and why. Every other column must."""

from fnmatch import fnmatch

BINARY = "*binary*"
NESTED = "*list* struct deep map"
NO_STANDARD_TEXT = f"{BINARY} duration_* interval"

# For each peer and format, what is left out when the peer reads, writes or does either.
GAPS = {
    # Parquet has no such interval, so it is stored as a struct.
    ("pyarrow", "parquet", "either"): "interval",
    # pyarrow cannot write these.
    ("pyarrow", "parquet", "writes"): "list_view null_fixed_list",
    # Each program spells these in its own way, or not at all.
    ("*", "csv", "either"): f"{NO_STANDARD_TEXT} {NESTED}",
    ("*", "jsonl", "either"): NO_STANDARD_TEXT,
    # pyarrow's text readers and writer lack these types.
    ("pyarrow", "csv", "either"): "string_view json uuid",
    ("pyarrow", "csv", "reads"): "float16 decimal32 decimal64 decimal256",
    ("pyarrow", "jsonl", "reads"): "float16 not_finite dictionary json uuid date* time_* large_list *fixed_list list_view map*",
    # DuckDB has no 256-bit decimal, and cuts these times to microseconds.
    ("duckdb", "*", "either"): "decimal256 zoned_ns",
    ("duckdb", "parquet", "either"): "time_ns interval",
    # It takes no float16 from Arrow, writes a duration as an INTERVAL, and merges the zeros in a dictionary.
    ("duckdb", "parquet", "writes"): "float16 duration_* zeros",
    ("duckdb", "csv", "either"): "float16",
    ("duckdb", "jsonl", "either"): "float16",
    # It reads JSON numbers as doubles, and a map only from an object.
    ("duckdb", "jsonl", "reads"): "decimal_18 decimal_38 map_of_lists",
    # Polars lacks these types.
    ("polars", "*", "either"): "decimal256 interval",
    ("polars", "*", "writes"): "list_view",
    ("polars", "arrow", "reads"): "list_view",
    ("polars", "csv", "either"): "uuid",
    ("polars", "csv", "reads"): "null",
    # It writes NaN as null, and JSON text as a string.
    ("polars", "jsonl", "either"): "float16 not_finite json uuid",
    # It cannot read these from JSON, even its own.
    ("polars", "jsonl", "reads"): "*int8 *int16 decimal* time_* list_view map*",
}


def passable(names: list[str], peer: str, format: str, action: str) -> list[str]:
    """The columns to check when the peer `reads` or `writes` the format."""
    patterns = [
        pattern
        for (who, what, when), listed in GAPS.items()
        if fnmatch(peer, who) and fnmatch(format, what) and when in (action, "either")
        for pattern in listed.split()
    ]
    return [name for name in names if not any(fnmatch(name, pattern) for pattern in patterns)]
