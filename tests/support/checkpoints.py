"""Reads and writes the state of a checkpoint of format 2, from the format's description alone."""

import struct
import zlib

import numpy as np

FORMAT = b"kudzu checkpoint 2".ljust(64, b"\0")
SEAL = struct.Struct("<QII")  # the journal's length and checksum, and the state's checksum
SHAPE = struct.Struct("<cBQ")


def read_state(folder):
    """Each field by name: bytes for a text, or else an array."""
    content = (folder / "state").read_bytes()
    assert content.startswith(FORMAT)
    fields, at = {}, len(FORMAT)
    while letters := int.from_bytes(content[at : at + 2], "little"):
        name = content[at + 2 : at + 2 + letters].decode()
        kind, size, length = SHAPE.unpack_from(content, at + 2 + letters)
        at += 2 + letters + SHAPE.size
        values = content[at : at + size * length]
        assert name not in fields
        fields[name] = values if kind == b"t" else np.frombuffer(values, f"<{kind.decode()}{size}")
        at += size * length
    assert at + 2 + SEAL.size == len(content)
    return fields


def write_state(folder, fields):
    """Replaces the state, and keeps the journal that it had."""
    journal = SEAL.unpack((folder / "state").read_bytes()[-SEAL.size :])[:2]
    content = FORMAT
    for name, values in fields.items():
        text = isinstance(values, bytes)
        kind, size = (b"t", 1) if text else (values.dtype.kind.encode(), values.itemsize)
        content += len(name).to_bytes(2, "little") + name.encode()
        content += SHAPE.pack(kind, size, len(values)) + (values if text else values.tobytes())
    content += b"\0\0"
    (folder / "state").write_bytes(content + SEAL.pack(*journal, zlib.crc32(content)))
