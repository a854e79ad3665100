"""The hairline file. docs/formats.md describes it."""

import json
from dataclasses import dataclass
from pathlib import Path

from .. import limits
from ..errors import DigiFitError

KIND, VERSION = "digifit-hairline", 1


@dataclass
class Hairline:
    indices: list[int]
    mean: list[float]  # in the object's own space
    vertices: int
    faces: int
    topology: str  # a digest of which vertices each face has

    def to_json(self) -> dict[str, object]:
        mesh = {"vertices": self.vertices, "faces": self.faces, "topology": self.topology}
        return {"format": KIND, "version": VERSION, "indices": self.indices, "mean": self.mean, "mesh": mesh}


def read(path: Path) -> Hairline:
    try:
        if path.stat().st_size > limits.MAX_HAIRLINE_BYTES:
            raise DigiFitError(
                '"{}" is over {} MB, the limit for a hairline.', path, limits.MAX_HAIRLINE_BYTES // 10**6
            )
        data = json.loads(path.read_bytes())
    except OSError as error:
        raise DigiFitError('"{}" cannot be read: {}.', path, error.strerror) from None
    except (ValueError, RecursionError) as error:
        raise DigiFitError('"{}" is damaged: it is not valid JSON ({}).', path, error) from None
    if not isinstance(data, dict) or data.get("format") != KIND:
        raise DigiFitError('"{}" is not a DigiFit hairline file.', path)

    def field(holder: object, name: str, kind: type, items: tuple[type, ...] = ()) -> None:
        value = holder.get(name) if isinstance(holder, dict) else None
        if type(value) is not kind or (isinstance(value, list) and not all(type(v) in items for v in value)):
            raise DigiFitError('"{}" is damaged: "{}" is missing or of the wrong type.', path, name)

    field(data, "version", int)
    if data["version"] > VERSION:
        raise DigiFitError(
            '"{}" was saved by a newer DigiFit (version {}; this one reads up to {}). Update the add-on.',
            path,
            data["version"],
            VERSION,
        )
    field(data, "indices", list, (int,))
    field(data, "mean", list, (int, float))
    mesh = data.get("mesh")
    for name, kind in (("vertices", int), ("faces", int), ("topology", str)):
        field(mesh, name, kind)
    found = Hairline(data["indices"], data["mean"], *(data["mesh"][k] for k in ("vertices", "faces", "topology")))
    if not found.indices or not all(0 <= index < found.vertices for index in found.indices):
        raise DigiFitError('"{}" is damaged: its indices are empty or outside its mesh.', path)
    return found
