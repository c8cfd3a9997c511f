"""The messages for unknown keywords and for values of the wrong type."""

import numpy as np
import pytest

from sparse_life import Pattern, Simulation, SparseLifeError, frames, load


@pytest.mark.parametrize(
    "call",
    [
        lambda **keywords: load("glider").replace(**keywords),
        lambda **keywords: Simulation.from_array(np.eye(3), **keywords),
        lambda **keywords: frames(np.eye(3), 2, **keywords),
        lambda **keywords: frames(load("glider"), 2, **keywords),
    ],
)
def test_unknown_keyword_error_names_keyword(call):
    with pytest.raises(SparseLifeError, match=r"no argument 'birth'.*chance=Chance\(birth, death"):
        call(birth=0.5)
    with pytest.raises(SparseLifeError, match=r"no argument 'sed': expected one of .*seed"):
        call(sed=1)


@pytest.mark.parametrize(
    ("value", "expected"), [("3", "'3'"), (0.5, "0.5"), (["a"], "['a']"), (b"3", "b'3'")]
)
def test_value_is_quoted_once(value, expected):
    with pytest.raises(SparseLifeError) as error:
        Pattern().translate(value, 0)
    assert str(error.value).endswith(f"got {expected}")
