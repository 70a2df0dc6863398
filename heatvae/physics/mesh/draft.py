"""A table of responses between coarse cells, for exploring many layouts at once."""

import math

import numpy as np
import shapely
import torch
from scipy.spatial import KDTree
from torch import Tensor, nn
from torch.nn.functional import embedding_bag

from heatvae.case.model import Plate
from heatvae.physics.blur import strip_at_point, strip_mean
from heatvae.physics.engine import Engine, Footprints
from heatvae.physics.stack import gaussian_weights

CELLS_BY_FACES = {1: 720, 2: 480}
# In cells: the Gaussian that hides where in its cell a part is, and the step of its table.
BLUR, STEPS_PER_CELL = 0.45, 8
# The own-rise table runs to this many times the distance at which blurred footprints touch.
FURTHEST, DISTANCE_STEPS = 1.6, 32
SQUARE_PER_DIAMETER = math.sqrt(math.pi) / 2


class CellWeights(nn.Module):
    """Along one axis: how a footprint of each known width is shared among the cells."""

    table: Tensor  # [widths x steps, cells]

    def __init__(self, start: float, length: float, cells: int, widths: Tensor) -> None:
        super().__init__()
        self.start, self.cell, self.steps = start, length / cells, cells * STEPS_PER_CELL
        self.centres = (torch.arange(cells, dtype=torch.float64) + 0.5) * self.cell
        at = torch.linspace(0, length, self.steps + 1, dtype=torch.float64)[:, None]
        mirrored = (self.shares(self.centres - x, widths) for x in (at, -at, 2 * length - at))
        table = torch.stack(list(mirrored)).sum(0)
        self.register_buffer("table", (table / table.sum(-1, keepdim=True)).flatten(0, 1))

    def shares(self, offset: Tensor, widths: Tensor) -> Tensor:
        """[W, ...] Widths shrink by what the blur and the cells add to their second moment."""
        narrowed = widths**2 - (1 + 12 * BLUR**2) * self.cell**2
        narrowed = narrowed.clamp_min((self.cell / 100) ** 2).sqrt().view(-1, *[1] * offset.ndim)
        spread = offset.new_tensor([(BLUR * self.cell) ** 2 / 2])
        shares = strip_at_point(offset, narrowed, spread)[..., 0] * self.cell
        return shares * (shares > 1e-9)  # Denormal products are slow.

    def forward(self, at: Tensor, width: Tensor) -> Tensor:
        place = ((at - self.start) * (STEPS_PER_CELL / self.cell)).clamp(0, self.steps - 1e-3)
        step = place.detach().floor()
        row, share = (width * (self.steps + 1) + step.long()).flatten(), (place - step).flatten()
        rows, shares = torch.stack([row, row + 1], 1), torch.stack([1 - share, share], 1)
        weights = embedding_bag(rows, self.table, mode="sum", per_sample_weights=shares)
        return weights.unflatten(0, at.shape)

    def missed(self, widths: Tensor, spreads: Tensor) -> Tensor:
        """[2, W, W, distances, K] blurred means from each width to each: true, and by cells."""
        span = (widths[:, None] + widths) / 2 + self.cell
        apart = span[..., None] * torch.linspace(0, FURTHEST, DISTANCE_STEPS + 1)
        thin = widths.clamp_min(1e-3 * widths[widths > 0].min())
        true = strip_mean(apart, thin[:, None, None], thin[None, :, None], spreads)
        count = math.ceil((FURTHEST + 0.5) * float(span.max()) / self.cell) + 4
        cells = (torch.arange(-count, count + 1, dtype=torch.float64) + 0.25) * self.cell
        width = cells.new_tensor(self.cell)
        between = strip_mean(cells[:, None] - cells, width, width, spreads)
        heated = torch.einsum("wp,pqk->wqk", self.shares(cells, widths), between)
        read = [
            self.shares(cells - apart[:, w, :, None], widths[[w]])[0] for w in range(len(widths))
        ]
        return torch.stack([true, torch.einsum("vwdq,wqk->wvdk", torch.stack(read), heated)])


class MeshDraft(Engine):
    """Serves the sizes and faces of `shapes`, at any rotation, and points on those faces.

    The cells blur small parts. What that hides is added back from an infinite plate of the stack
    under each source.
    """

    name = "mesh"
    exact = False
    between_widths: Tensor  # [W - 1]
    responses: Tensor  # [F x Y x X, F x Y x X]
    unheated: Tensor  # [F x Y x X]
    surface_maps: Tensor  # [S, Y, X]
    kind_of: Tensor  # [W, W] index of each known footprint, by its widths
    hidden: Tensor  # [S, source kinds x site kinds x distances]

    def __init__(
        self,
        exact: Engine,
        shapes: Footprints,
        solid: shapely.Geometry,
        stacks: list[Plate],
        surfaces_under,
    ) -> None:
        super().__init__(exact.plate)
        plate = exact.plate
        self.faces: list[int] = [0] if plate.model == "thin" else shapes.side.unique().tolist()
        sizes = torch.cat([torch.zeros(1, 2), _squared(shapes).flatten(0, 1).sort().values])
        widths = _distinct(sizes)
        self.register_buffer("between_widths", (widths[1:] + widths[:-1]) / 2)
        cell = math.sqrt(math.prod(plate.size) / CELLS_BY_FACES[len(self.faces)])
        self.across, self.up = (
            CellWeights(start, length, max(2, round(length / cell)), widths)
            for start, length in zip(plate.origin, plate.size, strict=True)
        )
        cells, stand_in = self._cells(solid)
        self.register_buffer("responses", exact.response(cells, cells)[0][stand_in][:, stand_in])
        self.register_buffer("unheated", exact.background(cells)[0, stand_in])
        maps = surfaces_under(cells)[0, stand_in].T.unflatten(1, (len(self.faces), -1))
        self.register_buffer("surface_maps", maps[:, 0].unflatten(1, (len(self.up.centres), -1)))

        kinds = torch.bucketize(sizes, self.between_widths).unique(dim=0)
        every = torch.cartesian_prod(*[torch.arange(len(widths))] * 2).sort().values
        kind_of = (every[:, None] - kinds).abs().sum(-1).argmin(1)
        self.register_buffer("kind_of", kind_of.view(len(widths), -1))
        self.kinds = len(kinds)
        self.register_buffer("hidden", self._hidden(stacks, widths, kinds))

    def _cells(self, solid: shapely.Geometry) -> tuple[Footprints, Tensor]:
        """The cells on the plate, and which of them stands for each cell of the bounding box."""
        centres = torch.cartesian_prod(self.up.centres, self.across.centres).flip(-1).numpy()
        centres = centres + self.plate.origin
        nearest = shapely.get_coordinates(shapely.shortest_line(solid, shapely.points(centres)))[
            ::2
        ]
        kept = centres[shapely.intersects_xy(solid, *centres.T)]
        _, stand_in = KDTree(kept).query(2 * nearest - centres)
        at = torch.tensor(kept).repeat(len(self.faces), 1)[None]
        side = torch.tensor(self.faces).repeat_interleave(len(kept))[None]
        size = at.new_tensor([self.across.cell, self.up.cell]).expand_as(at)
        by_face = torch.tensor(stand_in) + len(kept) * torch.arange(len(self.faces))[:, None]
        return Footprints.points(at, side)._replace(size=size), by_face.flatten()

    def _hidden(self, stacks: list[Plate], widths: Tensor, kinds: Tensor) -> Tensor:
        widest = (2 * FURTHEST * (float(widths[-1]) + self.across.cell)) ** 2
        spreads = widest * np.exp(-np.arange(60.0))
        kept = int((spreads > (float(widths[1]) / 100) ** 2).sum())
        weights = np.array([gaussian_weights(stack, spreads, 1.0) for stack in stacks])
        weights[..., kept] = weights[..., kept:].sum(-1)
        means = self.across.missed(widths, torch.tensor(spreads[: kept + 1]))
        short, long = (means[:, each[:, None], each] for each in kinds.T)
        # The mean of moving apart along the short sides and along the long ones.
        true, by_cells = (short * long[..., :1, :] + long * short[..., :1, :]) / 2
        table = torch.einsum(
            "sfgk,nmdk->fgnmds", torch.tensor(weights[..., : kept + 1]), true - by_cells
        )
        fade = torch.linspace(DISTANCE_STEPS / 6, 0, DISTANCE_STEPS + 1).clamp_max(1)
        return (table * fade[:, None]).flatten(0, -2)

    def background(self, sites: Footprints) -> Tensor:
        return self._read(self.unheated.expand(len(sites.at), 1, -1), sites)[:, 0]

    def response(self, sources: Footprints, sites: Footprints) -> Tensor:
        each = torch.eye(sources.side.shape[1]).to(sources.at)
        return (self.rise(sources, each, sites) - self.background(sites)[:, None]).mT

    def rise(self, sources: Footprints, power: Tensor, sites: Footprints) -> Tensor:
        across, up = self._weights(sources)
        watts = torch.stack([power * self._on(sources, face)[:, None] for face in self.faces], 2)
        flux = (watts[..., None] * up[:, None, None]).mT.flatten(1, 3) @ across
        rises = flux.view(*watts.shape[:2], -1) @ self.responses + self.unheated
        surfaces = None
        if len(self.surface_maps) > 1:
            surfaces = (
                torch.einsum("bny,syx->bnsx", up, self.surface_maps) * across[:, :, None]
            ).sum(-1)
        return self._read(rises, sites) + self._near(sources, surfaces, power, sites)

    def _on(self, shapes: Footprints, face: int) -> Tensor:
        return (shapes.side == face) | (len(self.faces) == 1)

    def _widths(self, shapes: Footprints) -> Tensor:
        return torch.bucketize(_squared(shapes).contiguous(), self.between_widths)

    def _weights(self, shapes: Footprints) -> tuple[Tensor, Tensor]:
        (x, y), (width, height) = shapes.at.unbind(-1), self._widths(shapes).unbind(-1)
        return self.across(x, width), self.up(y, height)

    def _read(self, rises: Tensor, sites: Footprints) -> Tensor:
        across, up = self._weights(sites)
        if len(self.faces) > 1:
            up = torch.cat([up * self._on(sites, face)[..., None] for face in self.faces], -1)
        rises = rises.unflatten(-1, (-1, across.shape[-1]))
        return ((up[:, None] @ rises) * across[:, None]).sum(-1)

    def _near(
        self, sources: Footprints, surfaces: Tensor | None, power: Tensor, sites: Footprints
    ) -> Tensor:
        (layouts, count), site_count = sources.side.shape, sites.side.shape[1]
        spans = [(_squared(each) + self.across.cell) / 2 for each in (sources, sites)]
        with torch.no_grad():
            x, y = (
                (sites.at[:, :, None, axis] - sources.at[:, None, :, axis].contiguous())
                / (spans[1][:, :, None, axis] + spans[0][:, None, :, axis].contiguous())
                for axis in (0, 1)
            )
            site, source = (x * x + y * y < FURTHEST**2).flatten(0, 1).nonzero(as_tuple=True)
        heater = site // site_count * count + source

        def of_pairs(of_sources: Tensor, of_sites: Tensor) -> Tensor:
            picked = of_sources.flatten(0, 1).index_select(0, heater)
            return picked + of_sites.flatten(0, 1).index_select(0, site)

        x, y = (of_pairs(-sources.at, sites.at) / of_pairs(*spans)).unbind(1)
        place = torch.sqrt(x * x + y * y + 1e-6) * (DISTANCE_STEPS / FURTHEST)
        step = place.detach().floor().clamp_max(DISTANCE_STEPS - 1)
        kinds = [self.kind_of[self._widths(each).unbind(-1)] for each in (sources, sites)]
        row = of_pairs(
            (2 * sources.side * self.kinds + kinds[0]) * self.kinds,
            sites.side * self.kinds**2 + kinds[1],
        )
        row = row * (DISTANCE_STEPS + 1) + step.long()
        low, high = (self.hidden.index_select(0, each) for each in (row, row + 1))
        rise = torch.lerp(low, high, (place - step)[:, None])
        if surfaces is not None:
            rise = (rise * surfaces.flatten(0, 1).index_select(0, heater)).sum(1, keepdim=True)
        total = rise.new_zeros(len(power), layouts * site_count)
        total = total.index_add(1, site, power.index_select(1, source) * rise.T)
        return total.view(-1, layouts, site_count).transpose(0, 1)


def _squared(shapes: Footprints) -> Tensor:
    """Sizes, with each disc as the square of its area."""
    return torch.where(shapes.disc[..., None], shapes.size * SQUARE_PER_DIAMETER, shapes.size)


def _distinct(sizes: Tensor) -> Tensor:
    """The widths in order, with those within 0.5 % of one another as one."""
    widths = sizes.flatten().unique()
    _, group = (widths.log() / 0.005).round().unique(return_inverse=True)
    return torch.bincount(group, widths) / torch.bincount(group)
