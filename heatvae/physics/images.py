"""The paper's engine: discs on a thin plate, whose edges are replaced by mirror images."""

import torch
from torch import Tensor

from heatvae.case.model import Plate
from heatvae.errors import InputError
from heatvae.physics.disc import disc_rise, fin_parameter
from heatvae.physics.engine import Engine, Footprints
from heatvae.physics.quadrature import SiteRule
from heatvae.physics.series import Series

PEAK_TOLERANCE = 0.02
# Image i along an axis lies at the middle + i lengths + (-1)^i times the offset from the middle.
MIRROR = ((0, 0), (1, 0), (-1, 0), (0, 1), (0, -1))
EQUIVALENT = (*MIRROR, (1, 1), (1, -1), (-1, 1), (-1, -1))


class Images(Engine):
    """The equivalent-source method, or with `pattern=MIRROR` the mirror method."""

    name = "images"
    exact = False
    shifts: Tensor
    signs: Tensor

    def __init__(self, plate: Plate, pattern: tuple[tuple[int, int], ...] = EQUIVALENT) -> None:
        super().__init__(plate)
        if not plate.plain or plate.model != "thin":
            raise InputError(
                "engine=images covers only a uniform rectangle with `plate.model: thin`. "
                "Use engine=auto."
            )
        cells = torch.tensor(pattern, dtype=torch.float64)
        signs = 1 - 2 * (cells % 2)
        middle, size = cells.new_tensor(plate.centre), cells.new_tensor(plate.size)
        self.register_buffer("shifts", middle * (1 - signs) + cells * size)
        self.register_buffer("signs", signs)
        self.rule = SiteRule(6)

    def check(self, sources: Footprints) -> None:
        if not sources.disc.all():
            raise InputError("engine=images covers only discs. Use engine=auto for rectangles.")
        shortfall = self._shortfall(sources)
        if shortfall > PEAK_TOLERANCE:
            width = fin_parameter(self.plate) * min(self.plate.size)
            raise InputError(
                f"engine=images could read the peak {shortfall:.1%} too cool: this plate is only "
                f"{width:.2g} decay lengths wide. Use engine=auto, which is exact."
            )

    def _shortfall(self, sources: Footprints) -> float:
        """The missing images' largest share of the peak, wherever the parts go.

        No layout's peak is below the plate's mean rise or its strongest part's own, and no site
        misses more per watt than the worst pair of corners, edge middles and the centre does.
        """
        spots = torch.cartesian_prod(*[torch.tensor([-0.5, 0, 0.5], dtype=torch.float64)] * 2)
        middle, size = spots.new_tensor(self.plate.centre), spots.new_tensor(self.plate.size)
        diameters = sources.size[0, :, 0].to(spots)
        trial = Footprints.points((middle + spots * (size - diameters.max()))[None])
        discs = trial._replace(size=trial.size + diameters.max(), disc=~trial.disc)
        exact = Series(self.plate, discs).response(discs, trial)[0]
        missing = float((exact - self.response(discs, trial)[0]).max())
        own = float(disc_rise(self.plate, diameters.max() / 2, spots.new_zeros(())))
        mean = 1 / ((self.plate.top.h + self.plate.bottom.h) * float(size.prod()))
        return missing / (max(own / len(diameters), mean) + missing)

    def response(self, sources: Footprints, sites: Footprints) -> Tensor:
        images = (self.shifts + self.signs * sources.at[:, :, None])[..., None, :]
        radius = sources.size[..., 0, None, None] / 2

        def at_points(points: Footprints) -> Tensor:
            offset = points.at[:, None, None] - images
            distance = torch.sqrt(offset[..., 0] ** 2 + offset[..., 1] ** 2 + (1e-7 * radius) ** 2)
            return disc_rise(self.plate, radius, distance).sum(2)

        return self.rule.mean(at_points, sites).mT
