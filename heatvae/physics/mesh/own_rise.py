"""The rise at and beside a part that the draft's cells blur away, from an infinite plate."""

import numpy as np
import torch
from torch import Tensor, nn

from heatvae.case.model import Plate
from heatvae.physics.blur import strip_mean
from heatvae.physics.engine import Footprints
from heatvae.physics.mesh.cells import Cells, as_rectangles
from heatvae.physics.stack import gaussian_weights

# The table runs to this many times the distance at which blurred footprints touch.
FURTHEST, STEPS = 1.6, 32


@torch.no_grad()
def _near_pairs(at: Tensor, span: Tensor, site_at: Tensor, site_span: Tensor) -> tuple[Tensor, ...]:
    """Each pair's site, counted through the batch, and its source. A GPU would have to wait to
    learn their number, so it takes all pairs; the table is zero for the far ones."""
    if not at.is_cpu:
        pairs = torch.arange(site_at.shape[:2].numel() * at.shape[1], device=at.device)
        return pairs // at.shape[1], pairs % at.shape[1]
    x, y = (
        (site_at[:, :, None, axis] - at[:, None, :, axis].contiguous())
        / (site_span[:, :, None, axis] + span[:, None, :, axis].contiguous())
        for axis in (0, 1)
    )
    return (x * x + y * y < FURTHEST**2).flatten(0, 1).nonzero(as_tuple=True)


class OwnRise(nn.Module):
    """A kind is a pair of widths, whichever way round; a point is a kind too."""

    kind_of: Tensor  # [W, W]
    table: Tensor  # [source face x site face x source kind x site kind x steps, S]
    walls: Tensor  # [Y x X, 4] by cell: the nearest wall's normal, offset and mirror strength

    def __init__(
        self, cells: Cells, shapes: Footprints, stacks: list[Plate], walls: Tensor
    ) -> None:
        super().__init__()
        self.cells = cells
        known = cells.width_index(shapes).flatten(0, 1).sort().values
        kinds = torch.cat([known.new_zeros(1, 2), known]).unique(dim=0)
        every = torch.cartesian_prod(*[torch.arange(len(cells.widths))] * 2).sort().values
        kind_of = (every[:, None] - kinds).abs().sum(-1).argmin(1)
        self.kinds = len(kinds)
        self.register_buffer("kind_of", kind_of.view(len(cells.widths), -1))
        self.register_buffer("table", self._tabulate(stacks, kinds))
        self.register_buffer("walls", walls)

    def _tabulate(self, stacks: list[Plate], kinds: Tensor) -> Tensor:
        widths, axis = self.cells.widths, self.cells.across
        touching = (widths[:, None] + widths) / 2 + self.cells.halo
        apart = touching[..., None] * torch.linspace(0, FURTHEST, STEPS + 1)
        spreads = float(2 * apart.max()) ** 2 * np.exp(-np.arange(60.0))
        weights = torch.tensor(
            np.array([gaussian_weights(stack, spreads, 1.0) for stack in stacks])
        )
        # One Gaussian stands for all that are far narrower than any part.
        kept = torch.tensor(spreads[spreads > (float(widths[1]) / 200) ** 2])
        weights[..., len(kept) - 1] = weights[..., len(kept) - 1 :].sum(-1)

        solid = widths.clamp_min(widths[1] / 1000)
        true = strip_mean(apart, solid[:, None, None], solid[None, :, None], kept)
        means = torch.stack([true, axis.blurred_means(apart, widths, kept)])
        rows = []
        for source in kinds:
            short, long = (means[:, source[side], kinds[:, side]] for side in (0, 1))
            # The mean of moving apart along the short sides and along the long ones.
            true, by_cells = (short * long[..., :1, :] + long * short[..., :1, :]) / 2
            rows.append(torch.einsum("sfgk,mdk->fgmds", weights[..., : len(kept)], true - by_cells))
        fade = torch.linspace(STEPS / 6, 0, STEPS + 1).clamp_max(1)
        return (torch.stack(rows, 2) * fade[:, None]).flatten(0, -2)

    def forward(
        self, sources: Footprints, shares: Tensor, power: Tensor, sites: Footprints
    ) -> Tensor:
        """[B, C, M], with `shares` [B, N, S] of each source on each surface."""
        count, (layouts, site_count) = sources.side.shape[1], sites.side.shape
        span, site_span = ((as_rectangles(s) + self.cells.halo) / 2 for s in (sources, sites))
        site, source = _near_pairs(sources.at, span, sites.at, site_span)
        heater = site // site_count * count + source

        def of_pairs(of_sources: Tensor, of_sites: Tensor) -> Tensor:
            picked = of_sources.flatten(0, 1).index_select(0, heater)
            return picked + of_sites.flatten(0, 1).index_select(0, site)

        kind, site_kind = (
            self.kind_of[self.cells.width_index(s).unbind(-1)] for s in (sources, sites)
        )
        first = (2 * sources.side * self.kinds + kind) * self.kinds
        row = of_pairs(first, sites.side * self.kinds**2 + site_kind) * (STEPS + 1)
        touching = of_pairs(span, site_span)
        normal, offset, strength = self.walls[self.cells.index(sources.at)].split([2, 1, 1], -1)
        image = sources.at - 2 * normal * ((sources.at * normal).sum(-1, keepdim=True) - offset)
        direct, mirrored = (
            self._look_up(row, of_pairs(-at, sites.at) / touching)
            * weight.flatten(0, 1).index_select(0, heater)
            for at, weight in ((sources.at, shares), (image, shares * strength))
        )
        heated = power.index_select(1, source) * (direct + mirrored).sum(1)
        total = heated.new_zeros(len(power), layouts * site_count).index_add(1, site, heated)
        return total.view(-1, layouts, site_count).transpose(0, 1)

    def _look_up(self, row: Tensor, apart: Tensor) -> Tensor:
        x, y = apart.unbind(1)
        place = (torch.sqrt(x * x + y * y + 1e-6) * (STEPS / FURTHEST)).clamp_max(STEPS - 1e-3)
        step = place.detach().floor()
        low, high = (self.table.index_select(0, row + step.long() + each) for each in (0, 1))
        return torch.lerp(low, high, (place - step)[:, None])
