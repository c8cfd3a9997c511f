"""Comparison by identity, which detects a changed board without blocking."""


class IdentityKey:
    """A wrapper that compares `value` by identity. Comparing boards by value takes a lock."""

    def __init__(self, value: object) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, IdentityKey) and self.value is other.value
