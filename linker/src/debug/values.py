"""Shows Pit values in gdb and lldb. `pit link -g` puts a copy in or beside an image.

It reads memory and never calls into the program, so it works on a core file too.
The layouts are those of runtime/abi.
"""

from __future__ import annotations

import itertools
import json
import math
import struct
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

TYPE_NAME = "pit_value"
# How much of a large or cyclic value is shown.
DEPTH_LIMIT = 4
ITEM_LIMIT = 50
VALUE_LIMIT = 500
TEXT_LIMIT = 200

WORD = 8
ADDRESS_MASK = (1 << 48) - 1
INTEGER_LIMIT = 1 << 50
DOUBLE_BIAS = 1 << 51
NULL = 0x7FF8 << 48
CONSTANTS = {NULL: "null", NULL + 2: "false", NULL + 3: "true"}
EMPTY_TEXT = 0x7FF9
TEXT, ARRAY, RECORD, FUNCTION, BLOB, REGEX, ACTOR, CELL = range(0x8000, 0x8008)
TEXT_VIEW = 4
WIDE = 1 << 54
OPEN = 1
SHAPE = struct.Struct("<QQIBBBB")
ENTRY = struct.Struct("<QIHH")
# The format of each kind of element, and how to make a value of it.
ELEMENTS: tuple[tuple[str, Callable[[Any], int]], ...] = (
    ("<Q", int),
    ("<Q", lambda bits: boxed(bits)),
    ("<i", lambda whole: int(whole % (1 << 64))),
    ("<B", int),
    ("<B", lambda low: int(NULL + low)),
)


def double(bits: int) -> float:
    return float(struct.unpack("<d", struct.pack("<Q", bits))[0])


def boxed(bits: int) -> int:
    """The value of a raw double."""
    return bits + DOUBLE_BIAS if math.isfinite(double(bits)) else NULL


def listed(items: Iterable[str], brackets: str) -> str:
    shown = list(itertools.islice(items, ITEM_LIMIT + 1))
    shown[ITEM_LIMIT:] = ["..."] * (len(shown) - ITEM_LIMIT)
    return brackets[0] + ", ".join(shown) + brackets[1]


class Reader:
    """Writes out one value of a stopped program."""

    def __init__(self, read: Callable[[int, int], bytes], name_at: Callable[[int], str | None]) -> None:
        self.read = read
        self.name_at = name_at
        self.remaining = VALUE_LIMIT

    def word(self, address: int, index: int = 0) -> int:
        return int.from_bytes(self.read(address + index * WORD, WORD), "little")

    def show(self, value: int, depth: int = 0) -> str:
        self.remaining -= 1
        tag, address = value >> 48, value & ADDRESS_MASK
        whole = (value + INTEGER_LIMIT) % (1 << 64) - INTEGER_LIMIT
        if whole < INTEGER_LIMIT:
            return str(whole)
        if value in CONSTANTS:
            return CONSTANTS[value]
        if EMPTY_TEXT <= tag <= TEXT:
            return json.dumps(self.text(value), ensure_ascii=False)
        if tag in (ARRAY, RECORD) and (depth >= DEPTH_LIMIT or self.remaining < 0):
            return "[...]" if tag == ARRAY else "{...}"
        if tag == ARRAY:
            elements = self.elements(address)
            return listed((self.show(item, depth + 1) for item in elements), "[]")
        if tag == RECORD:
            fields = sorted((self.text(key), item) for key, item in self.fields(address))
            return listed((self.field(*field, depth + 1) for field in fields), "{}")
        if tag == FUNCTION:
            name = self.name_at(self.shape(address)[1])
            return f"<function {name}>" if name else "<function>"
        if tag == BLOB:
            return f"<blob {self.word(address, 2)}>"
        if tag in (REGEX, ACTOR):
            return "<regex>" if tag == REGEX else "<actor>"
        if tag == CELL:
            return self.show(self.word(address, 1), depth)
        number = double((value - DOUBLE_BIAS) % (1 << 64))
        is_plain = number.is_integer() and abs(number) < 1e21
        return str(int(number)) if is_plain else repr(number)

    def field(self, key: str, value: int, depth: int) -> str:
        name = key if key.isidentifier() else json.dumps(key, ensure_ascii=False)
        return f"{name}: {self.show(value, depth)}"

    def text(self, value: int) -> str:
        tag, address = value >> 48, value & ADDRESS_MASK
        if tag == EMPTY_TEXT + 1:
            return chr(address)
        if tag != TEXT:
            return value.to_bytes(WORD, "little")[: tag - EMPTY_TEXT].decode("latin-1")
        header, length, start = self.word(address), self.word(address, 1), 0
        if header >> 48 & 0xF == TEXT_VIEW:
            address, start = self.word(address, 2) & ADDRESS_MASK, self.word(address, 3)
        size, encoding = (4, "utf-32-le") if header & WIDE else (1, "latin-1")
        first = address + 2 * WORD + start * size
        shown = self.read(first, min(length, TEXT_LIMIT) * size)
        return shown.decode(encoding, "replace") + ("..." if length > TEXT_LIMIT else "")

    def elements(self, array: int) -> Iterator[int]:
        layout, value_of = ELEMENTS[self.word(array) & 0xFF]
        size, first = struct.calcsize(layout), self.word(array, 2) + WORD
        for index in range(self.word(array, 1)):
            yield value_of(struct.unpack(layout, self.read(first + index * size, size))[0])

    def shape(self, address: int) -> tuple[int, ...]:
        return SHAPE.unpack(self.read(self.word(address) & ADDRESS_MASK, SHAPE.size))

    def fields(self, record: int) -> Iterator[tuple[int, int]]:
        """Its own keys with their values; of a large table, only enough to show."""
        raw, _, _, slots, _, flags, mask = self.shape(record)
        index = (self.word(record) & ADDRESS_MASK) + SHAPE.size
        for key, _, slot, _ in ENTRY.iter_unpack(self.read(index, (mask + 1) * ENTRY.size)):
            value = NULL if key == NULL else self.word(record, 1 + slot)
            value = boxed(value) if key != NULL and raw >> slot & 1 else value
            if value != NULL:
                yield key, value
        table = self.word(record, 1 + slots) if flags & OPEN else NULL
        if table != NULL:
            table &= ADDRESS_MASK
            places = range(3, 2 + self.word(table, 1), 2)
            used = (place for place in places if self.word(table, place) != NULL)
            for place in itertools.islice(used, ITEM_LIMIT + 1):
                yield self.word(table, place), self.word(table, place + 1)


class GdbPrinter:
    def __init__(self, value: Any) -> None:
        self.value = value

    def to_string(self) -> str:
        gdb = sys.modules["gdb"]

        def read(address: int, size: int) -> bytes:
            return bytes(gdb.selected_inferior().read_memory(address, size))

        def name_at(address: int) -> str | None:
            block = gdb.block_for_pc(address)
            return str(block.function.name) if block and block.function else None

        return Reader(read, name_at).show(int(self.value) % (1 << 64))


def lldb_summary(value: Any, _: dict[str, Any]) -> str:
    lldb = sys.modules["lldb"]

    def read(address: int, size: int) -> bytes:
        return bytes(value.GetProcess().ReadMemory(address, size, lldb.SBError()))

    def name_at(address: int) -> str | None:
        name = value.GetTarget().ResolveLoadAddress(address).GetFunction().GetName()
        return str(name) if name else None

    return Reader(read, name_at).show(value.GetValueAsSigned() % (1 << 64))


def __lldb_init_module(debugger: Any, _: dict[str, Any]) -> None:
    summary = f"{__name__}.lldb_summary"
    debugger.HandleCommand(f"type summary add --no-value -F {summary} {TYPE_NAME}")


if "gdb" in sys.modules:
    (sys.modules["gdb"].current_objfile() or sys.modules["gdb"]).pretty_printers.append(
        lambda value: GdbPrinter(value) if value.type.name == TYPE_NAME else None
    )
