"""The smallest moves that make a nearly legal layout legal."""

import numpy as np
import torch
from scipy import sparse
from scipy.optimize import linprog

from heatvae.search.constraints import Constraints
from heatvae.search.layouts import Layouts
from heatvae.search.wires import wire_boxes, wire_rows

# The solver's tolerance is absolute, so lengths are scaled to put it far below the legal one.
UNITS_PER_PLATE = 1e4
SHORTFALL_COST = 1e3
ROUNDS = 25


def shortfall(constraints: Constraints, layout: Layouts) -> float:
    """The worst broken rule, in plate lengths."""
    low, high = constraints.bounds(layout.turned)
    spares = [layout.at - low, high - layout.at, *constraints.spares(layout)]
    return max(0.0, *(-float(spare.min()) for spare in spares)) / constraints.length


def legalised(constraints: Constraints, layout: Layouts) -> Layouts | None:
    """Solves linear programs on the linearised rules. A distance between convex bodies lies above
    its tangent, so bodies that a program parts are truly apart."""
    layout = layout._replace(at=constraints.clamped(layout))
    history = [shortfall(constraints, layout)]
    while history[-1] > 2e-10:
        stuck = len(history) > 3 and history[-1] > 0.9 * history[-4]
        reach = min(constraints.size / 2, 30 * history[-1] * constraints.length)
        moves = None if stuck or len(history) > ROUNDS else _moves(constraints, layout, reach)
        if moves is None:
            return None
        layout = layout._replace(at=layout.at + moves)
        history.append(shortfall(constraints, layout))
    return layout


def _moves(constraints: Constraints, layout: Layouts, reach: float) -> torch.Tensor | None:
    scale, free = UNITS_PER_PLATE / constraints.length, 2 * constraints.count
    spare, slope = constraints.linearised(layout)
    close = spare < 3 * reach
    wires, offsets = wire_rows(constraints)
    boxes = wire_boxes(constraints, layout.at)
    wire_spare = wires @ np.concatenate([layout.at.numpy().ravel(), boxes]) + offsets
    slope = sparse.vstack([slope[close], wires[:, :free]])
    box_slope = sparse.vstack([sparse.csr_array((close.sum(), len(boxes))), wires[:, free:]])
    spare, rows = np.concatenate([spare[close], wire_spare]), slope.shape[0]

    low, high = constraints.bounds(layout.turned)
    room = torch.cat([high - layout.at, layout.at - low]).clamp(0, reach).flatten().numpy() * scale
    # The unknowns: moves up, moves down, the nets' boxes, and what each row is still short of.
    solution = linprog(
        np.concatenate([np.ones(2 * free), np.zeros(len(boxes)), np.full(rows, SHORTFALL_COST)]),
        A_ub=-sparse.hstack([slope, -slope, box_slope, sparse.eye_array(rows)]),
        b_ub=spare * scale,
        bounds=[(0, most) for most in room] + [(None, None)] * len(boxes) + [(0, None)] * rows,
    )
    if solution.x is None:
        return None
    return torch.tensor((solution.x[:free] - solution.x[free : 2 * free]) / scale).view(1, -1, 2)
