"""The draft's coarse cells, and how footprints are shared among them."""

import math

import shapely
import torch
from scipy.spatial import KDTree
from torch import Tensor, nn
from torch.nn.functional import embedding_bag

from heatvae.case.model import Plate
from heatvae.physics.blur import strip_at_point, strip_mean
from heatvae.physics.engine import Footprints

# In cells: the Gaussian that hides where in its cell a part is, and how much wider it then looks.
BLUR, HALO = 0.62, 1.5
STEPS_PER_CELL = 8
SQUARE_PER_DIAMETER = math.sqrt(math.pi) / 2
# Widths closer than this ratio share their tables.
SAME_WIDTH = 1.02


class CellAxis(nn.Module):
    table: Tensor  # [widths x steps, cells]

    def __init__(self, start: float, length: float, count: int, widths: Tensor) -> None:
        super().__init__()
        self.start, self.count, self.cell = start, count, length / count
        self.steps = count * STEPS_PER_CELL
        centres = self.centres() - start
        at = torch.linspace(0, length, self.steps + 1, dtype=torch.float64)[:, None]
        mirrored = [self._shares(centres - x, widths) for x in (at, -at, 2 * length - at)]
        table = torch.stack(mirrored).sum(0)
        self.register_buffer("table", (table / table.sum(-1, keepdim=True)).flatten(0, 1))

    def centres(self) -> Tensor:
        return self.start + (torch.arange(self.count, dtype=torch.float64) + 0.5) * self.cell

    def forward(self, at: Tensor, width: Tensor) -> Tensor:
        """[B, N, cells] shares, for indices `width` into the widths."""
        place = ((at - self.start) * (STEPS_PER_CELL / self.cell)).clamp(0, self.steps - 1e-3)
        step = place.detach().floor()
        row, share = (width * (self.steps + 1) + step.long()).flatten(), (place - step).flatten()
        rows, shares = torch.stack([row, row + 1], 1), torch.stack([1 - share, share], 1)
        weights = embedding_bag(rows, self.table, mode="sum", per_sample_weights=shares)
        return weights.unflatten(0, at.shape)

    def index(self, at: Tensor) -> Tensor:
        return ((at.detach() - self.start) / self.cell).long().clamp(0, self.count - 1)

    def blurred_means(self, apart: Tensor, widths: Tensor, spreads: Tensor) -> Tensor:
        """[W, W, D, K] `strip_mean` as the cells give it, for widths `apart` by [W, W, D]."""
        count = math.ceil(float(apart.max() + widths.max()) / self.cell) + 4
        centres = (torch.arange(-count, count + 1, dtype=torch.float64) + 0.25) * self.cell
        cell = centres.new_tensor(self.cell)
        between = strip_mean(centres[:, None] - centres, cell, cell, spreads)
        heated = torch.einsum("wp,pqk->wqk", self._shares(centres, widths), between)
        by_site = [
            self._shares(centres - offsets[..., None], width[None])[0] @ heated
            for offsets, width in zip(apart.unbind(1), widths, strict=True)
        ]
        return torch.stack(by_site, 1)

    def _shares(self, offset: Tensor, widths: Tensor) -> Tensor:
        """[W, ...] Widths shrink by what the blur and the cells add to their second moment."""
        narrowed = widths**2 - (1 + 12 * BLUR**2) * self.cell**2
        narrowed = narrowed.clamp_min((self.cell / 100) ** 2).sqrt().view(-1, *[1] * offset.ndim)
        spread = offset.new_tensor([(BLUR * self.cell) ** 2 / 2])
        shares = strip_at_point(offset, narrowed, spread)[..., 0] * self.cell
        return shares * (shares > 1e-9)  # Denormal products are slow.


class Cells(nn.Module):
    """About `count` cells over the bounding box, for points and the sizes of `shapes`."""

    widths: Tensor  # [W] in order, from 0
    between_widths: Tensor  # [W - 1]

    def __init__(self, plate: Plate, shapes: Footprints, count: int) -> None:
        super().__init__()
        sizes = torch.cat([torch.zeros(1), as_rectangles(shapes).flatten()])
        _, group = (sizes.log() / math.log(SAME_WIDTH)).round().unique(return_inverse=True)
        widths = torch.bincount(group, sizes) / torch.bincount(group)
        self.register_buffer("widths", widths)
        self.register_buffer("between_widths", (widths[1:] + widths[:-1]) / 2)
        cell = math.sqrt(math.prod(plate.size) / count)
        self.halo = HALO * cell
        self.across, self.up = (
            CellAxis(start, length, max(2, round(length / cell)), widths)
            for start, length in zip(plate.origin, plate.size, strict=True)
        )

    def width_index(self, shapes: Footprints) -> Tensor:
        return torch.bucketize(as_rectangles(shapes).contiguous(), self.between_widths)

    def shares(self, shapes: Footprints) -> tuple[Tensor, Tensor]:
        """[B, N, X] and [B, N, Y]."""
        (x, y), (width, height) = shapes.at.unbind(-1), self.width_index(shapes).unbind(-1)
        return self.across(x, width), self.up(y, height)

    def index(self, at: Tensor) -> Tensor:
        return self.up.index(at[..., 1]) * self.across.count + self.across.index(at[..., 0])

    def on_plate(self, solid: shapely.Geometry, faces: list[int]) -> tuple[Footprints, Tensor]:
        """The cells on the plate, and [F, Y x X] which of them stands for each cell of the
        bounding box: itself, or its mirror image in the nearest wall."""
        centres = torch.cartesian_prod(self.up.centres(), self.across.centres()).flip(-1).numpy()
        to_plate = shapely.shortest_line(solid, shapely.points(centres))
        nearest = shapely.get_coordinates(to_plate)[::2]
        kept = centres[shapely.intersects_xy(solid, *centres.T)]
        _, stand_in = KDTree(kept).query(2 * nearest - centres)
        at = torch.tensor(kept).repeat(len(faces), 1)[None]
        side = torch.tensor(faces).repeat_interleave(len(kept))[None]
        size = at.new_tensor([self.across.cell, self.up.cell]).expand_as(at)
        by_face = torch.tensor(stand_in) + len(kept) * torch.arange(len(faces))[:, None]
        return Footprints.points(at, side)._replace(size=size), by_face


def as_rectangles(shapes: Footprints) -> Tensor:
    """Sizes, with each disc as the square of its area."""
    return torch.where(shapes.disc[..., None], shapes.size * SQUARE_PER_DIAMETER, shapes.size)
