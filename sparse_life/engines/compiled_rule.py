"""Conversion of each rule type to the kernels' representation. `backends` selects among them."""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from ..chance import AnyChance
from ..compiler.callbacks import create_c_callback
from ..kernels.circuit import Circuit, compile_square_circuit, compile_tile_circuit
from ..kernels.hashlife.base_case_multistate import MultistateRule
from ..kernels.hashlife.base_case_table import BLOCK_CACHE_BITS, BlockRule
from ..kernels.hashlife.lane_analysis import StreamRule
from ..kernels.stencil import NEXT_LIVE_PLANE, PLANES_SIZE, RESULT_PLANE, TILE_SIDE, CompiledRule
from ..kernels.thread_pool import get_thread_count
from ..kernels.tiles.boundaries import BoundaryMap
from ..kernels.tiles.larger_than_life import RangeRule
from ..kernels.tiles.multistate_step import LogicRule, PlaneLayout
from ..kernels.tiles.rule_table_step import CACHE_BITS, SCRATCH_BYTES, CellRule
from ..rules.families.generations import compute_aged_planes
from ..rules.families.larger_than_life import LargerThanLifeTransition
from ..rules.families.two_state import TwoStateTransition, apply_truth_table
from ..rules.files.rule_file import RuleFile
from ..rules.files.rule_table import RuleTable
from ..rules.random_stream import compute_threshold
from ..rules.rulestring import CENTRE, NEIGHBOURHOODS, TruthTable
from ..rules.topology import UNBOUNDED, Topology
from ..rules.transition import LogicTransition, Transition
from ..runtime.arrays import Array, allocate_aligned_zeros
from .protocol import SimulationParameters

type StreamVelocity = tuple[int, int]  # A spaceship's displacement in four generations.

_ALL_BITS_MASK = ~np.uint64(0)
_NO_CIRCUIT = np.zeros(0, np.uint64)


class JumpRule(NamedTuple):
    """The parameters that determine HashLife's results, and so the key of its memos."""

    transition: Transition
    parity: int = 0  # The parity of the jump's first generation, if the rule alternates.
    # StreamLife separates spaceships with this velocity from those with the opposite one.
    stream_velocity: StreamVelocity | None = None


def compile_tile_table_rule(
    rule: TwoStateTransition, parameters: SimulationParameters
) -> CompiledRule | LogicRule:
    if parameters.rule.topology.has_twist_or_shift:
        return compile_tile_logic_rule(rule, parameters)
    override_table = _build_allowed_changes_table(parameters.chance)
    return compile_truth_table(
        rule.get_stored_table(0) if override_table is None else override_table
    )


def compile_hashlife_table_rule(
    rule: TwoStateTransition, jump_rule: JumpRule
) -> CompiledRule | StreamRule:
    compiled_rule = compile_truth_table(rule.get_stored_table(0))
    return (
        StreamRule(compiled_rule, *jump_rule.stream_velocity)
        if jump_rule.stream_velocity
        else compiled_rule
    )


def compile_tile_logic_rule(rule: LogicTransition, parameters: SimulationParameters) -> LogicRule:
    return _compile_logic_rule(
        rule, parameters.rule.topology, _build_allowed_changes_table(parameters.chance)
    )


def compile_hashlife_logic_rule(rule: LogicTransition, jump_rule: JumpRule) -> MultistateRule:
    first_step_circuit = _compile_base_case_circuit(rule, jump_rule.parity)
    second_step_circuit = (
        _compile_base_case_circuit(rule, 1 - jump_rule.parity)
        if rule.is_alternating
        else first_step_circuit
    )
    return MultistateRule(rule.plane_count, (first_step_circuit, second_step_circuit))


def compile_tile_cell_rule(rule: Transition, parameters: SimulationParameters) -> CellRule:
    return _compile_cell_rule(rule, parameters.rule.topology, get_thread_count())


def compile_hashlife_cell_rule(rule: Transition, jump_rule: JumpRule) -> BlockRule:
    worker_count = get_thread_count()
    caches = _allocate_worker_buffers(worker_count, 3 << BLOCK_CACHE_BITS, np.uint64).reshape(
        worker_count, -1, 3
    )
    return BlockRule(_compile_cell_rule(rule, UNBOUNDED, worker_count), caches)


def _build_allowed_changes_table(chance: AnyChance) -> TruthTable | None:
    """Return a truth table with every change that a `ChanceTable` allows; None for a `Chance`."""
    if not chance.is_rule_override:
        return None

    def is_alive_next(is_alive: bool, neighbour_count: int) -> bool:
        return is_alive != bool(
            compute_threshold(chance.get_change_probability(is_alive, neighbour_count))
        )

    return frozenset(
        neighbourhood
        for neighbourhood in NEIGHBOURHOODS
        if is_alive_next(bool(neighbourhood & CENTRE), (neighbourhood & ~CENTRE).bit_count())
    )


@lru_cache(maxsize=16)
def compile_truth_table(table: TruthTable) -> CompiledRule:
    rule = TwoStateTransition(table)
    birth, survival = rule.life_like_counts or ((), ())
    next_live_table = [
        [total in birth for total in range(10)],
        [total - 1 in survival for total in range(10)],
    ]
    circuit = _NO_CIRCUIT
    if not rule.life_like_counts:
        circuit = compile_tile_circuit(
            lambda cells, _: [apply_truth_table(table, cells)], 1, [RESULT_PLANE]
        ).address
    return CompiledRule(
        rule.is_life,
        bool(rule.life_like_counts),
        np.array(next_live_table) * _ALL_BITS_MASK,
        circuit,
    )


def _compile_base_case_circuit(rule: LogicTransition, parity: int) -> Array:
    return compile_square_circuit(
        lambda cells, _: rule.compute_next_planes(cells, rule.compute_live_mask(cells, parity)),
        rule.plane_count,
    ).address


def _get_result_plane_offsets(plane_count: int) -> range:
    return range(RESULT_PLANE, plane_count * PLANES_SIZE, PLANES_SIZE)


@lru_cache(maxsize=16)
def _compile_logic_rule(
    rule: LogicTransition, topology: Topology, override_table: TruthTable | None
) -> LogicRule:
    def compile_live_circuit(parity: int) -> Circuit:
        return compile_tile_circuit(
            lambda cells, _: [
                rule.compute_live_mask(cells, parity)
                if override_table is None
                else apply_truth_table(override_table, cells)
            ],
            rule.plane_count,
            [NEXT_LIVE_PLANE],
        )

    even_circuit = compile_live_circuit(0)
    next_state_circuit = compile_tile_circuit(
        rule.compute_next_planes, rule.plane_count, _get_result_plane_offsets(rule.plane_count)
    )
    odd_circuit = compile_live_circuit(1) if rule.is_alternating else even_circuit
    neighbour_plane_mask = (
        1 | even_circuit.planes_of_neighbours | next_state_circuit.planes_of_neighbours
    )
    # A two-state rule uses the layout of a marked rule, with no planes for markings.
    has_markings = rule.has_markings or rule.states == 2
    layout = PlaneLayout(
        rule.plane_count,
        neighbour_plane_mask,
        has_markings,
        rule.is_alternating,
        _build_boundary_map(topology),
    )
    return LogicRule(
        layout, (even_circuit.address, odd_circuit.address), next_state_circuit.address
    )


def _build_boundary_map(topology: Topology) -> BoundaryMap:
    box = topology.box
    if not (box and topology.has_twist_or_shift):
        return BoundaryMap(np.zeros((0, 4), np.int64), np.zeros((0, 2, 2), np.int64))

    def resolve_position(x: int, y: int) -> Array:
        relative_position: Array = np.array(topology.resolve_cell((box.x + x, box.y + y))) - box[:2]
        return relative_position

    board_size = np.array(box[2:])
    edges = []
    for x, y, dx, dy in (0, -1, 1, 0), (0, box.height, 1, 0), (-1, 0, 0, 1), (box.width, 0, 0, 1):
        second_position = resolve_position(x + dx * (box.width > 1), y + dy * (box.height > 1))
        # -1, 0 or 1, even if the edge wraps.
        step = (second_position - resolve_position(x, y) + 1) % board_size - 1
        edges.append([*resolve_position(x, y), *np.where(board_size > 1, step, 0)])
    corners = [[resolve_position(x, y) for x in (-1, box.width)] for y in (-1, box.height)]
    return BoundaryMap(np.array(edges, np.int64), np.array(corners, np.int64))


def _allocate_worker_buffers(worker_count: int, size: int, dtype: type) -> Array:
    return allocate_aligned_zeros(worker_count * size, dtype).reshape(worker_count, size)


@lru_cache(maxsize=16)
def _create_rule_callback(rule: Transition) -> Array:
    compute_next_state = cache(lambda cells: rule.compute_next_state(cells[0], cells[1:], 0))
    return create_c_callback(compute_next_state, 1 + len(rule.neighbour_offsets))


def _compile_cell_rule(rule: Transition, topology: Topology, worker_count: int) -> CellRule:
    definition = rule.definition if isinstance(rule, RuleFile) else None
    match_masks = np.zeros((0, 0, 0), np.uint64)
    outputs = np.zeros(0, np.uint8)
    nodes = np.zeros((0, 0), np.int32)
    offsets = [(0, 0), *rule.neighbour_offsets]
    if isinstance(definition, RuleTable):
        match_masks = definition.match_masks
        outputs = definition.outputs
    elif definition:
        nodes = definition.nodes
        offsets = [*rule.neighbour_offsets, (0, 0)]
    outer_mask = sum(0xFF << 8 * (dx + 1) + 24 * (dy > 0) for dx, dy in offsets if dy)
    scratch = _allocate_worker_buffers(worker_count, SCRATCH_BYTES, np.uint8)
    return CellRule(
        PlaneLayout(rule.plane_count, -1, False, False, _build_boundary_map(topology)),
        neighbour_positions=np.array([(dy + 1, dx + 1) for dx, dy in offsets], np.int64),
        outer_mask=np.uint64(outer_mask),
        match_masks=match_masks,
        outputs=outputs,
        nodes=nodes,
        callback_address=_NO_CIRCUIT if definition else _create_rule_callback(rule),
        caches=_allocate_worker_buffers(worker_count, 2 << CACHE_BITS, np.uint64).reshape(
            worker_count, -1, 2
        ),
        neighbourhoods=_allocate_worker_buffers(worker_count, TILE_SIDE, np.uint8),
        row_results=_allocate_worker_buffers(worker_count, TILE_SIDE, np.uint8),
        scratch_bytes=scratch,
        scratch_words=scratch.view(np.uint64),
    )


@lru_cache(maxsize=16)
def _compile_ageing_circuit(state_count: int) -> Array:
    plane_count = (state_count - 1).bit_length()
    return compile_tile_circuit(
        lambda cells, live_mask: compute_aged_planes(cells(0, 0), live_mask, state_count),
        plane_count,
        _get_result_plane_offsets(plane_count),
    ).address


def compile_tile_range_rule(
    rule: LargerThanLifeTransition, parameters: SimulationParameters
) -> RangeRule:
    worker_count = get_thread_count()
    weights = rule.weights.copy()
    radius = rule.radius
    side = TILE_SIDE + 2 * rule.radius
    # A zero centre weight would need four more taps, so include the cell in its own count.
    centre_weight = 0 if weights[radius, radius] else int(weights[radius, radius + 1])
    weights[radius, radius] += centre_weight
    factors = np.diff(np.diff(np.pad(weights, 1), axis=0), axis=1)
    rows, columns = np.nonzero(factors)
    even_intervals, odd_intervals = (
        np.array(
            [
                (
                    is_survival,
                    min_count + centre_weight * is_survival,
                    max_count + centre_weight * is_survival,
                )
                for is_survival, intervals in enumerate(rule.get_stored_intervals(parity))
                for min_count, max_count in intervals
            ],
            np.int64,
        ).reshape(-1, 3)
        for parity in (0, 1)
    )
    word_count = side // TILE_SIDE + 2
    return RangeRule(
        PlaneLayout(
            rule.plane_count, 0, False, rule.is_alternating, _build_boundary_map(UNBOUNDED)
        ),
        radius,
        taps=np.column_stack((columns, rows, factors[rows, columns])).astype(np.int64),
        intervals=(even_intervals, odd_intervals),
        ageing_circuit=_compile_ageing_circuit(rule.states),
        cells=_allocate_worker_buffers(worker_count, side * word_count, np.uint64).reshape(
            worker_count, side, word_count
        ),
        summed_area_tables=_allocate_worker_buffers(
            worker_count, (side + 1) * (side + 16 & -8), np.int32
        ),
        row_offsets=_allocate_worker_buffers(worker_count, side + 1, np.int64),
        neighbour_counts=_allocate_worker_buffers(worker_count, TILE_SIDE, np.int32),
    )
