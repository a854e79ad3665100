"""The one exception that DigiFit raises for input it cannot use."""


class DigiFitError(Exception):
    """A problem an artist can act on. The message names the object or file and the cause."""
