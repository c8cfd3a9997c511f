"""`sparse-life list`: the bundled patterns."""

import json
from typing import Annotated

import typer

from ...formats.api import list_patterns


def list_bundled(
    as_json: Annotated[bool, typer.Option("--json", help="One JSON line per pattern.")] = False,
) -> None:
    """List the bundled patterns, whose names any command accepts instead of a file."""
    patterns = list_patterns()
    width = max(map(len, patterns))
    for name, description in patterns.items():
        fields = {"name": name, "description": description}
        print(json.dumps(fields) if as_json else f"{name:{width}}  {description}")
