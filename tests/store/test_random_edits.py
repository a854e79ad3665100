"""A long session of edits in a random order, by the artist and by DigiFit, which must harm nothing of the artist's."""

import os
import random

import bpy
import numpy as np
import pytest
from support import Scene, describe, faces, select

from digifit_addon import api, services
from digifit_addon.blender import arrays, compat, shape_keys
from digifit_addon.demo import scene as demo
from digifit_addon.preview import materials

PIECES = ("Boots", "T-Shirt", "Vest", "Hat")


def keyframes(block):
    curves = [curve for curve in compat.curves_of(block) if not curve.driver] if block else []
    return sorted((c.data_path, c.array_index, [point.co[:] for point in c.keyframe_points]) for c in curves)


def links(material):
    """As they would be without the clip group."""

    def source(link):
        return source(link.from_node.inputs[0].links[0]) if materials.is_clip(link.from_node) else link.from_node.name

    return sorted((source(k), k.to_node.name) for k in material.node_tree.links if not materials.is_clip(k.to_node))


def artists(obj, strictly=False):
    """What the artist made of an object. Strictly, DigiFit's additions are not overlooked."""
    found = describe(obj)
    del found["hidden"], found["extras"]
    if not strictly:
        ours = {"digifit_uv1", "digifit_normal"} | {name for name, _, _, uv in found["uv"] if not any(uv)}
        found["uv"] = [layer for layer in found["uv"] if layer[0] not in ours]
        found["attributes"] = [name for name in found["attributes"] if name not in ours]
        found["modifiers"] = [modifier for modifier in found["modifiers"] if not modifier[0].startswith("DigiFit")]
    return found | {"keyframes": (keyframes(obj), keyframes(obj.data.shape_keys)), "shader": links(obj.active_material)}


class Session:
    def __init__(self, seed, folder):
        self.random, self.folder, self.scene = random.Random(seed), folder, Scene()
        bpy.ops.wm.read_homefile(use_empty=True)
        made = demo.build(detail=0.35)
        bpy.data.batch_remove([made.standard, made.hair, *(g for n, g in made.garments.items() if n not in PIECES)])
        for name in PIECES[::2]:
            arrays.discard(self.scene[name].data, "UVMap")
        self.history = []
        self.remember()

    def meshes(self):
        return [obj for obj in bpy.data.objects if obj.type == "MESH" and not services.is_helper(obj)]

    def pieces(self):
        return [obj for obj in self.meshes() if obj != self.scene.body]

    def data(self, strictly=False):
        return {obj.name: artists(obj, strictly) for obj in self.meshes()}

    def values(self):
        return shape_keys.values(self.scene.body), [bone.rotation_euler.x for bone in self.scene["Rig"].pose.bones]

    def remember(self):
        bpy.ops.ed.undo_push()
        self.history.append(self.data())

    def some(self, objects):
        return self.random.sample(objects, self.random.randint(0, len(objects)))

    def wardrobe(self):
        return api.garments(self.scene.body)

    # What DigiFit is asked to do.

    def add(self):
        api.configure(self.scene.body, resolution=128)
        api.add_garments(self.scene.body, self.some(self.pieces()))

    def bake(self):
        api.bake(self.scene.body)
        assert set(api.status(self.scene.body).states.values()) == {"BAKED"}

    def wear(self):
        api.wear(self.scene.body, self.some(self.wardrobe()))

    def reorder(self):
        api.reorder(self.scene.body, self.some(self.wardrobe()))

    def key_outfit(self):
        api.keyframe_outfit(self.scene.body)

    def remove_one(self):
        api.remove_garment(self.scene.body, self.random.choice(self.wardrobe()))

    def remove(self):
        api.remove(self.scene.body)
        assert self.data(strictly=True) == self.history[-1]
        assert not [*bpy.data.images, *bpy.data.node_groups, *filter(services.is_layer, bpy.data.objects)]
        assert not [block for block in (*bpy.data.objects, *bpy.data.meshes) if block.name.startswith(".")]

    # What the artist does. Each returns the objects that it changes.

    def unwrap(self):
        mesh = (obj := self.random.choice(self.meshes())).data
        layer = mesh.uv_layers.active or mesh.uv_layers.new()
        arrays.write(
            mesh, layer.name, arrays.positions(mesh)[arrays.corner_vertices(mesh), :2] * self.random.random(), "CORNER"
        )
        return [obj]

    def model(self):
        obj = self.random.choice(self.pieces())
        shape_keys.displace(obj, np.array([0, 0, self.random.uniform(-0.001, 0.001)]))
        return [obj]

    def key_shape(self):
        key = self.random.choice(shape_keys.sliders(self.scene.body))
        key.value = self.random.random() / 3
        key.keyframe_insert("value", frame=self.random.randint(1, 20))
        return [self.scene.body]

    def key_visibility(self):
        free = [obj for obj in self.pieces() if not services.is_layer(obj)][:1]
        for obj in free:
            for obj.hide_render in (True, False):
                obj.keyframe_insert("hide_render", frame=self.random.randint(1, 20))
        return free

    def pose(self):
        self.random.choice(self.scene["Rig"].pose.bones).rotation_euler.x = self.random.random() / 3
        shape_keys.sliders(self.scene.body)[0].value = self.random.choice((0, 0.25))
        return []

    def scrub(self):
        bpy.context.scene.frame_set(self.random.randint(1, 20))
        return []

    def shade(self):
        material = self.random.choice(self.meshes()).active_material
        tree = material.node_tree
        tree.links.new(tree.nodes.new("ShaderNodeEmission").outputs[0], tree.nodes["Material Output"].inputs[0])
        return [obj for obj in self.meshes() if obj.active_material == material]

    def rename(self):
        obj, name = self.random.choice(self.pieces()), f'衣 "{self.random.random()}"'
        obj.name = obj.data.name = name
        return [obj]

    def duplicate(self):
        source = self.random.choice(visible) if (visible := [o for o in self.pieces() if o.visible_get()]) else None
        if source is None or len(self.pieces()) > 5:
            return []
        select(source)
        bpy.ops.object.duplicate(linked=self.random.random() < 0.3)
        assert artists(bpy.context.object) == self.history[-1][source.name]
        return [bpy.context.object]

    def delete(self):
        if len(self.pieces()) > 2:
            bpy.data.objects.remove(self.random.choice(self.pieces()))
        return []

    # What takes the file back.

    def undo(self):
        if len(self.history) > 1:
            bpy.ops.ed.undo()
            self.history.pop()

    def reload(self):
        Scene(self.scene.save(self.folder / "session.blend"))
        bpy.ops.ed.undo_push()
        del self.history[:-1]

    def step(self):
        verbs = [self.add] * 2
        if self.wardrobe():
            verbs += [self.bake, self.bake, self.wear, self.wear, self.reorder, self.key_outfit, self.remove_one]
            verbs += [self.remove] * (self.random.random() < 0.3)
        edits = [self.unwrap, self.model, self.key_shape, self.key_visibility, self.pose, self.scrub, self.shade]
        edits += [self.rename, self.duplicate, self.delete]
        action = self.random.choice([*verbs, *edits, self.undo, self.undo, self.reload])
        print(action.__name__)
        values, changed = self.values(), action()
        bpy.context.view_layer.update()
        now, before = self.data(), self.history[-1]
        if action in edits:
            spared = [obj.name for obj in self.meshes() if obj.data not in [each.data for each in changed]]
            now, before = ({name: found[name] for name in spared} for found in (now, before))
        assert now == before
        assert action not in verbs or self.values() == values
        if action in verbs or action in edits:
            self.remember()
        self.shows_the_outfit()

    def shows_the_outfit(self):
        body, worn = self.scene.body, api.worn(self.scene.body)
        assert (faces(body) < len(body.data.polygons)) == any(garment.digifit.mask for garment in worn)
        assert [garment for garment in self.wardrobe() if garment.visible_get()] == worn
        assert len({body.digifit.outfit[f"layer_{garment.digifit.slot}"] for garment in worn}) == len(worn)
        assert len(bpy.data.scenes) == 1


@pytest.mark.parametrize(("seed", "edits"), [(0, 30), pytest.param(1, 120, marks=pytest.mark.slow)])
def test_random_edits_leave_the_artists_data_as_they_left_it(tmp_path, seed, edits):
    """DIGIFIT_SEED tries other sessions."""
    session = Session(f"{seed}{os.environ.get('DIGIFIT_SEED', '')}", tmp_path)
    for _ in range(edits):
        session.step()
    session.remove()
