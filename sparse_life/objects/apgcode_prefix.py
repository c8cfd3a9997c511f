"""The prefix of an apgcode, which encodes the object's type and its period or population."""

from .cycle import Cycle


def format_apgcode_prefix(cycle: Cycle, population: int) -> str:
    """Return the prefix without its "x" or "ov_": "s4" for a block, "q4" for a glider."""
    if cycle.displacement != (0, 0):
        return f"q{cycle.period}"
    return f"p{cycle.period}" if cycle.period > 1 else f"s{population}"
