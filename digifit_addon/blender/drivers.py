"""Drivers whose expressions are simple enough to run with scripts disabled."""

from typing import cast

from bpy.types import ID, Constraint, DriverTarget, FCurve, ShapeKey


def drive(owner: ID | ShapeKey | Constraint, field: str, source: ID, expression: str, /, **paths: str) -> None:
    """Drive a property by an expression of named data paths into the source."""
    driver = cast(FCurve, owner.driver_add(field)).driver
    for variable in list(driver.variables):
        driver.variables.remove(variable)
    for name, path in paths.items():
        variable = driver.variables.new()
        variable.name = name
        target = variable.targets[0]
        target.id_type, target.id, target.data_path = source.id_type, source, path
    driver.expression = expression


def find(block: ID, path: str) -> FCurve | None:
    return block.animation_data.drivers.find(path) if block.animation_data else None


def target_of(curve: FCurve) -> tuple[ID | None, str]:
    """What a driver's first variable reads."""
    for variable in curve.driver.variables:
        return variable.targets[0].id, variable.targets[0].data_path
    return None, ""


def targets(curve: FCurve) -> list[DriverTarget]:
    return [target for variable in curve.driver.variables for target in variable.targets]


def remove(block: ID, path: str) -> None:
    block.driver_remove(path)
    data = block.animation_data
    if data and not (data.action or data.drivers or data.nla_tracks):
        block.animation_data_clear()


def custom(key: str) -> str:
    return f'["{key}"]'
