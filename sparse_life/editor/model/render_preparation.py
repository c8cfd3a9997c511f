"""Preparing values for the GUI thread, which must never wait for the node store's lock."""

from dataclasses import is_dataclass

from ...pattern import Pattern
from ...simulation import Simulation
from ...states import States


def precompute_metrics[Value](value: Value) -> Value:
    """Precompute the metrics of each pattern in `value`, and return `value`.

    The patterns can then be rendered without a lock. Tuples, lists and dataclasses are traversed
    recursively.
    """
    if isinstance(value, Pattern):
        value.precompute_metrics()
    elif isinstance(value, States):
        value.align_planes()
        precompute_metrics((value.planes, value.occupied))
    elif isinstance(value, Simulation):
        precompute_metrics(value.states)
    elif isinstance(value, tuple | list):
        for item in value:
            precompute_metrics(item)
    elif is_dataclass(value):
        precompute_metrics([*getattr(value, "__dict__", {}).values()])
    return value
