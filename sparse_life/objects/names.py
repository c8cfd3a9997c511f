"""The common names of objects, and formatting of object counts."""

import re
from collections.abc import Mapping

from ..formats.object_names import read_object_names

# Matches names such as "block on table" and "eater 1", which have no regular plural.
_NO_PLURAL_REGEX = re.compile(r" (on|and|with|at|siamese|bend|line|kiss|fuse) |[\dA-Zsx]$|-off$")


def get_object_name(apgcode: str) -> str | None:
    return read_object_names().get(apgcode)


def sort_by_count(counts: Mapping[str, int]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def format_object_count(apgcode: str, count: int) -> str:
    """Format `count` objects of `apgcode`, such as "1 pond", "8 blocks" or "2 × eater 1"."""
    name = get_object_name(apgcode)
    if count == 1 and name:
        return f"1 {name}"
    if not name or _NO_PLURAL_REGEX.search(name):
        return f"{count:,} × {name or apgcode}"
    return f"{count:,} {re.sub('loaf$', 'loave', name)}s"


def format_object_counts(counts: Mapping[str, int]) -> str:
    return (
        ", ".join(format_object_count(*item) for item in sort_by_count(counts).items()) or "nothing"
    )
