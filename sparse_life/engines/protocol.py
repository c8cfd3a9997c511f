"""The interface that every engine implements, and its parameters."""

from typing import NamedTuple, Protocol

from ..chance import AnyChance
from ..rule import Rule
from ..states import States


class SimulationParameters(NamedTuple):
    """The values that, with the cells and the generation number, determine later generations."""

    rule: Rule
    chance: AnyChance
    seed: int


class Engine(Protocol):
    """A mutable container of cells that advances them in short slices.

    An engine always contains one complete generation, even during a jump or after an exception.
    It is not thread-safe. A method that calls `run_checkpoint` propagates any exception from the
    progress callback, such as CancelledError.
    """

    @property
    def name(self) -> str:
        """The name of the current algorithm, such as "hashlife"."""

    @property
    def generation(self) -> int:
        """The number of the last completed generation."""

    def __init__(self, states: States, generation: int, parameters: SimulationParameters) -> None:
        """Convert `states`, the cells at `generation`, to the engine's format.

        `get_unsupported_reason(parameters)` must be None, and `states` must be on the board.

        Raises:
            MemoryLimitError: The cells do not fit in the memory limit in this format.
        """

    @staticmethod
    def get_unsupported_reason(parameters: SimulationParameters) -> str | None:
        """Return None if the engine supports `parameters`, otherwise the reason. Never raises.

        The reason is a phrase that completes "the ... engine cannot run".
        """

    def run_slice(self, target_generation: int) -> int:
        """Advance toward `target_generation` for a few milliseconds, and never beyond it.

        `target_generation` must exceed `generation`, and may differ between calls. A slice need
        not complete a generation. The reference engine always completes exactly one.

        Returns:
            The estimated progress as a generation number, for a progress bar. It can exceed
            `generation` while a jump is incomplete.

        Raises:
            MemoryLimitError: The next generation does not fit in the memory limit.
            LimitError: A coordinate would exceed the coordinate limit.
        """

    def get_states(self) -> States:
        """Return the cells at `generation`. The engine can continue afterwards.

        Raises:
            MemoryLimitError: The result does not fit in the memory limit. Call this within
                `suspend_memory_limit` to retrieve the cells after a failed slice.
        """
