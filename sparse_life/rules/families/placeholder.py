"""A placeholder for an unsupported rule, so that its patterns can be viewed and saved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ...errors import SparseLifeError, UnsupportedError
from ..options import RuleOptions
from ..transition import MAX_STATES, Colour, EvaluationMethod, Transition, get_default_colours


@dataclass(frozen=True)
class UnsupportedTransition(Transition):
    name: str
    reason: str = field(compare=False)
    state_count: int = MAX_STATES

    @classmethod
    def parse(cls, text: str) -> None:
        return None

    def compute_next_state(self, state: int, neighbours: Sequence[int], generation: int) -> int:
        raise UnsupportedError(self.error_message)

    @property
    def error_message(self) -> str:
        return f"the rule {self.name} cannot be run: {self.reason}"

    @property
    def evaluation_method(self) -> EvaluationMethod:
        return EvaluationMethod.REFERENCE_ONLY

    @property
    def states(self) -> int:
        return self.state_count

    @property
    def colours(self) -> Mapping[int, Colour]:
        return get_default_colours(self.states)

    @property
    def state_names(self) -> Mapping[int, str]:
        return {}

    def __str__(self) -> str:
        return self.name


def create_placeholder_rule(
    name: str, error: SparseLifeError, options: RuleOptions
) -> UnsupportedTransition:
    """Return a placeholder for `name` if `options.allow_placeholder`, or else raise `error`."""
    if not (options.allow_placeholder and name and name.isprintable()):
        raise error
    return UnsupportedTransition(name, str(error))
