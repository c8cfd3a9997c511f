"""Tests of snap targets, which are verified by simulating the board."""

import pytest
from helpers import GLIDER

from sparse_life import Pattern, Simulation, census, find, load
from sparse_life.editor.construction.snap import compute_snap_targets
from sparse_life.editor.construction.streams import find_board_streams, trace_routes
from sparse_life.editor.model.clip import Clip
from sparse_life.geometry import Box

SNAP_RADIUS = 6


def compute_targets(name, board):
    return compute_snap_targets(
        Clip.from_simulation(load(name)), board, trace_routes(find_board_streams(board))
    )


def place_part(board, snap):
    return board.replace(pattern=board.pattern | snap.clip.pattern)


def create_glider_stream(spacing, glider_count=6):
    """Return gliders that travel SE, `spacing` generations apart. The first is near (0, 0)."""
    cells = Pattern()
    for index in range(glider_count):
        cells |= Simulation(Pattern(GLIDER)).advance(index * spacing).pattern
    x, y, width, height = cells.bounds
    return Simulation(cells.translate(-x - width, -y - height))


@pytest.mark.parametrize(
    ("spacing", "should_snap"), [(30, False), (42, False), (43, True), (60, True)]
)
def test_snark_snaps_only_if_spacing_meets_repeat_time(spacing, should_snap):
    board = create_glider_stream(spacing)
    targets = compute_targets("snark", board)
    snap = targets.find_snap_target((40, 40), SNAP_RADIUS, 0)
    assert (bool(snap), f"{spacing} generations apart" in targets.rejection_reason) == (
        should_snap,
        not should_snap,
    )
    if snap:
        advanced = place_part(board, snap).advance(2000).pattern
        assert census(advanced ^ snap.clip.pattern).objects == {"xq4_153": 6}


def test_part_slides_along_lane_to_avoid_obstacle():
    board = Simulation(Pattern(GLIDER))
    initial_placement = (
        compute_targets("snark", board).find_snap_target((40, 40), SNAP_RADIUS, 0).clip.pattern
    )
    x, y = max(initial_placement, key=lambda cell: abs(cell[0] - cell[1]))
    block = Pattern.from_box(Box(x, y, 2, 2))
    board = board.replace(pattern=board.pattern | block)
    snap = compute_targets("snark", board).find_snap_target((40, 40), SNAP_RADIUS, 0)
    still_life = snap.clip.pattern | block
    assert Simulation(still_life).advance().pattern == still_life
    assert not snap.clip.pattern & block


def test_conduits_snap_in_sequence_after_syringe():
    board = Simulation(Pattern(GLIDER))
    board = place_part(
        board, compute_targets("syringe", board).find_snap_target((60, 60), SNAP_RADIUS, 0)
    )
    arrival_generation = None
    for name, delay in ("l112", 112), ("fx77", 77), ("r190", 190):
        conduit_target = max(
            compute_targets(name, board).conduit_targets, key=lambda target: target.input_generation
        )
        assert arrival_generation in (None, conduit_target.input_generation)
        board = place_part(board, conduit_target)
        arrival_generation = conduit_target.input_generation + delay
        assert find(load("herschel"), board.advance(arrival_generation), isolated=False).count


@pytest.mark.parametrize("name", ["r64", "fx119", "rx202"])
def test_conduit_snaps_to_herschel_at_offset_from_its_file(name):
    conduit = load(name)
    herschel = find(load("herschel"), conduit).pattern
    rotated_board = Simulation(herschel.rotate().translate(500, -70))
    [conduit_target] = [
        target
        for target in compute_targets(name, rotated_board).conduit_targets
        if target.input_generation == 0
    ]
    assert conduit_target.clip.pattern == (conduit.pattern - herschel).rotate().translate(500, -70)


# The published generation counts from input to output.
CONDUIT_DELAYS = {"fx77": 77, "fx119": 119, "fx158": 158, "l112": 112, "r64": 64, "r126": 126}


def build_syringe_circuit(board):
    return place_part(
        board, compute_targets("syringe", board).find_snap_target((60, 60), SNAP_RADIUS, 0)
    )


def does_circuit_recover(board, stationary_cells, output_time):
    """Delete the one Herschel at `output_time`, and return True if `stationary_cells` survive."""
    advanced = board.advance(output_time)
    herschel = find(load("herschel"), advanced, isolated=False).pattern
    return (
        not stationary_cells
        - advanced.replace(pattern=advanced.pattern - herschel).advance(800).pattern
    )


@pytest.mark.parametrize(
    ("name", "is_offered"), [("fx77", False), ("r126", False), ("l112", True), ("fx158", True)]
)
def test_conduit_snaps_to_syringe_only_if_both_recover(name, is_offered):
    board = build_syringe_circuit(Simulation(Pattern(GLIDER)))
    result = compute_targets(name, board)
    assert (len(result.conduit_targets), "recovers" in result.rejection_reason) == (
        is_offered,
        not is_offered,
    )
    for conduit_target in result.conduit_targets:
        circuit = place_part(board, conduit_target)
        output_time = conduit_target.input_generation + CONDUIT_DELAYS[name]
        assert does_circuit_recover(circuit, circuit.pattern - Pattern(GLIDER), output_time)


@pytest.mark.parametrize("first_name", ["fx158", "r64"])
def test_all_offered_conduit_pairs_recover(first_name):
    board = Simulation(load(first_name).pattern)
    herschel = find(load("herschel"), board).pattern
    offered_count = 0
    for second_name, delay in CONDUIT_DELAYS.items():
        for conduit_target in compute_targets(second_name, board).conduit_targets:
            circuit = place_part(board, conduit_target)
            assert does_circuit_recover(
                circuit, circuit.pattern - herschel, conduit_target.input_generation + delay
            )
            offered_count += 1
    assert offered_count >= 2


@pytest.mark.parametrize(("spacing", "is_offered"), [(120, False), (240, True)])
def test_conduit_snaps_only_if_spacing_meets_repeat_time(spacing, is_offered):
    """Fx158's published repeat time is 176."""
    board = build_syringe_circuit(create_glider_stream(spacing, glider_count=3))
    assert len(compute_targets("fx158", board).conduit_targets) == is_offered


def test_conduit_snaps_to_both_unterminated_tracks():
    track = load("l112").pattern
    conduit_targets = compute_targets(
        "fx77", Simulation(track | track.translate(500, 0))
    ).conduit_targets
    assert [conduit_target.input_generation for conduit_target in conduit_targets] == [112, 112]


def test_reflector_does_not_block_other_lane():
    second_glider = Pattern(GLIDER).flip_x().translate(400, -320)  # It passes (40, 40) much later.
    board = Simulation(Pattern(GLIDER) | second_glider)
    snark_targets = compute_targets("snark", board)
    snaps = [
        snark_targets.find_snap_target((x, x), SNAP_RADIUS, orientation)
        for x in range(20, 70, 4)
        for orientation in (0, 1)
    ]
    assert any(snaps)
    for snap in filter(None, snaps):
        assert not snap.clip.pattern - place_part(board, snap).advance(3000).pattern
