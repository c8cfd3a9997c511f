"""Tests of the soup name prefixes that lifelib's `hashsoup` treats specially."""

import hashlib
import json

import numpy as np
import pytest

from sparse_life import SparseLifeWarning, named_soup, search
from sparse_life.objects.soup_census.named_soups import SYMMETRIES, generate_soup_cells


def get_digest_bits(name):
    digest = hashlib.sha256(name.encode()).digest()
    return np.unpackbits(np.frombuffer(digest, np.uint8)).reshape(16, 16).astype(bool)


@pytest.mark.parametrize("name", ["l_a0", "k_a0", "L_a0", "l0", "m_l_0"])
def test_c2_2_is_transposed_unless_the_prefix_is_l(name):
    bits = get_digest_bits(name)
    expected = bits if name == "l_a0" else bits.T
    assert np.array_equal(named_soup(name, "C2_2").to_array((16, 15, 16, 16)), expected)
    assert np.array_equal(named_soup(name, "C2_4").to_array((16, 16, 16, 16)), bits)


@pytest.mark.parametrize("symmetry", SYMMETRIES)
def test_one_leading_at_sign_is_ignored(symmetry):
    names = ["l_a", "k_a", "@l_a", "@k_a", "@@l_a"]
    soups = [cells.tolist() for cells in generate_soup_cells(names, symmetry)]
    assert soups[:2] == soups[2:4]
    assert soups[4] != soups[0]


def test_search_discards_journal_of_incorrectly_transposed_soups(tmp_path):
    journal_path = tmp_path / "search.soups"
    parameters = {"rule": "B3/S23", "seed": "l_a", "symmetry": "C2_2"}
    haul = {"soups": 5, "counts": {"xs4_33": 999}, "first_soups": {"xs4_33": 0}, "longest": []}
    journal_path.write_text(json.dumps({"version": 1, "of": parameters, "outcome": haul}))
    with pytest.warns(SparseLifeWarning, match="restarts from soup 0"):
        restarted_result = search(10, symmetry="C2_2", journal=journal_path)
    assert restarted_result == search(10, seed="l_a", symmetry="C2_2")
    resumed_result = search(20, symmetry="C2_2", journal=journal_path)
    assert resumed_result == search(20, seed="l_a", symmetry="C2_2")
