"""The names and shapes in a checkpoint file. Its numbers are skipped, so memory does not grow with its size."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from typing import IO

SUFFIXES = (".ckpt", ".safetensors")
MAX_HEADER_BYTES = 16 << 20
MAX_FIELDS = 1_000_000
Shapes = dict[str, tuple[int, ...]]


def read_shapes(stream: IO[bytes], path: str) -> Shapes:
    """Empty if the file is damaged or encrypted."""
    try:
        return _safetensors(stream) if path.endswith(".safetensors") else _protobuf(stream)
    except (ValueError, IndexError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
        return {}


def _safetensors(stream: IO[bytes]) -> Shapes:
    header = json.loads(stream.read(min(int.from_bytes(stream.read(8), "little"), MAX_HEADER_BYTES)))
    return {name: tuple(map(int, entry["shape"])) for name, entry in header.items() if name != "__metadata__"}


def _protobuf(stream: IO[bytes]) -> Shapes:
    """MindSpore's checkpoint.proto: repeated {1: name, 2: {1: repeated size, 2: dtype, 3: content}}."""
    shapes: Shapes = {}
    end = stream.seek(0, os.SEEK_END)
    stream.seek(0)
    for _, length in _fields(stream, end):
        name = ""
        for number, size in _fields(stream, stream.tell() + length):
            if number == 1:
                name = stream.read(min(size, 4096)).decode()
            elif number == 2:
                shapes[name] = tuple(value for field, value in _fields(stream, stream.tell() + size) if field == 1)
    return shapes


def _fields(stream: IO[bytes], end: int) -> Iterator[tuple[int, int]]:
    """Each field's number, with its integer or else the length of the bytes that follow."""
    for _ in range(MAX_FIELDS):
        if stream.tell() >= end:
            return
        number, wire_type = divmod(_varint(stream), 8)
        value = _varint(stream)
        following = stream.tell() + value * (wire_type == 2)
        if wire_type not in (0, 2) or not number or following > end:
            break
        yield number, value
        stream.seek(following)
    raise ValueError


def _varint(stream: IO[bytes]) -> int:
    value = 0
    for shift in range(0, 70, 7):
        byte = stream.read(1)[0]
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value
    raise ValueError
