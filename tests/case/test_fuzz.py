"""A damaged file either loads to finite numbers or is refused with an InputError."""

import json
import math
import os
import re
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from heatvae import solve
from heatvae.case import builtin
from heatvae.case.dump import case_document
from heatvae.case.legality import violations
from heatvae.case.load import load_case
from heatvae.errors import InputError
from heatvae.inverse.readings import Probes, read_readings

EXAMPLES = int(os.environ.get("HEATVAE_FUZZ_EXAMPLES", "40"))
SAMPLES = {
    "mosfets.yaml": builtin.text("mosfets"),
    "l-board.yaml": builtin.text("l-board"),
    "backlight.yaml": builtin.text("backlight"),
    "powers.csv": 'Ref;Power (mW);Size;Rth;Limit;X;Y\n"Q1-Q3";1,5;2x3;1;90;9;9\nU1;7;4x4;;;;\n',
    "board.pos": "# Ref Package PosX PosY Rot Side\nC1    0603    1.50 2.50 45  top\n",
    "chip.flp": "a\t0.001\t0.002\t0\t0\nb\t0.003\t0.002\t0.001\t0\n",
}
SPLINTERS = [*"\"',;\t\n\r []{}:#*&|-\0", "", "nan", "1e999", "1e-320", "-1", "0", "1,200", "null"]
EDITS = st.lists(
    st.tuples(st.integers(0, 2000), st.sampled_from(SPLINTERS) | st.text(max_size=3)),
    min_size=1,
    max_size=3,
)


def mutated(path, text, edits):
    tokens = re.findall(r"[\w.]+|\W", re.sub(r"# .*[a-z] [a-z].*", "", text))
    for position, splinter in edits:
        tokens[position % len(tokens)] = splinter
    path.write_bytes("".join(tokens).encode())
    return path


@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=EXAMPLES)
@given(edits=EDITS)
@example(edits=[(0, "\x1b")])
def test_mutated_files(board, tmp_path_factory, name, edits):
    path = mutated(tmp_path_factory.getbasetemp() / name, SAMPLES[name], edits)
    try:
        if path.suffix == ".yaml":
            case = load_case(path)
        else:
            case = load_case(board(), **{"parts" if path.suffix == ".csv" else "placement": path})
    except InputError as error:
        assert name in str(error) and "\x1b" not in str(error)
    else:
        assert all(violation.message for violation in violations(case))
        assert json.dumps(case_document(case), allow_nan=False)
        with suppress(InputError):
            assert name == "l-board.yaml" or math.isfinite(solve(case).objective)


@settings(max_examples=EXAMPLES)
@given(edits=EDITS)
def test_mutated_readings(tmp_path_factory, edits):
    text = "Log\ntime;T1 (C);T2 (F)\n10:00;61,2;131,0\n10:05;OPEN;131,2\n10:10;61,4;131,3\n"
    path = mutated(tmp_path_factory.getbasetemp() / "log.csv", text, edits)
    with suppress(InputError):
        assert not np.isinf(read_readings(path, Probes(["T1", "T2"])).values).any()
