"""How fine a mesh a board and its parts need."""

import math
from typing import NamedTuple

from numpy.typing import NDArray
from skfem import MeshTri

from heatvae.errors import InputError
from heatvae.physics.engine import Footprints
from heatvae.physics.mesh.board import Board
from heatvae.physics.mesh.profiles import Profiles, choose_profiles
from heatvae.physics.mesh.triangles import triangulate

DEFAULT_TOLERANCE = 5e-3
MOST_UNKNOWNS = 400_000
CUTOFF_PER_TRIANGLE = 2.5
TRIANGLES_ACROSS = 14


class Resolution(NamedTuple):
    mesh: MeshTri
    zone_of: NDArray
    profiles: Profiles
    cutoff: float

    @property
    def unknowns(self) -> int:
        cubic_nodes = self.mesh.nvertices + 2 * self.mesh.nfacets + self.mesh.nelements
        return cubic_nodes * len(self.profiles.uniform)


def resolve(board: Board, shapes: Footprints, tolerance: float) -> Resolution:
    solid = board.solid
    spacing = min(math.sqrt(solid.area) / TRIANGLES_ACROSS, solid.area / solid.length / 2.5)
    spacing *= (tolerance / DEFAULT_TOLERANCE) ** (1 / 3)
    cutoff = CUTOFF_PER_TRIANGLE / spacing
    return Resolution(
        *triangulate(board, spacing), choose_profiles(board, cutoff, tolerance / 5), cutoff
    )
