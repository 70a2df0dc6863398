"""A lower bound on the peak of any plate, from relaxing the parts to a power density.

The peak is at least any weighted mean of the field. By reciprocity that mean is the parts' power
times the field that the weights would raise, and it is least when the densest power lies where
that field is lowest. A linear program on coarse cells only chooses good weights.
"""

import math

import numpy as np
import shapely
import torch
from scipy import sparse
from scipy.optimize import linprog

from heatvae.case.geometry import plate_polygon
from heatvae.case.model import Case
from heatvae.physics.engine import Engine, Footprints
from heatvae.physics.temperatures import grid_nodes, heat_sources

COARSE_CELLS, FINE_CELLS = 20, 400


@torch.no_grad()
def density_bound(case: Case, engine: Engine) -> float:
    """No layout of parts that do not overlap has a lower peak."""
    sources, power = heat_sources(case)
    watts = power[power.sum(1).argmax()].numpy()
    area = (sources.size[0].prod(-1) * torch.where(sources.disc[0], math.pi / 4, 1.0)).numpy()
    side = sources.side[0].numpy()
    faces = np.unique(side[watts > 0]).tolist()
    cells = _cells(case, faces)
    if not cells.side.numel():
        return -math.inf
    response = engine.response(cells, cells)[0].numpy()
    background = engine.background(cells)[0].numpy()
    weights = _best_weights(response, background, cells, watts, area, side)
    if weights is None:
        return -math.inf

    x, y = grid_nodes(case.plate, FINE_CELLS + 1, FINE_CELLS + 1)
    cell_area, total = math.prod(case.plate.size) / FINE_CELLS**2, weights @ background
    for face in faces:
        both = torch.tensor(np.stack([weights, 0 * weights]))
        loaded, idle = engine.field(cells, both, x, y, face)[0].numpy()
        raised = loaded - idle
        corners = raised[1:, 1:], raised[1:, :-1], raised[:-1, 1:], raised[:-1, :-1]
        lowest = np.sort(np.fmin.reduce(corners), axis=None)
        integral = np.concatenate([[0], np.cumsum(lowest[~np.isnan(lowest)]) * cell_area])
        densest = np.flatnonzero(side == face)[np.argsort(-(watts / area)[side == face])]
        filled = np.concatenate([[0], np.cumsum(area[densest])])
        taken = np.diff(np.interp(filled, np.arange(len(integral)) * cell_area, integral))
        total += taken @ (watts / area)[densest]
    return case.ambient + total * (1 - 1e-4)


def _cells(case: Case, faces: list[int]) -> Footprints:
    """The coarse cells that lie wholly on the plate."""
    x, y = grid_nodes(case.plate, 2 * COARSE_CELLS + 1, 2 * COARSE_CELLS + 1)
    at = torch.cartesian_prod(x[1::2], y[1::2])
    size = at.new_tensor(case.plate.size) / COARSE_CELLS
    boxes = shapely.box(*(at - 0.4999 * size).T.numpy(), *(at + 0.4999 * size).T.numpy())
    at = at[torch.tensor(shapely.contains(plate_polygon(case.plate), boxes))]
    side = torch.tensor(faces).repeat_interleave(len(at))
    points = Footprints.points(at.repeat(len(faces), 1)[None], side[None])
    return points._replace(size=points.size + size)


def _best_weights(
    response: np.ndarray,
    background: np.ndarray,
    cells: Footprints,
    watts: np.ndarray,
    area: np.ndarray,
    side: np.ndarray,
) -> np.ndarray | None:
    """The duals of: minimise the hottest cell, with no cell denser than its face's densest part."""
    cell_side, count = cells.side[0].numpy(), len(background)
    faces, unit = np.unique(cell_side), watts.sum()
    most = np.array([(watts / area)[side == face].max() for face in faces]) / unit
    caps = most[np.searchsorted(faces, cell_side)] * float(cells.size[0, 0].prod())
    shares = [watts[side == face].sum() / unit for face in faces]
    scale = np.abs(response).mean() * unit
    solution = linprog(
        np.eye(1, count + 1, count)[0],
        A_ub=np.column_stack([response * unit / scale, -np.ones(count)]),
        b_ub=-background / scale,
        A_eq=sparse.csr_array(np.column_stack([faces[:, None] == cell_side, 0 * faces])),
        b_eq=shares,
        bounds=[*((0, cap) for cap in caps), (None, None)],
    )
    if solution.x is None:
        return None
    weights = np.maximum(-solution.ineqlin.marginals, 0)
    return weights / weights.sum()
