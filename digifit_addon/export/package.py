"""Export Wardrobe: a model, its data, a manifest and a runtime. docs/package.md is the format."""

import json
import tempfile
from collections.abc import Sequence
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from bpy.types import Action, Image, Object

from ..blender import arrays, images, resting, shape_keys, space
from ..blender.bvh import Bvh
from ..blender.stage import Stage, open_stage
from ..engine import encoding, raising
from ..engine.bake.projecting import Projecting
from ..engine.bake.projector import Projector
from ..engine.projection import Projection
from ..geometry import png, raster
from ..geometry.mesh import Array, join, transform
from ..preview import modifiers, sliding
from ..progress import Progress, Steps, drain
from ..store import bakes, files
from ..store.character import Character
from ..store.digest import digest
from ..store.records import stored
from ..wardrobe.bake import layout
from ..wardrobe.garments import thumbnail
from ..wardrobe.hair import hair, hairline
from ..wardrobe.read.reading import Reader
from . import companions, engines, heels, loose, models, packed, plain_masks, points, replacing, vertex_data
from .catalogue import Catalogue, number_of
from .copies import Copier, as_baked, require_fresh, standpoint, to_world
from .engines import Files
from .replacing import MANIFEST
from .vertex_data import LayerMesh

VERSION = 3
# How much smaller each map is, and its channels' steps. Only masks hold anything finer than a centimetre.
_COARSENESS = {
    "mask": (1, (2, 4, 1)),  # moves the clip line, which is out of sight, by up to 1 mm
    "normal": (2, (4, 4, 4)),  # 0.16 mm in Classic's centimetre
    "drape": (2, (1, 1, 4)),  # 1 mm in the distance to a hem
}
_SLIDE_STEP = 2**-11
_PICTURE_SIZE, _BACKDROP = 96, 0.36

Entry = dict[str, object]


class Options(NamedTuple):
    kind: str  # GLB or FBX
    engine: str
    viewer: bool = False
    separate: bool = False  # each garment in a file of its own
    outfit: Sequence[Object] | None = None  # to start in
    actions: Sequence[Action] = ()
    helpers: loose.Options = loose.DEFAULT
    at_origin: bool = False


def export(character: Character, folder: Path, options: Options) -> Steps[Path]:
    """Nothing appears in the folder until the whole package is ready, and the manifest comes last."""
    with space.object_mode():
        models.require_playable(character, options.actions)
        require_fresh(character, character.garments)
        earlier: list[str] = []
        with files.filling(folder, MANIFEST, earlier) as draft:
            contents = yield from _package(
                _Wardrobe(character, options), engines.runtime(options.engine, options.kind, folder)
            )
            for name, data in contents.items():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                (draft / name).write_bytes(data)
            manifest = json.loads(contents[MANIFEST])
            (draft / MANIFEST).write_bytes(json.dumps(replacing.signed(manifest, draft)).encode())
            earlier += replacing.settle(folder, draft)
    return folder / MANIFEST


def export_garments(
    character: Character, garments: Sequence[Object], folder: Path, options: Options
) -> Steps[list[Path]]:
    """Files that a game adds to a package of the same body."""
    with space.object_mode():
        wardrobe = _Wardrobe(character, options)
        character.require_garments([obj for obj in garments if obj not in wardrobe.listed])
        require_fresh(character, [obj for obj in garments if obj in character.members])
        made = []
        with files.filling(folder, MANIFEST) as draft:
            for number, obj in enumerate(garments):
                yield Progress(number / len(garments), "Exporting", obj.name)
                name, _, contents = _garment_file(wardrobe, obj)
                made.append(folder / name)
                for path, data in contents.items():
                    (draft / path).write_bytes(data)
    return made


class _Wardrobe:
    """What all the files of one export have in common."""

    def __init__(self, character: Character, options: Options) -> None:
        self.character, self.options = character, options
        self.hanging = companions.of_wardrobe(character).hanging
        found = [*character.garments, *self.hanging]
        self.listed = [obj for obj in found if obj in character.members or hair.is_fitted(obj)]
        self.fixed = [obj for obj in found if obj not in self.listed]  # eyes and the like, which no runtime fits
        self.catalogue = Catalogue(character, self.listed)

    def header(self, kind: str) -> Entry:
        """A garment's file goes only with a package of the same fingerprint."""
        parts = self.character.parts
        origin: Array = standpoint(self.character) * self.options.at_origin
        placed = [transform(space.rest_matrix(part), shape_keys.basis(part)) for part in parts]
        shapes = [np.rint(1e3 * (each - origin)).astype(int) for each in placed]
        fingerprint = digest([stored(parts[0]).atlas, self.options.kind, *shapes])
        return {"format": kind, "version": VERSION, "engine": self.options.engine, "fingerprint": fingerprint}

    def data_name(self, stem: str, ending: str) -> str:
        return stem + engines.DATA_ENDINGS.get(self.options.engine, ending)

    def stem(self, obj: Object) -> str:
        name = self.catalogue.names[obj]
        return files.stem(number_of(name), name)


def _sizes(contents: Files) -> dict[str, int]:
    return {name: len(data) for name, data in contents.items()}


def _garment_file(wardrobe: _Wardrobe, garment: Object) -> tuple[str, Entry, Files]:
    """Its name, the garment's entry, and the files to write: a zip, and for Unity's importer the model beside it."""
    stem, options = wardrobe.stem(garment), wardrobe.options
    with open_stage(live=True) as stage:
        model = _Model(wardrobe, stage, f"{stem}.{options.kind.lower()}", with_body=False)
        described = drain(model.write([garment]))
    beside = {model.name: model.files.pop(model.name)} if options.engine == "UNITY" else {}
    manifest = wardrobe.header("digifit-garment") | described | {"files": _sizes(model.files)}
    name = wardrobe.data_name(stem, ".digifit")
    archive = packed.archive({"garment.json": json.dumps(manifest).encode(), **model.files})
    return name, model.entries[garment], {name: archive, **beside}


def _package(wardrobe: _Wardrobe, runtime: Files) -> Steps[Files]:
    character, options, catalogue = wardrobe.character, wardrobe.options, wardrobe.catalogue
    with open_stage(live=True) as stage:
        model = _Model(wardrobe, stage, f"wardrobe.{options.kind.lower()}", with_body=True)
        described = yield from model.write([] if options.separate else wardrobe.listed)
        shown = [obj for obj in wardrobe.listed if obj in model.copier.worn or obj not in character.members]
    contents, entries = model.files, model.entries
    for number, obj in enumerate(wardrobe.listed if options.separate else ()):
        yield Progress(number / len(wardrobe.listed), "Exporting", obj.name)
        name, entry, own = _garment_file(wardrobe, obj)
        entries[obj] = entry | {"file": f"garments/{name}"}
        contents |= {f"garments/{path}": data for path, data in own.items()}
        contents[str(entry["picture"])] = _picture(obj)  # so that a shop can show what it has not loaded
    unlisted = [obj for obj in shown if obj not in character.members]  # hair that no outfit can name
    first = catalogue.first_outfit(shown) if options.outfit is None else [*options.outfit, *unlisted]
    manifest = wardrobe.header("digifit-wardrobe") | described
    manifest |= {
        "settings": {
            "method": character.settings.method,
            "gap": character.outfit["gap"],
            "margin": character.outfit["margin"],
            "slope": round(character.settings.slope, 6),
            "resolution": character.settings.resolution,
        },
        "constants": encoding.RUNTIME_CONSTANTS,
        "garments": [entries[obj] | {"worn": obj in first} for obj in wardrobe.listed],
        "start": catalogue.numbers(first),
        "outfits": {name: catalogue.numbers(outfit) for name, outfit in catalogue.outfits().items()},
    }
    has_viewer = options.viewer and (options.kind, options.engine) == ("GLB", "WEB")
    read = {name: data for name, data in contents.items() if not name.startswith("plain/")}
    contents |= runtime | ({"viewer.html": engines.viewer()} if has_viewer else {})

    def with_sizes() -> Files:
        sizes = {
            name: size for name, size in _sizes(contents).items() if name not in (model.name, engines.GODOT_PROJECT)
        }
        return {MANIFEST: json.dumps(manifest | {"files": sizes}).encode()}

    if has_viewer:
        contents |= engines.viewer_copies(read | with_sizes())
    return contents | with_sizes()


class _Model:
    """A model file and its layers' data. The model is plain: runtimes find its vertices again by their positions."""

    def __init__(self, wardrobe: _Wardrobe, stage: Stage, name: str, with_body: bool) -> None:
        self.wardrobe, self.character, self.stage = wardrobe, wardrobe.character, stage
        self.name, self.with_body = name, with_body
        stage.view_layer.update()
        self.copier = Copier(stage, self.character, wardrobe.options.at_origin)
        self.masks = plain_masks.Masks(self.character, stage)
        self.copies: dict[Object, Object] = {}
        self.node_names: dict[Object, str] = {}  # by copy
        self.files: Files = {}
        self.entries: dict[Object, Entry] = {}

    def write(self, garments: Sequence[Object]) -> Steps[Entry]:
        """Fills files and entries. Returns the manifest's keys that describe this model."""
        described: Entry = {"model": self.name}
        if self.with_body:
            yield Progress(0.0, "Exporting", self.character.body.name)
            name = self.character.body.name
            body = self._layer(files.stem(0, name), self.character.parts)
            described["body"] = {"id": 0, "name": name, **body, "hairline": self._hairline}
        for number, obj in enumerate(garments, start=1):
            yield Progress(0.8 * number / len(garments), "Exporting", obj.name)
            stem = self.wardrobe.stem(obj)
            self.entries[obj] = self.wardrobe.catalogue.entry(obj) | self._layer(stem, [obj]) | self._garment(stem, obj)
            self.entries[obj] |= heels.entry(self.character, obj, self.copier.metres)
        yield Progress(0.85 if garments else 0.0, "Exporting", self.name)
        self._add_fixed()
        for copy, attribute in product(self.copies.values(), (vertex_data.OUTSIDE, vertex_data.PAINT)):
            arrays.discard(copy.data, attribute)
        options = self.wardrobe.options
        rigger = loose.Rigger(self.stage, self.character, self.copier.metres, options.helpers, shift=self.copier.shift)
        rigged = rigger.rig(self.copies, names=self.wardrobe.catalogue.names)
        for obj, more in rigger.entries(self.copies, rigged).items():
            self.entries[obj] |= more
        described |= {"garments": list(self.entries.values()), "sliders": self._sliders()}
        with tempfile.TemporaryDirectory() as folder:
            models.write(
                self.stage,
                list(self.copies.values()),
                [*self.copies.items(), *self.copier.materials.items()],
                Path(folder, self.name),
                options.kind,
                metres=self.copier.metres,
                shift=self.copier.shift,
                node_names=self.node_names,
                actions=options.actions,
                animated=self.with_body,
                loose=rigged,
            )
            self.files[self.name] = Path(folder, self.name).read_bytes()
        return described

    def _sliders(self) -> dict[str, dict[str, float]]:
        """By node. Godot and three.js' FBXLoader drop the values in a model file."""
        found = {}
        for obj, copy in self.copies.items():
            values = resting.key_values(self.stage, copy) if shape_keys.sliders(copy) else {}
            if moved := {name: round(value, 6) for name, value in values.items() if value}:
                found[self.node_names.get(copy, obj.name)] = moved
        return found

    def _file(self, name: str, contents: bytes) -> str:
        self.files[name] = contents
        return name

    @cached_property
    def _names(self) -> points.NodeNames:
        rigs = set(filter(None, map(modifiers.rig_of, self.character.members)))
        bones = [bone.name for rig in rigs for bone in rig.data.bones]
        unmanaged = [obj for obj in self.wardrobe.fixed if not self.wardrobe.hanging[obj]]
        return points.NodeNames([*bones, *(obj.name for obj in (*unmanaged, *rigs))])

    def _data_file(self, name: str, ending: str, contents: bytes) -> str:
        return self._file(self.wardrobe.data_name(f"data/{name}", ending), contents)

    def _projection(self, stem: str, objects: list[Object], pieces: list[LayerMesh]) -> Entry:
        nodes = [self._names.give(obj.name) for obj in objects]
        self.node_names |= {self.copies[obj]: node for obj, node in zip(objects, nodes, strict=True)}
        table = points.table(pieces, self.character.settings.resolution)
        rises = bakes.rises_of(objects[0]) if pieces[0].data else None
        if rises and len(rises.base) == len(pieces[0].mesh.vertices):  # not so after Subdivision
            table["rises"] = np.column_stack([rises.base, *rises.by_key.values()]), points.DEPTH_STEP
        if objects[0] in self.wardrobe.listed and not (pieces[0].data and stored(objects[0]).covers):
            table["slides"] = self._slides(self.copies[objects[0]]), _SLIDE_STEP
        contents, columns = packed.columns(table)
        path = self._data_file(f"{stem}-points", ".bin", contents)
        keys = list(rises.by_key) if "rises" in table else []
        return {"meshes": points.meshes(pieces, nodes), "points": path, "columns": columns, "risingKeys": keys}

    def _slides(self, hair: Object) -> Array:
        def surface(copy: Object) -> tuple[Array, Array]:
            points, triangles = sliding.at_rest(self.stage, copy, set())
            return points @ vertex_data.Y_UP.T, triangles

        def body_copy(part: Object) -> Object:
            if self.with_body:
                return self.copies[part]
            self._piece(part, None)
            return self.copies.pop(part)

        skin = join([surface(body_copy(part)) for part in self.character.parts])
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

    @cached_property
    def _reader(self) -> Reader:
        return Reader(self.stage, self.character.body)

    @cached_property
    def _projector(self) -> Projector:
        return Projector(layout.stored_skin([self._reader.layer(part) for part in self.character.parts]), Bvh)

    def _add_fixed(self) -> None:
        """Copy all that is no layer, and tell each garment's entry the nodes that come and go with it."""
        wardrobe, carriers = self.wardrobe, {}
        for obj in (*self.character.parts, *wardrobe.listed, *wardrobe.fixed):
            carrier = obj if obj in wardrobe.listed else wardrobe.hanging.get(obj)
            if not (carrier in self.entries if carrier in wardrobe.listed else self.with_body):
                continue
            carriers[obj] = carrier
            if obj in wardrobe.fixed:
                self._piece(obj, None)
            if extra := self.copier.instances(obj):
                to_world(extra, self.copier.metres, self.copier.shift)
                self.copies[extra], carriers[extra] = extra, carrier
        for garment, entry in self.entries.items():
            own = [obj for obj, on in carriers.items() if on == garment and obj not in wardrobe.listed]
            nodes = {self.copies[obj]: self._names.give(obj.name) for obj in own if self.copies[obj].data.polygons}
            self.node_names |= nodes
            entry["attached"] = list(nodes.values())

    def _layer(self, stem: str, objects: list[Object]) -> Entry:
        kept = bakes.projection_of(objects[0]) if objects[0] in self.character.members else None
        found = self._projection(stem, objects, [self._piece(obj, kept) for obj in objects])
        return {"objects": [obj.name for obj in objects], **found}

    def _piece(self, obj: Object, data: Projection | None) -> LayerMesh:
        """Copy one of a layer's objects. data is the layer's stored projection."""
        copy = self.copies[obj] = self.copier.mesh(obj, shrunk=False)[0]
        if obj not in self.wardrobe.fixed:
            vertex_data.paint(as_baked(self.stage, obj), copy)
        first, source = stored(obj).first_point if data else 0, obj if hair.is_fitted(obj) else copy
        if (self.copier.realise(copy) or obj.type != "MESH") and data:  # new vertices need their own projection
            rest = self._reader.read(copy)
            with self.stage.target(self._projector.skin.points, self._projector.skin.triangles) as body:
                data = Projecting(self._projector, self.stage, body).of_garment(rest, is_skin=stored(obj).is_body)
            first, source = 0, copy
        linear = space.rest_matrix(source)[:3, :3] * self.copier.metres
        to_world(copy, self.copier.metres, self.copier.shift)
        return LayerMesh(obj.name, copy.data, data, first, linear)

    def _garment(self, stem: str, obj: Object) -> Entry:
        member = obj in self.character.members
        covers = member and stored(obj).covers
        entry: Entry = {
            "worn": False,
            "picture": self._data_file(f"{stem}-picture", ".png", _picture(obj)),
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
            entry["plainMasks"] = [self._plain_mask(stem, mask) for mask in self.masks.under(obj)]
        return entry

    def _plain_mask(self, stem: str, mask: plain_masks.PlainMask) -> Entry:
        name = files.stem(
            number_of(repr((mask.obj.name, mask.material, mask.tile))), f"{mask.obj.name} {mask.material}"
        )
        path = self._file(f"plain/{stem}-{name}.png", packed.black_and_white(mask.pixels))
        return {"file": path, "object": mask.obj.name, "material": mask.material, "tile": mask.tile}

    @cached_property
    def _hairline(self) -> Entry | None:
        for part in self.character.parts:
            fitted = hair.fitted_on(part)
            indices = hairline.marked(part).tolist() or (list(fitted[0][hair.RECORD]["hairline"]) if fitted else [])
            if indices:
                marked = self.copier.rest_points(part, [])[0][indices]
                mean = transform(space.rest_matrix(part), marked).mean(0) * self.copier.metres + self.copier.shift
                return {"object": part.name, "indices": indices, "mean": np.round(vertex_data.Y_UP @ mean, 6).tolist()}
        return None


def _picture(garment: Object) -> bytes:
    drawn = thumbnail.draw(garment, _PICTURE_SIZE)
    return png.encode(raster.to_bytes(drawn[..., :3] + _BACKDROP * (1 - drawn[..., 3:])))


def _colours(image: Image) -> Array:
    return raster.to_bytes(images.pixels(image)[..., :3])
