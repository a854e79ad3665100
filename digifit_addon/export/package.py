"""Export Wardrobe: a model, its data, a manifest and a runtime. docs/package.md is the format."""

import json
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from bpy.types import Image, Object

from ..blender import arrays, images, space
from ..blender.bvh import Bvh
from ..blender.stage import Stage, open_stage
from ..engine import encoding, raising
from ..engine.bake.projecting import Projecting
from ..engine.bake.projector import Projector
from ..engine.projection import Projection
from ..geometry import raster
from ..geometry.mesh import Array, join, transform
from ..preview import modifiers, sliding
from ..progress import Progress, Steps
from ..store import bakes, files
from ..store.character import Character
from ..store.records import stored
from ..wardrobe.bake import layout
from ..wardrobe.hair import hair, hairline
from ..wardrobe.read.reading import Reader
from . import companions, engines, models, packed, plain_masks, points, replacing, vertex_data
from .copies import Copier, as_baked, require_fresh, to_world
from .replacing import MANIFEST
from .vertex_data import LayerMesh

KIND, VERSION = "digifit-wardrobe", 3
# How much smaller each map is, and its channels' steps. Only masks hold anything finer than a centimetre.
_COARSENESS = {
    "mask": (1, (2, 4, 1)),  # moves the clip line, which is out of sight, by up to 1 mm
    "normal": (2, (4, 4, 4)),  # 0.16 mm in Classic's centimetre
    "drape": (2, (1, 1, 4)),  # 1 mm in the distance to a hem
}
_SLIDE_STEP = 2**-11

Entry = dict[str, object]


class Options(NamedTuple):
    kind: str  # GLB or FBX
    engine: str
    viewer: bool


def export(character: Character, folder: Path, options: Options) -> Steps[Path]:
    """Nothing appears in the folder until the whole package is ready, and the manifest comes last."""
    with space.object_mode():
        require_fresh(character, character.garments)
        earlier: list[str] = []
        with files.filling(folder, MANIFEST, earlier) as draft, open_stage(live=True) as stage:
            stage.view_layer.update()
            yield from _Package(character, stage, draft, options).write()
            earlier += replacing.settle(folder, draft)
    return folder / MANIFEST


class _Package:
    """The model is plain, and runtimes find its vertices again by their positions."""

    def __init__(self, character: Character, stage: Stage, folder: Path, options: Options) -> None:
        self.character, self.stage, self.folder, self.options = character, stage, folder, options
        self.model = f"wardrobe.{options.kind.lower()}"
        self.copier = Copier(stage, character)
        self.masks = plain_masks.Masks(character, stage)
        self.copies: dict[Object, Object] = {}
        self.node_names: dict[Object, str] = {}  # by copy
        self.hanging = companions.of_wardrobe(character).hanging
        found = [*character.garments, *self.hanging]
        self.listed = [obj for obj in found if obj in character.members or hair.is_fitted(obj)]
        self.fixed = [obj for obj in found if obj not in self.listed]  # eyes and the like, which no runtime fits
        self.sizes: dict[str, int] = {}

    def _file(self, name: str, contents: bytes) -> str:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        self.sizes[name] = (self.folder / name).write_bytes(contents)
        return name

    @cached_property
    def _names(self) -> points.NodeNames:
        rigs = set(filter(None, map(modifiers.rig_of, self.character.members)))
        bones = [bone.name for rig in rigs for bone in rig.data.bones]
        unmanaged = [obj for obj in self.fixed if not self.hanging[obj]]
        return points.NodeNames([*bones, *(obj.name for obj in (*unmanaged, *rigs))])

    def _data_file(self, name: str, ending: str, contents: bytes) -> str:
        return self._file(f"data/{name}{engines.DATA_ENDINGS.get(self.options.engine, ending)}", contents)

    def _projection(self, number: int, objects: list[Object], pieces: list[LayerMesh]) -> Entry:
        nodes = [self._names.give(obj.name) for obj in objects]
        self.node_names |= {self.copies[obj]: node for obj, node in zip(objects, nodes, strict=True)}
        table = points.table(pieces, self.character.settings.resolution)
        rises = bakes.rises_of(objects[0]) if pieces[0].data else None
        if rises and len(rises.base) == len(pieces[0].mesh.vertices):  # not so after Subdivision
            table["rises"] = np.column_stack([rises.base, *rises.by_key.values()]), points.DEPTH_STEP
        if number and not (objects[0] in self.character.members and stored(objects[0]).covers):
            table["slides"] = self._slides(self.copies[objects[0]]), _SLIDE_STEP
        contents, columns = packed.columns(table)
        path = self._data_file(f"{files.stem(number, objects[0].name)}-points", ".bin", contents)
        keys = list(rises.by_key) if "rises" in table else []
        return {"meshes": points.meshes(pieces, nodes), "points": path, "columns": columns, "risingKeys": keys}

    def _slides(self, hair: Object) -> Array:
        def surface(copy: Object) -> tuple[Array, Array]:
            points, triangles = sliding.at_rest(self.stage, copy, set())
            return points @ vertex_data.Y_UP.T, triangles

        skin = join([surface(self.copies[part]) for part in self.character.parts])
        return np.hstack(raising.measure(self.stage, surface(hair), skin, np.array([0.0, 1, 0])))

    def _maps(self, stem: str, garment: Object) -> Entry:
        def write(name: str, image: Image) -> str:
            pixels = packed.coarse(_colours(image), data.mask.size[0], *_COARSENESS[name])
            return self._data_file(f"{stem}-{name}", ".png", packed.planes(pixels))

        data = stored(garment)
        return {
            "mask": write("mask", data.mask),
            "normalMap": write("normal", data.normal_map),
            "drape": data.drape_map and write("drape", data.drape_map),
            "firmness": round(data.firmness, 6),
        }

    def _finish(self, manifest: Entry) -> None:
        for name, contents in engines.runtime(self.options.engine, self.options.kind).items():
            self._file(name, contents)
        has_viewer = self.options.viewer and (self.options.kind, self.options.engine) == ("GLB", "WEB")
        if has_viewer:
            self._file("viewer.html", engines.viewer())
        self.sizes.pop(engines.GODOT_PROJECT, None)  # it becomes the user's
        manifest |= {"engine": self.options.engine, "files": self.sizes}
        if has_viewer:
            read = [self.model, *(name for name in self.sizes if name.startswith("data/"))]
            for name, contents in engines.viewer_copies({n: (self.folder / n).read_bytes() for n in read}).items():
                self._file(name, contents)
            for name, contents in engines.viewer_copies({MANIFEST: json.dumps(manifest).encode()}).items():
                self._file(name, contents)

    def write(self) -> Steps[None]:
        character, outfit = self.character, self.character.outfit
        yield Progress(0.0, "Exporting", character.body.name)
        body = self._layer(0, character.parts)
        garments, listed = [], self.listed
        for number, obj in enumerate(listed, start=1):
            yield Progress(0.8 * number / len(listed), "Exporting", obj.name)
            garments.append({**self._layer(number, [obj]), **self._garment(number, obj)})

        yield Progress(0.85, "Exporting", self.model)
        self._add_fixed(garments)
        for copy, name in product(self.copies.values(), (vertex_data.OUTSIDE, vertex_data.PAINT)):
            arrays.discard(copy.data, name)
        models.write(
            self.stage,
            list(self.copies.values()),
            [*self.copies.items(), *self.copier.materials.items()],
            self.folder / self.model,
            self.options.kind,
            metres=self.copier.metres,
            node_names=self.node_names,
        )
        manifest: Entry = {
            "format": KIND,
            "version": VERSION,
            "model": self.model,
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
                saved.name: [listed.index(obj) + 1 for obj in character.saved_garments(saved) if obj in listed]
                for saved in character.settings.saved
            },
        }
        self._finish(manifest)
        (self.folder / MANIFEST).write_bytes(json.dumps(replacing.signed(manifest, self.folder)).encode())

    @cached_property
    def _reader(self) -> Reader:
        return Reader(self.stage, self.character.body)

    @cached_property
    def _projector(self) -> Projector:
        return Projector(layout.stored_skin([self._reader.layer(part) for part in self.character.parts]), Bvh)

    def _add_fixed(self, entries: list[Entry]) -> None:
        """Copy all that is no layer, and tell each garment's entry the nodes that come and go with it."""
        carriers = {}
        for obj in (*self.character.parts, *self.listed, *self.fixed):
            carriers[obj] = obj if obj in self.listed else self.hanging.get(obj)
            if obj in self.fixed:
                self._piece(obj, None)
            if extra := self.copier.instances(obj):
                to_world(extra, self.copier.metres)
                self.copies[extra], carriers[extra] = extra, carriers[obj]
        for garment, entry in zip(self.listed, entries, strict=True):
            own = [obj for obj, on in carriers.items() if on == garment and obj not in self.listed]
            nodes = {self.copies[obj]: self._names.give(obj.name) for obj in own if self.copies[obj].data.polygons}
            self.node_names |= nodes
            entry["attached"] = list(nodes.values())

    def _layer(self, number: int, objects: list[Object]) -> Entry:
        kept = bakes.projection_of(objects[0]) if objects[0] in self.character.members else None
        found = self._projection(number, objects, [self._piece(obj, kept) for obj in objects])
        return {"id": number, "name": objects[0].name, "objects": [obj.name for obj in objects], **found}

    def _piece(self, obj: Object, data: Projection | None) -> LayerMesh:
        """Copy one of a layer's objects. data is the layer's stored projection."""
        copy = self.copies[obj] = self.copier.mesh(obj, shrunk=False)[0]
        if obj not in self.fixed:
            vertex_data.paint(as_baked(self.stage, obj), copy)
        first, source = stored(obj).first_point if data else 0, obj if hair.is_fitted(obj) else copy
        if (self.copier.realise(copy) or obj.type != "MESH") and data:  # new vertices need their own projection
            rest = self._reader.read(copy)
            with self.stage.target(self._projector.skin.points, self._projector.skin.triangles) as body:
                data = Projecting(self._projector, self.stage, body).of_garment(rest, is_skin=stored(obj).is_body)
            first, source = 0, copy
        linear = space.rest_matrix(source)[:3, :3] * self.copier.metres
        to_world(copy, self.copier.metres)
        return LayerMesh(obj.name, copy.data, data, first, linear)

    def _garment(self, number: int, obj: Object) -> Entry:
        character, stem = self.character, files.stem(number, obj.name)
        member = obj in character.members
        covers = member and stored(obj).covers
        entry: Entry = {
            "worn": not member or obj in self.copier.worn,
            "covers": covers,
            "rigid": not member or stored(obj).rigid,
            "gap": round(stored(obj).gap_mm / 1e3, 6) if member else 0.0,
            "mask": None,
            "normalMap": None,
            "plainMasks": [],
            "hair": None if covers else {"hairline": self._hairline and self._hairline["mean"]},
        }
        if covers:
            entry |= self._maps(stem, obj)
            entry["plainMasks"] = [self._plain_mask(stem, *item) for item in enumerate(self.masks.under(obj))]
        return entry

    def _plain_mask(self, stem: str, number: int, mask: plain_masks.PlainMask) -> Entry:
        name = files.stem(number, f"{mask.obj.name} {mask.material}")
        path = self._file(f"plain/{stem}-{name}.png", packed.black_and_white(mask.pixels))
        return {"file": path, "object": mask.obj.name, "material": mask.material, "tile": mask.tile}

    @cached_property
    def _hairline(self) -> Entry | None:
        for part in self.character.parts:
            fitted = hair.fitted_on(part)
            indices = hairline.marked(part).tolist() or (list(fitted[0][hair.RECORD]["hairline"]) if fitted else [])
            if indices:
                marked = self.copier.rest_points(part, [])[0][indices]
                mean = vertex_data.Y_UP @ transform(space.rest_matrix(part), marked).mean(0) * self.copier.metres
                return {"object": part.name, "indices": indices, "mean": np.round(mean, 6).tolist()}
        return None


def _colours(image: Image) -> Array:
    return raster.to_bytes(images.pixels(image)[..., :3])
