"""A rectangle of cells detached from a board: a selection, a copy or a floating paste."""

import operator
import re
from dataclasses import dataclass, field, replace
from enum import Enum

from ...errors import (
    ArgumentError,
    LimitError,
)
from ...formats import macrocell, rle_writer
from ...formats.api import dumps
from ...formats.header import ReadResult
from ...geometry import Box
from ...objects.recognition import rewind_simulation
from ...pattern import Pattern
from ...rule import Rule
from ...simulation import Simulation
from ...state_conversion import convert_states, get_live_cells
from ...states import States

MAX_RLE_POPULATION = 20_000_000

_ODD_GENERATION_HEADER = "#CXRLE Gen=1\n"  # Under B0, parity determines if cells are inverted.


class PasteMode(Enum):
    OR = "or"
    XOR = "xor"
    COPY = "copy"


class _ClipOrigin:
    """The clip from which another was advanced, so that any pattern can be rewound to it."""

    def __init__(self, clip: Clip, generation_count: int) -> None:
        self.clip = clip
        self.generation_count = generation_count


@dataclass(frozen=True)
class Clip:
    states: States
    box: Box  # It encloses `states`.
    rule: Rule
    generation_parity: int = 0  # The parity of the source generation, which matters under B0.
    origin: _ClipOrigin | None = field(default=None, compare=False, repr=False)

    @staticmethod
    def from_simulation(simulation: Simulation, box: Box | None = None) -> Clip:
        """Create a clip of the cells of `simulation` in `box`, or of all its cells."""
        rule = simulation.rule
        parity = simulation.generation % 2
        if box:
            return Clip(simulation.states.crop(box), box, rule, parity)
        if simulation.states.bounds is None:
            raise ArgumentError("the pattern has no live cells")
        return Clip(simulation.states, simulation.states.bounds, rule, parity)

    @staticmethod
    def from_read_result(read_result: ReadResult) -> Clip:
        """Create a clip of a file's cells. Its box includes any margin that the file declares."""
        simulation = read_result.simulation
        bounds = read_result.simulation.states.bounds
        declared_box = read_result.declared_box and simulation.rule.topology.clip_box(
            read_result.declared_box
        )
        return Clip.from_simulation(
            simulation, declared_box and declared_box.union(bounds or declared_box)
        )

    @property
    def pattern(self) -> Pattern:
        return get_live_cells(self.states, self.rule.transition)

    def with_position(self, x: int, y: int) -> Clip:
        states = self.states.translate(x - self.box.x, y - self.box.y)
        return replace(self, states=states, box=self.box._replace(x=x, y=y), origin=None)

    def flip_x(self) -> Clip:
        states = self.states.flip_x().translate(self.box.x + self.box.right - 1, 0)
        return replace(self, states=states, origin=None)

    def flip_y(self) -> Clip:
        states = self.states.flip_y().translate(0, self.box.y + self.box.bottom - 1)
        return replace(self, states=states, origin=None)

    def rotate(self, clockwise: bool) -> Clip:
        """Rotate the clip 90° about its centre. The inverse rotation undoes any rounding."""
        x, y, width, height = self.box
        shift = abs(width - height) // 2 * (1 if width > height else -1)
        corner = (1 - self.box.bottom, x) if clockwise else (y, 1 - self.box.right)
        states = self.states.rotate(1 if clockwise else -1)
        rotated_clip = replace(self, states=states, box=Box(*corner, height, width))
        return rotated_clip.with_position(x + shift, y - shift)

    def convert_states(self, rule: Rule) -> States:
        return convert_states(self.states, self.rule.transition, rule.transition)

    def align_parity(self, board: Simulation) -> Clip:
        """Return the clip, advanced by one generation if its B0 parity differs from `board`'s."""
        is_same_rule = self.rule.transition == board.rule.transition
        is_out_of_phase = (
            self.rule.transition.is_alternating and self.generation_parity != board.generation % 2
        )
        return self.advance(self.rule.to_unbounded()) if is_same_rule and is_out_of_phase else self

    def advance(self, rule: Rule, generation_count: int = 1) -> Clip:
        """Advance the clip in isolation, without noise. A negative `generation_count` rewinds."""
        clip = self
        while generation_count < 0 and clip.origin:
            generation_count = generation_count + clip.origin.generation_count
            clip = clip.origin.clip
        if not generation_count:
            return clip
        simulation = Simulation(clip.convert_states(rule), rule, generation=clip.generation_parity)
        states = (
            simulation.advance(generation_count)
            if generation_count > 0
            else rewind_simulation(simulation, -generation_count)
        ).states
        bounds = states.bounds or clip.box
        origin = _ClipOrigin(clip, generation_count) if generation_count > 0 else None
        box = clip.box if clip.box.contains_box(bounds) else bounds
        return Clip(states, box, rule, (clip.generation_parity + generation_count) % 2, origin)

    def paste_onto_board(self, board: Simulation, mode: PasteMode) -> States:
        clip = self.align_parity(board)
        background = board.states
        states = clip.convert_states(board.rule)
        if mode is PasteMode.XOR:  # As in Golly, bits are XORed, and an invalid state becomes 0.
            xor_states = background.combine_planes(states, operator.xor)
            state_count = board.rule.states
            return (
                xor_states
                if xor_states.has_only_states_below(state_count)
                else xor_states.map_states(lambda state: state * (state < state_count))
            )
        return (
            background - background.occupied.crop(clip.box)
            if mode is PasteMode.COPY
            else background
        ) | states

    def as_text(self) -> str:
        """Encode the clip as RLE, or as macrocell if it is too large. Golly can paste both."""
        parity = self.generation_parity if self.rule.transition.is_alternating else 0
        if self.states.occupied.population <= MAX_RLE_POPULATION and rle_writer.can_encode_box(
            self.box
        ):
            text = b"".join(rle_writer.encode_box(self.states, self.box, self.rule)).decode()
            return _ODD_GENERATION_HEADER + text if parity else text
        cells = self.with_position(0, 0).states
        rule = self.rule.to_unbounded()
        return b"".join(
            macrocell.encode_simulation(Simulation(cells, rule, generation=parity))
        ).decode()


def copy_selection(simulation: Simulation, selection: Box | None) -> Clip:
    if selection is None:
        raise ArgumentError("nothing is selected")
    return Clip.from_simulation(simulation, selection)


def format_forum_post(simulation: Simulation) -> str:
    """Return RLE in [code] tags. Only a noisy run keeps its position, generation and seed."""
    if simulation.states.occupied.population > MAX_RLE_POPULATION:
        raise LimitError(
            f"a forum post is limited to {MAX_RLE_POPULATION:,} cells: save the pattern as a file"
        )
    is_deterministic = simulation.chance.is_deterministic
    text = dumps(simulation.replace(seed=None) if is_deterministic else simulation)
    if is_deterministic:
        is_odd = simulation.rule.transition.is_alternating and simulation.generation % 2
        text = (_ODD_GENERATION_HEADER if is_odd else "") + text.partition("\n")[2]
    return "[code]\n" + re.sub(r"(?i)\[(/?code)", r"[ \1", text) + "[/code]\n"
