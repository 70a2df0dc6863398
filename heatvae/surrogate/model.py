"""The surrogate: a part's position in, its temperature field out."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from heatvae.case.model import SIDES
from heatvae.errors import InputError
from heatvae.settings import ModelSettings
from heatvae.surrogate import model_file
from heatvae.surrogate.domain import NODES, Domain, Samples
from heatvae.surrogate.paper_networks import ConvDecoder, ConvEncoder, Rfcnn
from heatvae.surrogate.plugin import build_decoder
from heatvae.surrogate.separable import FourierRfcnn, MarginalEncoder, SeparableDecoder

SHIPPED = Path(__file__).with_name("paper.safetensors")


def _split(domain: Domain) -> bool:
    return domain.plate.plain


def make_decoder(domain: Domain, settings: ModelSettings) -> nn.Module:
    if settings.decoder.get("_target_"):
        return build_decoder(settings.decoder, settings.latent)
    if settings.architecture == "paper":
        return ConvDecoder(settings.latent, settings.channels)
    return SeparableDecoder(
        settings.latent, settings.width, settings.depth, settings.rank, _split(domain)
    )


def make_field_encoder(settings: ModelSettings) -> nn.Module:
    if settings.architecture == "paper":
        return ConvEncoder(settings.latent, settings.channels)
    return MarginalEncoder(settings.latent, settings.width)


def _make_part_encoder(domain: Domain, settings: ModelSettings) -> nn.Module:
    shape = 2 + domain.conditions, settings.latent, settings.width, settings.depth
    if settings.architecture == "paper":
        return Rfcnn(*shape)
    if settings.latent % 2:
        raise InputError(
            f"model.latent={settings.latent}: give an even number, half for each axis."
        )
    return FourierRfcnn(*shape, settings.harmonics, _split(domain))


class Surrogate(nn.Module):
    """Positions [B, 2] in metres to rises [B, 128, 128] in K at `power` watts, indexed [y, x].

    `x` and `y` hold the grid, and `record` how the model was trained and its measured errors.
    """

    x: Tensor
    y: Tensor
    bounds: Tensor  # The plate's middle and half size, then the log sizes' middle and half range.
    field_scale: Tensor
    background: Tensor  # [2, 128, 128] with every part off; NaN off the plate

    def __init__(self, domain: Domain, settings: ModelSettings, field_scale: float = 1.0) -> None:
        super().__init__()
        self.domain, self.settings = domain, settings
        self.label = "The surrogate"
        self.record: dict[str, Any] = {}
        # The decoder comes first, so that its seeded start owes nothing to the encoder's size.
        self.decoder = make_decoder(domain, settings)
        self.encoder = _make_part_encoder(domain, settings)
        x, y = domain.grid()
        low, high = (x.new_tensor(size).log() for size in (domain.smallest, domain.largest))
        middle, size = x.new_tensor(domain.plate.centre), x.new_tensor(domain.plate.size)
        bounds = torch.stack([middle, size / 2, (low + high) / 2, (high - low) / 2])
        self.register_buffer("x", x)
        self.register_buffer("y", y)
        self.register_buffer("bounds", bounds)
        self.register_buffer("field_scale", torch.tensor(field_scale))
        self.register_buffer("background", torch.zeros(2, NODES, NODES))

    @property
    def power(self) -> float:
        return self.domain.power

    @property
    def unit(self) -> str:
        """Of the fields. A lighting model's `power` is in lumens."""
        return "lx" if self.domain.plate.light else "K"

    def encode(self, samples: Samples) -> tuple[Tensor, Tensor]:
        """The latent's mean and log variance."""
        middle, half, log_middle, log_half = self.bounds
        inputs = [(samples.at - middle) / half]
        if not self.domain.one_size:
            inputs.append((samples.size.log() - log_middle) / log_half.clamp_min(0.1))
        if len(self.domain.discs) > 1:
            inputs.append(samples.disc[:, None] - 0.5)
        if len(self.domain.sides) > 1:
            inputs.append(torch.stack([samples.side, samples.face], 1) - 0.5)
        return self.encoder(torch.cat(inputs, 1).to(self.field_scale.dtype))

    def decode(self, latent: Tensor) -> Tensor:
        if isinstance(self.decoder, SeparableDecoder):
            return self.decoder(latent, self.field_scale)
        return self.decoder(latent) * self.field_scale

    def samples(
        self, at: Tensor, size: Any = None, side: str | None = None, disc: bool | None = None
    ) -> Samples:
        """Checked inputs; `size` is a diameter, or one or B pairs of width and height."""
        at = torch.as_tensor(at, device=self.x.device)
        if at.ndim != 2 or at.shape[1] != 2:
            raise InputError(f"Positions need the shape [B, 2], not {list(at.shape)}.")
        if size is None and not self.domain.one_size:
            raise InputError(f"{self.label} serves a range of sizes: pass `size`, in metres.")
        if side not in (None, *SIDES):
            raise InputError(f"side={side!r}: choose top or bottom.")
        size = torch.as_tensor(self.domain.smallest if size is None else size).to(self.x)
        shape = self.domain.discs[0] if disc is None else disc
        face = self.domain.sides[0] if side is None else SIDES.index(side)
        faces = at.new_full((len(at),), face, dtype=torch.long)
        samples = Samples(
            at, size.expand(len(at), 2), faces.new_full((len(at),), shape) > 0, faces, faces
        )
        self.domain.check_parts(samples.footprints(), self.label)
        room = self.bounds[1] * (1 + 1e-5) - samples.size / 2
        if not ((at - self.bounds[0]).abs() <= room).all():
            raise InputError("A position puts the part off the plate. Positions are in metres.")
        return samples

    def forward(
        self, at: Tensor, size: Any = None, side: str | None = None, disc: bool | None = None
    ) -> Tensor:
        """The rise that each part adds to its own face, decoded from the latent mean; NaN off
        the plate."""
        fields = self.decode(self.encode(self.samples(at, size, side, disc))[0])
        return fields if self.domain.plate.plain else fields + 0 * self.background[0]

    def save(self, path: str | Path) -> None:
        header = model_file.Header(self.domain, self.settings, self.record)
        model_file.write(Path(path), header, self.state_dict())

    @staticmethod
    def load(path: str | Path | None = None, decoder: str | None = None) -> "Surrogate":
        """Open a model file, or the shipped one for the paper's plate. A model with a decoder of
        your own opens only if `decoder` names that class, since a file never chooses an import."""
        file = SHIPPED if path is None else Path(path)
        header, weights = model_file.read(file)
        stored = header.settings.decoder.get("_target_")
        if stored and stored != decoder:
            raise InputError(
                f"{file} was trained with the decoder {stored!r}. If you trust that code, name it: "
                f"model.decoder._target_={stored} (in Python, decoder={stored!r})."
            )
        with torch.random.fork_rng(devices=[]), torch.device("cpu" if stored else "meta"):
            model = Surrogate(header.domain, header.settings)
        try:
            model.load_state_dict(weights, assign=True)
        except RuntimeError:
            raise InputError(
                f"{file}: its weights do not fit its network. Train it again."
            ) from None
        model.record = header.record
        model.label = "The shipped model" if path is None else str(path)
        return model.eval().requires_grad_(False)
