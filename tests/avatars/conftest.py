"""Each made-up avatar is built once."""

from functools import cache

import bpy  # noqa: F401  (bmesh comes with it)
import made_up_avatars as made_up
import pytest
from support import Scene


@cache
def _saved(folder, maker, options):
    lost = getattr(made_up, maker)(**dict(options))
    return Scene().save(folder / f"{maker} {'-'.join(name for name, _ in options)}.blend"), lost


@pytest.fixture
def avatar(tmp_path_factory):
    """Opens one. Its scene has .lost, the places of the skin that was taken away."""

    def opened(maker, **options):
        path, lost = _saved(tmp_path_factory.getbasetemp(), maker, tuple(options.items()))
        scene = Scene(path)
        scene.lost = lost
        return scene

    return opened
