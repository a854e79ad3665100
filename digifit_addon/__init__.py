"""DigiFit: layered garments without poke-through, and one hair model for every head."""


def register() -> None:
    from . import cli, registration

    registration.register(cli.main)


def unregister() -> None:
    from . import registration

    registration.unregister()
