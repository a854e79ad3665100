"""What a verb reports."""

from dataclasses import dataclass, field
from typing import Any

SUCCESS, FAILED_CHECK, BAD_INPUT, INTERNAL_ERROR = range(4)


@dataclass
class Outcome:
    code: int = SUCCESS
    lines: list[str] = field(default_factory=list)  # for people
    data: dict[str, Any] = field(default_factory=dict)  # for --json
    errors: list[str] = field(default_factory=list)
