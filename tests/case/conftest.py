import pytest

from heatvae.case.load import load_case


@pytest.fixture(scope="session")
def board():
    """Makes the document of a 100 x 80 mm plate, with sections replaced or added."""

    def document(**sections):
        plate = {
            "size": [100, 80],
            "layers": [{"thickness": 2, "k": 170}],
            "cooling": {"bottom": 200},
        }
        return {"units": "mm", **sections, "plate": plate | sections.get("plate", {})}

    return document


@pytest.fixture
def file(tmp_path):
    def write(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write


@pytest.fixture
def imported(board, file):
    """Loads the board with a part table and a placement file given as text."""

    def load(table=None, placement=None, name="board.pos", sections=None, **options):
        return load_case(
            board(**(sections or {})),
            parts=[file("powers.csv", table)] if table else [],
            placement=[file(name, placement)] if placement else [],
            **options,
        )

    return load
