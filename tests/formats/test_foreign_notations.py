"""Rulestrings, generation numbers and archives as other programs write them."""

import io
import random
import struct
import zipfile

import pytest

from sparse_life import Rule, SparseLifeError, SparseLifeWarning, dumps, load, loads
from sparse_life.formats.file_reader import read_stream

R_PENTOMINO = "x = 3, y = 3, rule = B3/S23\nb2o$2o$bo!\n"


@pytest.mark.parametrize(
    ("rulestring", "expected"),
    [
        ("History", "LifeHistory"),
        ("super:T20,20", "LifeSuper:T20,20"),
        ("Investigator", "LifeInvestigator"),
        ("EightInvestigator", "B3/S238Investigator"),
        ("r5b34t45s34t58", "Bosco's Rule"),
        ("g4r2b7t8s7t11:T30", "R2,C4,M1,S7..11,B7..8,NM:T30"),
        ("r1b04s06", "R1,C2,S2-3,B3"),
        ("g3r2b8000b0s0001e1z", "R2,C3,S0-1,6-9,B5-6,8,24"),
        ("r2b000010s000000", "R2,C2,S,B5"),
    ],
)
def test_foreign_rulestring_equals_canonical_rule(rulestring, expected):
    assert Rule(rulestring) == Rule(expected)


def test_rule_file_named_history_takes_precedence(tmp_path):
    table = "@RULE History\n@TABLE\nn_states:3\nneighborhood:vonNeumann\nsymmetries:none\n100002\n"
    (tmp_path / "History.rule").write_text(table)
    assert Rule("History", rules=tmp_path).states == 3


@pytest.mark.parametrize(
    ("rulestring", "expected_message"),
    [
        ("MS,D0;2;8;3;1;5;6;7;4;9;10;11;12;13;14;15", "Margolus"),
        ("M0,2,8,3,1,5,6,7,4,9,10,11,12,13,14,15:T20,20", "Margolus"),
        ("Critters", "Margolus"),
        ("2PCA4,0,2,4,12,8,5,9,7,1,6,10,11,3,13,14,15", "PCA"),
        ("PCA_4", "PCA"),
        ("B45/S34L", "triangular"),
        ("B4x/S2yzLB", "triangular"),
        ("34/45/5LV", "triangular"),
        ("B1/S12HT", "tripod"),
        ("B2o/S2m34H", "non-totalistic hexagonal"),
        ("g3b2os2m34h", "non-totalistic hexagonal"),
        ("B2o/S2m34HHistory", "non-totalistic hexagonal"),
        ("B3/S23|B2/S", "alternating"),
        ("R2,C2,S2,B3|R2,C2,S3,B4", "alternating"),
        ("R1,C2,S2-3,B3,P50", "probabilistic"),
        ("R3,C2,S2-3,B3,NFC2E3", "far-corner"),
        ("R2,C2,S2,B3,NG", "Gaussian"),
        ("3D5..7/6", "three-dimensional"),
        ("C797K3R1", "one-dimensional"),
        ("b2s3f1k4l08", "BSFKL"),
        ("b2s23dp", "deficient"),
        ("b2s23d0-1-2", "extended Generations"),
        ("b3s23fc", "range-2"),
        ("none", "only displays"),
        ("B7/S2H", "cannot have 7 neighbours"),
        ("r2b0s0", "6 hexadecimal digits"),
        ("Shmoph", "it is unknown"),
    ],
)
def test_unsupported_rulestring_error_names_family(rulestring, expected_message):
    with pytest.raises(SparseLifeError, match=f"': .*{expected_message}"):
        Rule(rulestring)


@pytest.mark.parametrize(
    ("rule", "expected", "format_name"),
    [("B3/S23", 0, "rle"), ("B3/S23", 0, "mc"), ("B017/S1", 1, "rle")],
)
def test_negative_generation_keeps_cells_and_b0_parity(rule, expected, format_name):
    start = load("glider").replace(rule=rule, generation=77)
    text = dumps(start, format_name).replace("Gen=77", "Gen=-77").replace("#G 77", "#G -77")
    with pytest.warns(SparseLifeWarning, match=f"generation -77 was changed to {expected}"):
        assert loads(text) == start.replace(generation=expected)


def create_zip(compression):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        archive.writestr("seed.rle", R_PENTOMINO)
    return bytearray(buffer.getvalue())


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize(("signature", "crc_offset"), [(b"PK\1\2", 16), (b"PK\3\4", 14)])
@pytest.mark.parametrize("stale_size", [20, 60])
def test_zip_with_one_stale_header_opens(compression, signature, crc_offset, stale_size):
    data = create_zip(compression)
    offset = data.index(signature) + crc_offset
    struct.pack_into("<L", data, offset, 12345)
    struct.pack_into("<L", data, offset + 8, stale_size)
    assert read_stream(io.BytesIO(data)).simulation == loads(R_PENTOMINO)


def test_corrupt_zip_is_never_misread():
    generator = random.Random(1)
    outcomes = set()
    for _ in range(500):
        data = create_zip(zipfile.ZIP_STORED)
        for _ in range(2):
            data[generator.randrange(4, len(data))] = generator.randrange(256)
        try:
            outcomes.add(read_stream(io.BytesIO(data)).simulation.pattern)
        except SparseLifeError:
            outcomes.add(None)
    assert outcomes == {None, loads(R_PENTOMINO).pattern}
