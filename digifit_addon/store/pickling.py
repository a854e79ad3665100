"""Results as bytes, for another process that has the same file open.

They are pickles, but only of arrays, plain values and this package's records, so reading one runs no code of its own.
"""

import dataclasses
import importlib
import io
import pickle

import bpy

_PACKAGE = __package__.rpartition(".")[0]  # an extension's has another name than a worker's
_WORKERS_PACKAGE = "digifit_addon"
_ARRAY_PARTS = {"_reconstruct", "_frombuffer", "scalar", "ndarray", "dtype"}


class _Packer(pickle.Pickler):
    def persistent_id(self, value: object) -> tuple[str, str | None] | None:
        if isinstance(value, bpy.types.Object):
            return value.name, value.library.name if value.library else None
        return None


class _Unpacker(pickle.Unpickler):
    def persistent_load(self, key: tuple[str, str | None]) -> bpy.types.Object:
        return bpy.data.objects[key[0], key[1] and bpy.data.libraries[key[1]].filepath]

    def find_class(self, module: str, name: str) -> type:
        top, _, rest = module.partition(".")
        if top == "numpy" and name in _ARRAY_PARTS:
            return super().find_class(module, name)
        if top == _WORKERS_PACKAGE:
            found = getattr(importlib.import_module(f"{_PACKAGE}.{rest}"), name)
            if isinstance(found, type) and (dataclasses.is_dataclass(found) or issubclass(found, tuple | Exception)):
                return found
        raise pickle.UnpicklingError(f"{module}.{name} has no place in a result")


def pack(value: object) -> bytes:
    _Packer(stream := io.BytesIO()).dump(value)
    return stream.getvalue()


def unpack(contents: bytes) -> object:
    return _Unpacker(io.BytesIO(contents)).load()
