"""The one exception that DigiFit raises for input it cannot use."""

from collections.abc import Callable


class DigiFitError(Exception):
    """A problem an artist can act on. The message names the object or file and the cause.

    It is kept as a template, with {} for each value, so that it can be translated before it is filled in.
    """

    def __init__(self, template: str, *values: object) -> None:
        self.template, self.values = template, values
        super().__init__(self.translated(str))

    def translated(self, translate: Callable[[str], str]) -> str:
        """Values are the user's text and stay as they are, unless they are errors themselves."""
        values = [value.translated(translate) if isinstance(value, DigiFitError) else value for value in self.values]
        return translate(self.template).format(*values) if values else translate(self.template)
