"""Serves one function of a Python file as a side. The arguments are the file and the function."""

import sys

# Or else a file such as json.py in the package would stand in for the standard library's.
if sys.path[0] == "":
    del sys.path[0]

import dataclasses
import enum
import importlib.util
import json
import os
import time
import traceback
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TextIO

PROTOCOL = 1
# Answers are held back no longer than this many seconds, so that a slow batch is not a hang.
PATIENCE = 0.01
# Python raises these for mistakes in a program, and programs seldom do to reject an input.
MISTAKES = (
    AssertionError,
    AttributeError,
    ImportError,
    IndexError,
    KeyError,
    MemoryError,
    NameError,
    RecursionError,
    SystemError,
    TypeError,
    ZeroDivisionError,
)


def plain(value: Any) -> Any:
    """What stands for a value that JSON has no form for."""
    if isinstance(value, enum.Enum):
        return value.name
    if dataclasses.is_dataclass(value):
        return {it.name: getattr(value, it.name) for it in dataclasses.fields(value)}
    if isinstance(value, (set, frozenset)):
        return sorted(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable):
        return list(value)
    raise TypeError(f"a {type(value).__name__} cannot be sent as a value")


ENCODER = json.JSONEncoder(default=plain, check_circular=False)
SCALARS = {True: "true", False: "false", None: "null"}


def encode(value: Any) -> str:
    """The encoder takes a microsecond to start, which the commonest values are spared."""
    if type(value) is int:
        return str(value)
    if value is None or type(value) is bool:
        return SCALARS[value]
    return ENCODER.encode(value)


def readable(text: str) -> str:
    """A message can quote half of a surrogate pair, which no Rust string holds."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def panic(error: Exception) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    # Generated code has no file, and may be named after the input.
    places = [(it.filename, it.lineno or 0) for it in frames if not it.filename.startswith("<")]
    name, line = places[-1] if places else ("", 0)
    text = str(error)
    if isinstance(error, RecursionError):
        # The limit is met anywhere in the cycle, and is worded after what met it.
        cycle = places[len(places) // 2 : -len(places) // 4]
        name, line = min(cycle, default=(name, line))
        text = "maximum recursion depth exceeded"
    file = name.replace(os.getcwd() + os.sep, "")
    file = file.split("site-packages" + os.sep)[-1]
    place = file and f"{file}:{line}"
    message = readable(f"{type(error).__name__}: {text}")
    return encode({"panic": {"message": message, "place": place}})


def answer(function: Callable[[Any], Any], given: Any) -> str:
    try:
        value = function(given)
        # A generator does its work, and so rejects, only when it is read.
        if hasattr(value, "__next__"):
            value = list(value)
    except NotImplementedError:
        return '"abstain"'
    except MISTAKES as error:
        return panic(error)
    except Exception as error:  # noqa: BLE001
        return f'{{"error":{encode(readable(str(error)))}}}'
    try:
        return f'{{"ok":{encode(value)}}}'
    except Exception as error:  # noqa: BLE001
        return panic(error)


def load(file: str, name: str) -> Any:
    sys.path.append(os.path.dirname(file))
    sys.path.append(os.getcwd())
    spec = importlib.util.spec_from_file_location("side", file)
    if not spec or not spec.loader or not os.path.isfile(file):
        sys.exit(f"there is no Python file {file}")
    module = sys.modules["side"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    if not hasattr(module, name):
        sys.exit(f"{file} has no function `{name}`")
    return getattr(module, name)


def take_pipes() -> "tuple[TextIO, TextIO]":
    """The function then reads nothing, and what it prints goes to standard error."""
    requests = os.fdopen(os.dup(0), encoding="utf-8")
    answers = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return requests, answers


def serve(file: str, name: str) -> None:
    requests, answers = take_pipes()
    hello = json.loads(requests.readline())
    mark = hello["mark"]

    def send(lines: "list[str]") -> None:
        if lines:
            answers.write(mark + f"\n{mark}".join(lines) + "\n")
            answers.flush()
            lines.clear()

    try:
        function = load(file, name)
    except ModuleNotFoundError as error:
        send([encode({"missing": f"Python has no module `{error.name}`"})])
        return
    send([encode({"protocol": PROTOCOL})])
    loads, clock = json.JSONDecoder().decode, time.monotonic
    for request in requests:
        batch = loads(request)
        lines, due = [], clock() + PATIENCE
        for given in map(bytes.fromhex, batch) if hello["input"] == "bytes" else batch:
            lines.append(answer(function, given))
            if clock() > due:
                send(lines)
                due = clock() + PATIENCE
        send(lines)


serve(*sys.argv[1:3])
