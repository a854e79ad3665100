"""Takes the paths of the user's machine out of an FBX file. Blender's exporter has no option for it."""

import struct
from dataclasses import dataclass
from pathlib import PureWindowsPath

import bpy

from ..store import files

_HEADER, _END = 27, bytes(13)  # of version 7.4, which Blender writes
_RECORD = struct.Struct("<IIIB")  # where it ends, how many values it has, their bytes, and its name's
_FOOTER_ID, _FOOTER_TAIL = 20, 140  # between them is padding to a multiple of 16


@dataclass
class _Node:
    name: bytes
    count: int
    values: bytes
    children: list["_Node"]
    closed: bool  # whether an empty record follows its children

    def strings(self) -> list[bytes]:
        """Of a node that holds nothing else."""
        found, rest = list[bytes](), self.values
        while rest[:1] == b"S":
            end = 5 + int.from_bytes(rest[1:5], "little")
            found, rest = [*found, rest[5:end]], rest[end:]
        return found

    def set_last(self, text: str) -> None:
        self.values = b"".join(_value(b"S", each) for each in (*self.strings()[:-1], text.encode()))

    def find(self, *names: bytes) -> list["_Node"]:
        """At any depth, by their own names or as the properties that they are."""
        named = [n for n in self.children if (n.strings()[0] if n.name == b"P" else n.name) in names]
        return named + [node for child in self.children for node in child.find(*names)]


def _value(kind: bytes, contents: bytes) -> bytes:
    return kind + struct.pack("<I", len(contents)) + contents


def _read(data: bytes, at: int, stop: int) -> tuple[list[_Node], int]:
    nodes = []
    while at < stop and (record := _RECORD.unpack_from(data, at))[0]:
        end, count, size, letters = record
        start = at + _RECORD.size + letters
        children, at = _read(data, start + size, end)[0], end
        nodes.append(
            _Node(data[start - letters : start], count, data[start : start + size], children, start + size < end)
        )
    return nodes, at


def _write(out: bytearray, node: _Node) -> None:
    start = len(out)
    out += bytes(_RECORD.size) + node.name + node.values
    for child in node.children:
        _write(out, child)
    out += _END * node.closed
    _RECORD.pack_into(out, start, len(out), node.count, len(node.values), len(node.name))


def without_paths(data: bytes) -> bytes:
    """Textures are embedded, so each needs only a file name of its own."""
    nodes, end = _read(data, _HEADER, len(data))
    root, names = _Node(b"", 0, b"", nodes, True), dict[str, str]()
    for node in root.find(b"Original|ApplicationNativeFile"):
        node.set_last("")
    for node in [node for objects in root.find(b"Objects") for node in objects.find(b"Video", b"Texture")]:
        # An image's name follows its Video's number, and is in its Textures' Media.
        label = node.values[14:] if node.name == b"Video" else node.find(b"Media")[0].strings()[0]
        image = bpy.data.images.get(name := label.partition(b"\0")[0].decode())
        if name not in names:
            path = PureWindowsPath(files.as_text(image.filepath).lstrip("/") if image else "")
            ending = path.suffix or (".jpg" if image and image.file_format == "JPEG" else ".png")
            taken = not path.suffix or path.name in names.values()
            names[name] = files.stem(len(names), path.stem or name) + ending if taken else path.name
        for holder in node.find(b"Path", b"FileName", b"Filename", b"RelativeFilename"):
            holder.set_last(names[name])
        if node.name == b"Video" and image and image.packed_file:  # of those with one name, Blender embeds the first
            content = _Node(b"Content", 1, _value(b"R", image.packed_file.data), [], False)
            node.children = [*(child for child in node.children if child.name != content.name), content]
    out = bytearray(data[:_HEADER])
    for node in nodes:
        _write(out, node)
    out += data[end : end + len(_END) + _FOOTER_ID]
    return bytes(out + bytes(16 - len(out) % 16) + data[-_FOOTER_TAIL:])
