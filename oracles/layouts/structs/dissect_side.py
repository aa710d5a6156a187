"""dissect.cstruct's two readers as sides of the oracle `cstruct`."""

import enum
import math
import re
import struct
from typing import Any

from dissect.cstruct import Structure, cstruct

# How many bytes a definition may read.
SIZE = 256


def number(value: float, size: int) -> float | str:
    """A single is given by its fewest digits, as .NET prints it."""
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "-" * (value < 0) + "Infinity"
    nearby = (float(f"{value:.{digits}g}") for digits in range(1, 10) if size == 4)
    single = struct.Struct("f")
    same = (it for it in nearby if abs(it) < 3.4028236e38 and single.pack(it) == single.pack(value))
    return next(same, float(value))


def plain(value: Any) -> Any:
    if isinstance(value, enum.Enum):
        return plain(value.value)
    if isinstance(value, int):
        return int(value) if abs(value) < 2**53 else str(int(value))
    if isinstance(value, float):
        return number(value, getattr(type(value), "size", 8))
    if isinstance(value, bytes):
        return value.decode("latin-1")
    if isinstance(value, str):
        return str(value)
    if isinstance(value, list):
        return [plain(it) for it in value]
    # A struct in a union is behind a proxy.
    fields = type(getattr(value, "__target__", value)).fields
    return {name: plain(getattr(value, name)) for name in fields}


def read(text: str, compiled: bool) -> dict[str, Any]:
    data = re.match(r"//((?: [0-9a-f]{2})*)\n", text)
    names = re.findall(r"^struct (\w+)", text, re.MULTILINE | re.ASCII)
    # Every reader would try to hold so long an array.
    if not names or not text.isascii() or re.search(r"\[ *\d{7}", text):
        raise NotImplementedError
    try:
        root = cstruct().load(text, compiled=compiled).resolve(names[-1])
    # Both readers have one parser, which refuses much by whatever goes wrong first.
    except (AttributeError, IndexError, KeyError, TypeError, ZeroDivisionError) as error:
        raise ValueError(f"{type(error).__name__}: {error}") from error
    if not issubclass(root, Structure):
        raise NotImplementedError
    try:
        value = root(bytes.fromhex(data[1] if data else "").ljust(SIZE, b"\0"))
    except ZeroDivisionError as error:
        raise ValueError(error) from error
    try:
        written = value.dumps().hex()
    except (ValueError, struct.error):
        written = None
    return {"value": plain(value), "written": written}


def compiled(text: str) -> dict[str, Any]:
    return read(text, True)


def interpreted(text: str) -> dict[str, Any]:
    return read(text, False)
