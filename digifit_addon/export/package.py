"""Export Wardrobe: a model, maps, a manifest and a viewer. docs/package.md is the format."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from bpy.types import Object

from ..bake import layout, projection
from ..blender import images, space
from ..blender.projector import Projector
from ..blender.stage import Stage, open_stage
from ..core import encoding, files, png, raster
from ..core.geometry import Array, transform
from ..core.progress import Progress, Steps
from ..hair import hair, hairline
from ..read.reading import Reader
from ..store.character import Character
from ..store.records import stored
from . import models, plain_masks, vertex_data
from .copies import Copier, loose_hair, to_world

KIND, VERSION, MANIFEST = "digifit-wardrobe", 1, "wardrobe.json"
RUNTIME = Path(__file__).parent / "runtime"
ID_KEY = "digifit_layer"


def export(character: Character, folder: Path, kind: str) -> Steps[Path]:
    """Nothing appears in the folder until the whole package is ready, and the manifest comes last."""
    with space.object_mode():
        character.require_baked(character.garments)
        for obj in (*character.garments, *loose_hair(character)):
            models.require_mesh(obj, kind)
        with files.filling(folder, last=MANIFEST) as draft, open_stage(live=True) as stage:
            stage.view_layer.update()
            yield from _Package(character, stage, draft, kind).write()
    return folder / MANIFEST


class _Package:
    def __init__(self, character: Character, stage: Stage, folder: Path, kind: str) -> None:
        self.character, self.stage, self.folder, self.kind = character, stage, folder, kind
        self.copier = Copier(stage, character)
        self.copies: dict[Object, Object] = {}

    def _file(self, name: str, contents: bytes) -> str:
        files.write(self.folder / name, contents)
        return name

    def write(self) -> Steps[None]:
        character, outfit = self.character, self.character.outfit
        yield Progress(0.0, "Exporting", character.body.name)
        body = self._layer(0, character.parts)
        sheets = [s for part in character.parts for s in plain_masks.sheets(part, character.settings.resolution)]
        garments, listed = [], [*character.garments, *loose_hair(character)]
        for number, obj in enumerate(listed, start=1):
            yield Progress(0.8 * number / len(listed), "Exporting", obj.name)
            garments.append({**self._layer(number, [obj]), **self._garment(number, obj, sheets)})

        model = f"wardrobe.{self.kind.lower()}"
        yield Progress(0.85, "Exporting", model)
        names = [*self.copies.items(), *self.copier.materials.items()]
        models.write(self.stage, list(self.copies.values()), names, self.folder / model, self.kind)
        manifest = {
            "format": KIND,
            "version": VERSION,
            "model": model,
            "settings": {
                "method": character.settings.method,
                "gap": outfit["gap"],
                "margin": outfit["margin"],
                "slope": round(character.settings.slope, 6),
                "resolution": character.settings.resolution,
            },
            "constants": encoding.RUNTIME_CONSTANTS,
            "body": {**body, "hairline": self._hairline},
            "garments": garments,
            "outfits": {
                saved.name: [listed.index(obj) + 1 for obj in character.saved_garments(saved)]
                for saved in character.settings.saved
            },
        }
        self._file(MANIFEST, json.dumps(manifest, indent=1).encode())
        for name in ("DigiFit.hlsl", *(("digifit.js", "viewer.html") if self.kind == "GLB" else ())):
            self._file(name, (RUNTIME / name).read_bytes())

    @cached_property
    def _reader(self) -> Reader:
        return Reader(self.stage, self.character.body)

    @cached_property
    def _projector(self) -> Projector:
        return Projector(layout.stored_skin([self._reader.read(part, as_body=True) for part in self.character.parts]))

    def _layer(self, number: int, objects: list[Object]) -> dict[str, object]:
        """Copy the objects of one layer, with their per-vertex data."""
        probes, start = b"", 0
        kept = vertex_data.of(objects[0]) if objects[0] in self.character.members else None
        for obj in objects:
            copy = self.copies[obj] = self.copier.copy(obj, shrunk=False)[0]
            copy[ID_KEY] = number
            vertex_data.paint(obj, copy)
            later = self.copier.realise(copy)
            if kept is None:
                to_world(copy)
                continue
            data, first, linear = kept, stored(obj).first_point, space.rest_matrix(obj)[:3, :3]
            if later:  # it has new vertices, which need a projection of their own
                data, first = projection.of_garment(self.stage, self._projector, self._reader.read(copy)).on_points, 0
                start = max(start, len(kept["twin"]))
                for name in ("twin", "corner0", "corner1", "corner2"):
                    data[name] = data[name] + start
                start += len(data["twin"])
                probes += vertex_data.probes(data)
                linear = space.rest_matrix(copy)[:3, :3]
            elif obj == objects[0]:
                probes += vertex_data.probes(kept)
            to_world(copy)
            vertex_data.write(obj.name, copy.data, data, first, linear, self.kind)
        name = objects[0].name
        path = self._file(f"probes/{files.stem(number, name)}.bin", probes) if probes else None
        return {"id": number, "name": name, "objects": [obj.name for obj in objects], "probes": path}

    def _garment(self, number: int, obj: Object, sheets: list[plain_masks.Sheet]) -> dict[str, object]:
        character, stem = self.character, files.stem(number, obj.name)
        member = obj in character.members
        covers = member and stored(obj).covers
        entry: dict[str, Any] = {
            "worn": not member or character.wears(obj),
            "covers": covers,
            "rigid": not member or stored(obj).rigid,
            "gap": round(stored(obj).gap_mm / 1e3, 6) if member else 0.0,
            "sag": round(stored(obj).sag, 6) if member else 0.0,
            "mask": None,
            "normalMap": None,
            "plainMasks": [],
            "hair": None if covers else {"hairline": self._hairline and self._hairline["mean"]},
        }
        if covers:
            mask, normal = (images.pixels(image)[..., :3] for image in (stored(obj).mask, stored(obj).normal_map))
            entry["mask"] = self._file(f"maps/{stem}-mask.png", png.encode(raster.to_bytes(mask)))
            entry["normalMap"] = self._file(f"maps/{stem}-normal.png", png.encode(raster.to_bytes(normal)))
            entry["plainMasks"] = [self._plain_mask(stem, *item, mask) for item in enumerate(sheets)]
        return entry

    def _plain_mask(self, stem: str, number: int, sheet: plain_masks.Sheet, mask: Array) -> dict[str, object]:
        outfit = self.character.outfit
        drawn = png.encode(sheet.draw(mask, outfit["classic"], outfit["margin"]))
        path = self._file(f"plain/{stem}-{files.stem(number, sheet.material)}.png", drawn)
        return {"file": path, "object": sheet.obj, "material": sheet.material, "tile": sheet.tile}

    @cached_property
    def _hairline(self) -> dict[str, object] | None:
        for part in self.character.parts:
            fitted = hair.fitted_on(part)
            indices = hairline.marked(part).tolist() or (list(fitted[0][hair.RECORD]["hairline"]) if fitted else [])
            if indices:
                points = self.copier.rest_points(part, [])[0][indices]
                mean = vertex_data.Y_UP @ transform(space.rest_matrix(part), points).mean(0)
                return {"object": part.name, "indices": indices, "mean": np.round(mean, 6).tolist()}
        return None
