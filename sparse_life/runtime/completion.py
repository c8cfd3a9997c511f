"""A `__dir__` that hides the internal members of a public class from tab completion."""

from collections.abc import Callable


def create_dir_method(members: str) -> Callable[[object], list[str]]:
    """Return a `__dir__` method that lists only dunder names and the space-separated `members`."""
    return lambda value: [*members.split(), *(name for name in dir(type(value)) if "__" in name)]
