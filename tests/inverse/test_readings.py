import numpy as np
import pytest

from heatvae.errors import InputError
from heatvae.inverse.readings import Probes, read_readings

PROBES = Probes(["T1", "Kühler"])


def read(tmp_path, text):
    path = tmp_path / "log.csv"
    path.write_text(text, encoding="utf-8")
    return read_readings(path, PROBES)


@pytest.mark.parametrize(
    "text",
    [
        "time,T1,Kühler\n007,45.125,100\n",
        "time,T1,Kühler\n007,45.125,100\nTotal,45.125,100\n",
        "Logger 7\n\ntime;t1 (°C);KÜHLER [°C]\n007;45,125;100\n",
        "time\tT1 (K)\tKühler (°F)\n007\t318.275\t212\n",
        "time,T1,Kühler\nhh:mm,K,°F\n007,318.275,212\n",
        "time  T1  Kühler\n007  45.125°C  +1.0E+02\n",
    ],
)
def test_logger_exports_read_alike(tmp_path, text):
    readings = read(tmp_path, text)
    np.testing.assert_allclose(readings.values, [[45.125, 100]])
    assert (readings.headings, readings.carried) == (["time"], [["007"]])


@pytest.mark.parametrize("mark", ["", "NaN", "OPEN", "---", "#DIV/0!", "-9999", "9.9E+37", "inf"])
def test_a_loggers_marks_are_missing_readings(tmp_path, mark):
    values = read(tmp_path, f"T1,Kühler\n40,{mark}\n").values
    np.testing.assert_array_equal(values, [[40, np.nan]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n", "a column for each probe of the case: T1, Kühler"),
        ("T1,T1 (C)\n1,2\n", "two columns hold T1"),
        ("T1,Kühler\n40,41\n40,4x1\n", "row 3: Kühler: '4x1' is not a number"),
        ("T1,Kühler\nOPEN,OPEN\n", "holds no temperature"),
        ("t,T1,Kühler\ns,C,C\n", "holds no temperature"),
    ],
)
def test_bad_tables_are_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_a_mapping_may_hold_gaps_but_not_unequal_lists():
    readings = read_readings({"Kühler": [50, None], "T1": np.array([1.5, 2.5])}, PROBES)
    assert readings.sensors == ["Kühler", "T1"]
    np.testing.assert_array_equal(readings.values, [[50, 1.5], [np.nan, 2.5]])
    with pytest.raises(InputError, match="one length"):
        read_readings({"T1": [1, 2], "Kühler": [1]}, PROBES)
