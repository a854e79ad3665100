"""What the benchmarks run on: the shared assets, or the demo mannequin where those are absent."""

from pathlib import Path

import bmesh
import bpy
from bpy.types import Object, ShapeKey

from digifit_addon import api
from digifit_addon.blender import arrays, shape_keys
from digifit_addon.demo import scene as demo
from digifit_addon.demo import wardrobe

ASSETS = Path(__file__).resolve().parents[2] / "shared" / "assets"
REAL = ASSETS.is_dir()
FIVE = (
    ["Briefs", "LoosePants", "Boots", "Sweater", "Coat"]
    if REAL
    else ["T-Shirt", "Trousers", "Boots", "Sweater", "Vest"]
)
OTHER = ["Jeans", "TShirt", "Trainers"] if REAL else ["Skirt", "Hat"]


def character() -> tuple[Object, dict[str, Object]]:
    """A body and its garments by name, all hidden."""
    if REAL:
        bpy.ops.wm.open_mainfile(filepath=str(ASSETS / "wardrobe.blend"))
        body = bpy.data.objects["Body"]
        garments = {obj.name: obj for obj in bpy.data.objects if obj.type == "MESH" and obj != body}
    else:
        bpy.ops.wm.read_homefile(use_empty=True)
        mannequin = demo.build()
        body, garments = mannequin.body, mannequin.garments
    for garment in garments.values():
        garment.hide_viewport = True
    return body, garments


def hair_on_a_shape_key() -> ShapeKey:
    """The shape key of a head that wears about 5,000 triangles of fitted hair."""
    if REAL:
        bpy.ops.wm.open_mainfile(filepath=str(ASSETS / "heads.blend"))
        hair, standard, head = (bpy.data.objects[name] for name in ("Ponytail", "Standard", "Wide"))
        marks = [vertex.index for vertex in standard.data.vertices if vertex.groups]
    else:
        bpy.ops.wm.read_homefile(use_empty=True)
        mannequin = demo.build()
        hair, standard, head = mannequin.hair, mannequin.standard, mannequin.body
        marks = wardrobe.hairline(arrays.positions(head.data)).tolist()
    api.mark_hairline(standard, marks)
    key = shape_keys.add(head, "Standard", arrays.positions(standard.data) - arrays.positions(head.data))
    api.fit_hair(hair, standard, head)
    return key


def tenfold(obj: Object) -> None:
    """Nine times the faces, then some split further until there are ten times the triangles."""
    wanted, mesh = 10 * len(obj.data.loop_triangles), bmesh.new()
    mesh.from_mesh(obj.data)
    bmesh.ops.subdivide_edges(mesh, edges=list(mesh.edges), cuts=2, use_grid_fill=True)
    lacking = max(wanted - len(mesh.calc_loop_triangles()), 0)
    bmesh.ops.poke(mesh, faces=mesh.faces[: lacking // 2])
    mesh.to_mesh(obj.data)
    mesh.free()


def copies(garments: list[Object], count: int) -> list[Object]:
    made = []
    for number in range(count):
        copy = garments[number % len(garments)].copy()
        copy.data = copy.data.copy()
        bpy.context.scene.collection.objects.link(copy)
        made.append(copy)
    return made
