"""What the runtimes' tests share: a dressed mannequin, and its packages."""

from functools import cache

import bmesh
from support import OUTFIT, Scene, duplicate, editing, keep_only

from digifit_addon import api
from digifit_addon.blender import arrays
from digifit_addon.preview import materials
from tools import engines

HAT, HAIR, LOOSE_HAIR = "<i>帽</i>", "Bob on Body", "Loose"
SOFT = (*OUTFIT, HAIR, HAT)
WORN = ["Bob" if name == HAIR else name for name in SOFT]  # as a package names them
FIRM = ("t shirt-col", "Trousers", "Vest", "Sweater", HAIR)


@cache
def mannequin(coarse_file):
    """Its file. It has paint, hair, firm, lopsided and striped garments, and names that importers mangle."""
    scene = Scene(coarse_file)
    for obj in scene.all("Body", *OUTFIT):  # Blender picks a quad's diagonal anew in each pose, and these are large
        with editing(obj) as mesh:
            bmesh.ops.triangulate(mesh, faces=mesh.faces)
    api.configure(scene.body, resolution=256)
    api.add_garments(scene.body, scene.all(*OUTFIT, "T-Shirt", "Skirt", "Hat"))
    api.add_garment(scene.body, scene.hair("OFFSET"), covers=False)
    api.configure_garment(scene.body, scene["Vest"], gap=0.002)
    rest = arrays.positions(scene.body.data)
    arrays.add_group(scene.body, "DigiFit Hide", (rest[:, 0] > 0.57) * 1.0)
    arrays.add_group(scene["Sweater"], "DigiFit Keep", (arrays.positions(scene["Sweater"].data)[:, 2] > 1.45) * 0.5)
    scene["Sweater"].data.materials.append(materials.new_plain("Stripe", (1, 0, 0, 1)))
    for face in scene["Sweater"].data.polygons:
        face.material_index = face.center.z > 1.3
    keep_only(scene["Boots"], lambda centre: centre.x > 0 or centre.z < 0.12)
    scene["Hat"].name, scene["Skirt"].name = HAT, "T_Shirt"
    scene["T-Shirt"].name = "t shirt-col"
    shirt = scene[FIRM[0]]
    arrays.add_group(shirt, "DigiFit Outside", (arrays.positions(shirt.data)[:, 2] > 1.46) * 1.0)
    api.configure_garment(scene.body, shirt, firmness=1.0)
    api.bake(scene.body)
    api.wear(scene.body, scene.all(*SOFT))
    api.save_outfit(scene.body, "Autumn <b>")
    api.wear(scene.body, scene.all("Trousers"))
    api.save_outfit(scene.body, "Bare")
    return scene.save(coarse_file.with_name("mannequin.blend"))


@cache
def exported(path, engine, kind="GLB"):
    """The folder of a file's package, which tests share and so must not change."""
    folder = path.with_name(f"{path.stem}-{engine}-{kind}")
    # Pictures are compared with Blender's without the push.
    return api.export_wardrobe(Scene(path).body, folder, kind, engine, helper_bones=0).parent


def add_loose_hair(scene):
    """Fitted hair that is not in the wardrobe."""
    hair = api.fit_hair(duplicate(scene["Bob"], "Second Bob"), scene["Standard"], scene.body, "OFFSET")
    hair.name, hair.hide_render = LOOSE_HAIR, False


def in_page(folders, module, call, **job):
    """Call a function of a module in web/, in Chromium, with these folders served."""
    return engines.ask(
        engines.browser("page.mjs"), {"folders": folders, "module": f"/web/{module}", "call": call, **job}
    )
