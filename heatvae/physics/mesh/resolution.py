"""How fine a mesh a board needs."""

import math
from typing import NamedTuple

from numpy.typing import NDArray
from skfem import MeshTri

from heatvae.errors import InputError
from heatvae.physics.mesh.board import Board
from heatvae.physics.mesh.profiles import Profiles, choose_profiles
from heatvae.physics.mesh.split import Surfaces, group_surfaces
from heatvae.physics.mesh.triangles import triangulate

DEFAULT_TOLERANCE = 5e-3
MOST_UNKNOWNS = 400_000
# At the default tolerance; the spacing goes with the cube root of the tolerance.
TRIANGLES_ALONG, TRIANGLES_ACROSS = 14, 5
CUTOFF_TIMES_SPACING = 2.3
PROFILE_SHARE_OF_TOLERANCE = 0.2


class Resolution(NamedTuple):
    cutoff: float  # the wavenumber that parts long waves from short ones
    surfaces: Surfaces
    mesh: MeshTri
    zone_of: NDArray  # by triangle
    profiles: Profiles

    @property
    def unknowns(self) -> int:
        cubic_nodes = self.mesh.nvertices + 2 * self.mesh.nfacets + self.mesh.nelements
        return cubic_nodes * len(self.profiles.uniform)


def resolve(board: Board, tolerance: float) -> Resolution:
    """Short waves must not reach across the plate, since only their first images are summed."""
    solid = board.solid
    width = 2 * solid.area / solid.convex_hull.length
    spacing = min(math.sqrt(solid.area) / TRIANGLES_ALONG, width / TRIANGLES_ACROSS)
    spacing *= (tolerance / DEFAULT_TOLERANCE) ** (1 / 3)
    cutoff = CUTOFF_TIMES_SPACING / spacing
    profiles = choose_profiles(board, cutoff, PROFILE_SHARE_OF_TOLERANCE * tolerance)
    _require_within_limit(10 * solid.area / spacing**2 * len(profiles.uniform))
    surfaces = group_surfaces(board, cutoff)
    resolution = Resolution(cutoff, surfaces, *triangulate(board, surfaces, spacing), profiles)
    _require_within_limit(resolution.unknowns)
    return resolution


def _require_within_limit(unknowns: float) -> None:
    if unknowns > MOST_UNKNOWNS:
        raise InputError(
            f"plate: its mesh needs about {unknowns:,.0f} unknowns, and the limit is "
            f"{MOST_UNKNOWNS:,}. Leave out small holes, merge regions or layers, "
            "or allow a larger tolerance."
        )
