"""Random starts, and the jumps that take a layout to another basin."""

import torch
from torch import Tensor, nn

from heatvae.case.geometry import lattice_centres
from heatvae.case.model import Case
from heatvae.search.constraints import Constraints
from heatvae.search.layouts import Layouts, can_turn, kinds, movable

POOL = 256
DRAWS = 4


class Moves(nn.Module):
    """The pool holds, for each part, places where it would be legal if it were alone."""

    pool_at: Tensor  # [POOL, N, 2]
    pool_turned: Tensor
    may_turn: Tensor  # [N]
    partners: Tensor  # [N, N] the odds of swapping each pair
    pitch: Tensor

    def __init__(self, case: Case, constraints: Constraints) -> None:
        super().__init__()
        parts, count = [case.parts[index] for index in movable(case)], constraints.count
        upright = torch.zeros(1, count, dtype=torch.bool)
        turnable = torch.tensor([can_turn(part) for part in parts]) & constraints.fits(~upright)[0]
        must_turn = turnable & ~constraints.fits(upright)[0]
        self.register_buffer("may_turn", turnable & ~must_turn)
        self.turn_share = 0.2 * float(self.may_turn.float().mean().sqrt())

        lattice = case.rules.lattice
        self.on_lattice = lattice is not None
        pitch = torch.tensor(case.plate.size, dtype=torch.float64) / torch.tensor(lattice or (1, 1))
        self.register_buffer("pitch", pitch)
        tried = []
        for _ in range(DRAWS * POOL // 64):
            turned = must_turn | (self.may_turn & (torch.rand(64, count) < 0.5))
            low, high = constraints.bounds(turned)
            at = low + (high - low) * torch.rand_like(low)
            if lattice:
                first = torch.tensor(lattice_centres(case)[0])
                at = first + ((at - first) / pitch).round() * pitch
            tried.append((at, turned, constraints.own_shortfall(Layouts(at, turned))))
        at, turned, shortfall = (torch.cat(each) for each in zip(*tried, strict=True))
        best = shortfall.argsort(dim=0, stable=True)[:POOL]
        # Where legal places are scarce they are repeated, rather than padded with illegal ones.
        legal = (shortfall <= 1e-9 * constraints.length).sum(0).clamp(1 if lattice else 16, POOL)
        best = best.gather(0, torch.arange(POOL)[:, None] % legal)
        self.register_buffer("pool_at", at.gather(0, best[..., None].expand(-1, -1, 2)))
        self.register_buffer("pool_turned", turned.gather(0, best))

        kind = torch.tensor(kinds(case))
        side = torch.tensor([part.side == "top" for part in parts])
        partners = (kind[:, None] != kind) * torch.where(side[:, None] == side, 1.0, 0.3)
        self.swap_share = 0.7 * float((partners > 0).float().mean().sqrt())
        self.register_buffer("partners", partners + 1e-9)

    def scattered(self, count: int) -> Layouts:
        parts = torch.arange(self.pool_at.shape[1], device=self.pool_at.device)
        rows = torch.randint(POOL, (count, len(parts)), device=parts.device)
        return Layouts(self.pool_at[rows, parts], self.pool_turned[rows, parts])

    def jumped(self, layouts: Layouts) -> Layouts:
        """Each layout with two parts swapped, one turned, or one sent somewhere else."""
        at, turned = layouts
        count, parts = turned.shape
        device, rows = at.device, torch.arange(count, device=at.device)
        choice = torch.rand(count, 1, device=device)
        swap, turn = choice < self.swap_share, choice > 1 - self.turn_share
        odds = torch.where(turn, self.may_turn + 1e-9, 1.0)
        one = _drawn(odds)
        other = _drawn(self.partners[one])
        is_one, is_other = (torch.arange(parts, device=device) == k[:, None] for k in (one, other))

        fresh = self.scattered(count)
        if self.on_lattice:  # There is no gradient here to make the small moves.
            step = torch.randint(-1, 2, (count, 1, 2), device=device) * self.pitch
            nearby = torch.rand(count, 1, 1, device=device) < 0.6
            fresh = fresh._replace(at=torch.where(nearby, at + step, fresh.at))
        sent = is_one & ~swap & ~turn
        target = torch.where(is_one[..., None], at[rows, other, None], at[rows, one, None])
        at = torch.where((swap & (is_one | is_other))[..., None], target, at)
        at = torch.where(sent[..., None], fresh.at, at)
        turned = torch.where(sent, fresh.turned, turned) ^ (turn & is_one & self.may_turn)
        return Layouts(at, turned)


def _drawn(odds: Tensor) -> Tensor:
    """One column for each row. Unlike `multinomial`, this does not wait for the device."""
    return (odds / torch.empty_like(odds).exponential_()).argmax(1)
