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
MOST_UNKNOWNS = 250_000
# At the default tolerance; the spacing goes with the cube root of the tolerance.
TRIANGLES_ALONG, TRIANGLES_ACROSS = 14, 5
CUTOFF_TIMES_SPACING = 2.3
PROFILE_SHARE_OF_TOLERANCE = 0.2
# Images are only approximate at holes and corners, so there the mesh should carry a good share of
# the smallest part's rise. It is refined for that by up to this factor, within these unknowns.
TRIANGLES_ACROSS_PART, MOST_REFINEMENT, UNKNOWNS_FOR_PARTS = 0.7, 2.0, 40_000
NODES_PER_SQUARE_SPACING = 10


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


def resolve(board: Board, smallest: float, tolerance: float) -> Resolution:
    """`smallest` is the width of the narrowest part."""
    spacing = _default_spacing(board, smallest)
    spacing *= (tolerance / DEFAULT_TOLERANCE) ** (1 / 3)
    cutoff = CUTOFF_TIMES_SPACING / spacing
    profiles = choose_profiles(board, cutoff, PROFILE_SHARE_OF_TOLERANCE * tolerance)
    _require_within_limit(_even_unknowns(board, spacing, profiles))
    surfaces = group_surfaces(board, cutoff)
    resolution = Resolution(cutoff, surfaces, *triangulate(board, surfaces, spacing), profiles)
    _require_within_limit(resolution.unknowns)
    return resolution


def _default_spacing(board: Board, smallest: float) -> float:
    # Short waves must not reach across the plate, since only their first images are summed.
    solid = board.solid
    width = 2 * solid.area / solid.convex_hull.length
    spacing = min(math.sqrt(solid.area) / TRIANGLES_ALONG, width / TRIANGLES_ACROSS)
    wanted = min(MOST_REFINEMENT, TRIANGLES_ACROSS_PART * spacing / smallest)
    if board.plate.plain or wanted <= 1:
        return spacing
    share = PROFILE_SHARE_OF_TOLERANCE * DEFAULT_TOLERANCE
    profiles = choose_profiles(board, wanted * CUTOFF_TIMES_SPACING / spacing, share)
    affordable = math.sqrt(UNKNOWNS_FOR_PARTS / _even_unknowns(board, spacing, profiles))
    return spacing / max(1, min(wanted, affordable))


def _even_unknowns(board: Board, spacing: float, profiles: Profiles) -> float:
    """Before any grading."""
    return NODES_PER_SQUARE_SPACING * board.solid.area / spacing**2 * len(profiles.uniform)


def _require_within_limit(unknowns: float) -> None:
    if unknowns > MOST_UNKNOWNS:
        raise InputError(
            f"plate: its mesh needs about {unknowns:,.0f} unknowns, and the limit is "
            f"{MOST_UNKNOWNS:,}. Leave out small holes, merge regions or layers, "
            "or allow a larger tolerance."
        )
