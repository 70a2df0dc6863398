"""The continuous maximum of a field over each footprint."""

import torch
from torch import Tensor

from heatvae.physics.engine import Engine, Footprints

SEEDS_ACROSS = 5
NEIGHBOUR_SEEDS = 6
MAX_STEPS = 60
# A stencil this flat, as a share of the hottest rise, is far closer still to its summit.
FLAT = 2e-5


def _square(count: int, like: Tensor) -> Tensor:
    """[count^2, 2] a grid on [-1, 1]^2."""
    line = torch.linspace(-1, 1, count).to(like)
    return torch.cartesian_prod(line, line)


def into_footprint(place: Tensor, disc: Tensor) -> Tensor:
    """The nearest place in a footprint, in shares of its half size from its centre."""
    onto_rim = place / place.norm(dim=-1, keepdim=True).clamp_min(1)
    return torch.where(disc[..., None], onto_rim, place.clamp(-1, 1))


@torch.no_grad()
def find_peaks(
    engine: Engine, sources: Footprints, power: Tensor, regions: Footprints
) -> tuple[Tensor, Tensor]:
    """[B, M] the hottest rise in each region, and [B, M, 2] where; `power` is [N]."""
    shape, facing = regions.side.shape, _towards_neighbours(sources, power, regions).flatten(0, 1)
    regions = Footprints(*(member.flatten(0, 1) for member in regions))

    def survey(rows: Tensor, place: Tensor) -> tuple[Tensor, Tensor]:
        region = regions.pick(rows, None)
        place = into_footprint(place, region.disc)
        points = Footprints.points(region.at + place * region.size / 2, region.side)
        if shape[0] == 1:
            together = Footprints(*(member.flatten(0, 1)[None] for member in points))
            rise = engine.rise(sources, power[None], together)
        else:
            rise = engine.rise(sources.pick(rows // shape[1]), power[None], points)
        return rise.reshape(place.shape[:2]), place

    everyone = torch.arange(len(regions.at), device=power.device)
    grid = _square(SEEDS_ACROSS, power).expand(len(everyone), -1, 2) * 0.98
    rise, place = survey(everyone, torch.cat([grid, facing], 1))
    # The best grid node and the best neighbour may stand on different hills: climb both.
    on_grid = rise[:, : grid.shape[1]].argmax(1)
    beside = rise[:, grid.shape[1] :].argmax(1) + grid.shape[1]
    apart = (place[everyone, on_grid] - place[everyone, beside]).abs().amax(-1) > 0.01
    rows, seed = torch.cat([everyone, everyone[apart]]), torch.cat([on_grid, beside[apart]])
    best, best_place = rise[rows, seed], place[rows, seed]

    stencil, flat = _square(3, power), FLAT * rise.abs().max()
    centre, step = best_place.clone(), torch.full_like(best, 1 / (SEEDS_ACROSS - 1))
    active = torch.arange(len(rows), device=power.device)
    for _ in range(MAX_STEPS):
        trial = centre[active, None] + step[active, None, None] * stencil
        rise, place = survey(rows[active], trial)
        top, which = rise.max(1)
        gain = top - best[active]
        reached = place[torch.arange(len(active)), which]
        best_place[active] = torch.where(gain[:, None] >= 0, reached, best_place[active])
        best[active] = torch.maximum(top, best[active])
        cresting = top - rise[:, 4] <= 1e-3 * flat
        low, high = rise[:, [1, 3]], rise[:, [7, 5]]
        bend = (2 * rise[:, 4:5] - low - high).clamp_min(1e-300)
        vertex = ((high - low) / (2 * bend)).clamp(-0.5, 0.5) * step[active, None]
        trusted = (cresting & (gain >= 0))[:, None]
        centre[active] = torch.where(trusted, place[:, 4] + vertex, best_place[active])
        step[active] *= torch.where(cresting, 1 / 6, 1.0)
        active = active[~(cresting & (top - rise.amin(1) <= flat))]
        if not len(active):
            break

    first, second = slice(len(everyone)), slice(len(everyone), None)
    peak, place = best[first], best_place[first]
    higher = best[second] > peak[rows[second]]
    peak[rows[second][higher]] = best[second][higher]
    place[rows[second][higher]] = best_place[second][higher]
    return peak.view(shape), (regions.at + place * regions.size / 2).view(*shape, 2)


def _towards_neighbours(sources: Footprints, power: Tensor, regions: Footprints) -> Tensor:
    """[B, M, K, 2] the centres of the sources likeliest to raise a hot spot in each region, in
    shares of its half size."""
    nearest = []
    for at, size in zip(regions.at.split(256, 1), regions.size.split(256, 1), strict=True):
        gap = (sources.at[:, None] - at[:, :, None]).abs() - size[:, :, None] / 2
        pull = power / (gap.clamp_min(0).norm(dim=-1) + sources.size[:, None].mean(-1) / 2)
        nearest.append(pull.topk(min(NEIGHBOUR_SEEDS, len(power))).indices)
    centres = sources.at[torch.arange(len(sources.at))[:, None, None], torch.cat(nearest, 1)]
    half = (regions.size[:, :, None] / 2).clamp_min(1e-300)
    place = ((centres - regions.at[:, :, None]) / half).clamp(-1e6, 1e6)
    return torch.cat([torch.zeros_like(half), place], 2)
