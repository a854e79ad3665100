"""Running the add-on's importer and exporter, and what a file's licence data says."""

import json
import struct
from pathlib import Path
from typing import cast
from urllib.parse import parse_qsl, urlsplit

import bpy
import numpy as np
from bpy.types import Action, Object

from ...errors import DigiFitError
from .. import arrays
from . import addon

Json = dict[str, object]
_HEADER = struct.Struct("<4sIII4s")  # of a binary glTF file, and of its first chunk
_PICTURES = ("texture", "thumbnailImage")  # numbers that mean something else in another file


def _split(data: bytes) -> tuple[Json, bytes]:
    end = _HEADER.size + _HEADER.unpack_from(data)[3]
    return json.loads(data[_HEADER.size : end]), data[end:]


def _meta(document: Json) -> Json | None:
    extensions = cast(dict[str, dict[str, Json]], document.get("extensions", {}))
    vrm = extensions.get("VRMC_vrm") or extensions.get("VRM")
    return None if vrm is None else vrm.setdefault("meta", {})


def read_meta(path: Path) -> Json:
    """Its author and licence. The add-on would report a damaged file as a fault of its own, or import half of it."""
    data = path.read_bytes()
    if len(data) < _HEADER.size or not data.startswith(b"glTF"):
        raise DigiFitError('"{}" is not a VRM file: it does not begin as one.', path)
    if len(data) < (size := _HEADER.unpack_from(data)[2]):
        raise DigiFitError('"{}" was cut short: it has {} of its {} bytes.', path, f"{len(data):,}", f"{size:,}")
    try:
        meta = _meta(_split(data)[0])
        if meta is not None:
            return dict(meta)
    except (ValueError, AttributeError, TypeError):
        raise DigiFitError('"{}" is damaged: its table of contents cannot be read.', path) from None
    raise DigiFitError('"{}" holds no VRM data. If it is a plain glTF file, give it the ending .glb.', path)


def licence_warnings(name: str, meta: Json) -> list[DigiFitError]:
    """VRM 1.0 has fields for these, which forbid by default. VRM 0.x names a licence, or links to one."""
    found, licence = [], str(meta.get("licenseName", ""))
    links = [str(meta[key]) for key in ("otherLicenseUrl", "otherPermissionUrl") if meta.get(key)]
    terms = {key: value for link in links for key, value in parse_qsl(link.partition("?")[2])}
    is_new = "authors" in meta
    change = meta.get("modification", "prohibited") if is_new else terms.get("modification")
    if change in ("prohibited", "disallow") or licence.endswith("_ND"):
        found.append(DigiFitError('The licence of "{}" forbids changing it.', name))
    elif change == "allowModification":
        found.append(DigiFitError('The licence of "{}" forbids passing on a changed copy.', name))
    barred = not meta.get("allowRedistribution") if is_new else licence == "Redistribution_Prohibited"
    if barred or terms.get("redistribution") == "disallow":
        found.append(DigiFitError('The licence of "{}" forbids passing it on.', name))
    if is_new or licence in ("", "Other") or meta.get("otherPermissionUrl"):
        unread = [link for link in links if not urlsplit(link.replace("[", "")).query]
        found += [DigiFitError('"{}" has licence terms of its own. Read them first: {}', name, link) for link in unread]
    return found


def load(path: Path) -> None:
    """Into the scene. The caller reports the licence, which the add-on's usual importer asks about in a dialog."""
    meta = read_meta(path)
    addon.require()
    before = {*bpy.data.armatures, *bpy.data.texts}
    try:
        with addon.listening():
            addon.operators().wm.vrm_license_warning(filepath=str(path), import_anyway=True)
    finally:
        bpy.data.batch_remove([text for text in bpy.data.texts if text not in before])  # its dump of the file
    for rig in (obj for obj in bpy.data.objects if obj.type == "ARMATURE" and obj.data not in before):
        rig.data[addon.FILE_META] = json.dumps(meta)
        found = addon.settings(rig.data)
        # It keeps the file's T-pose as an action, which would be exported as a clip. Mostly that is the rest pose.
        if np.allclose([arrays.matrix(bone.matrix_basis) for bone in rig.pose.bones], np.eye(4), atol=1e-4):
            if action := cast(Action, found.vrm0.humanoid.pose_library):
                bpy.data.actions.remove(action)
            found.vrm0.humanoid.pose = found.vrm1.humanoid.pose = "restPositionPose"


def meta_of(rig: Object) -> Json:
    """That of the file that it was imported from, if any."""
    return cast(Json, json.loads(rig.data.get(addon.FILE_META, "{}")))


def validate(rig: Object) -> None:
    """This also has the add-on find the humanoid bones and the expressions of an armature that has none yet."""
    with addon.listening() as messages:
        passed = "FINISHED" in addon.operators().vrm.model_validate(armature_object_name=rig.name)
    if not passed:
        causes = (message.partition("  - ")[2] for message in messages)
        raise DigiFitError('The VRM add-on refuses "{}": {}', rig.name, next(filter(None, causes), ""))


def save(rig: Object, path: Path) -> None:
    """The context's scene, with any licence data that the add-on has no field for."""
    bpy.context.view_layer.objects.active = rig
    with addon.listening(), bpy.context.temp_override(active_object=rig, object=rig):
        addon.operators().export_scene.vrm(filepath=str(path), armature_object_name=rig.name, export_invisibles=True)
    if not path.is_file():
        validate(rig)
    document, rest = _split(path.read_bytes())
    meta, original = _meta(document), meta_of(rig)
    lost = {key: value for key, value in original.items() if key not in (*meta, *_PICTURES)}
    if original and ("authors" in meta) == ("authors" in original):
        for blank in [key for key, value in meta.items() if value == "" and key not in original]:
            del meta[blank]
        meta |= lost
        text = json.dumps(document, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        path.write_bytes(
            _HEADER.pack(b"glTF", 2, _HEADER.size + len(text) + len(rest), len(text), b"JSON") + text + rest
        )
