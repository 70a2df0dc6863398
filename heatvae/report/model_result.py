"""What `train` and `evaluate` return."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from heatvae.report.layout_result import FORMAT
from heatvae.surrogate.evaluation import Evaluation
from heatvae.surrogate.model import Surrogate


@dataclass(repr=False)
class ModelResult:
    """`seconds` is the time that this call spent training."""

    model: Surrogate
    evaluation: Evaluation
    seconds: float | None = None

    def __repr__(self) -> str:
        from heatvae.report.summary import model_summary

        return model_summary(self)

    @property
    def metrics(self) -> dict[str, float]:
        return self.evaluation.metrics

    def headline(self) -> dict[str, float]:
        """This job's row in a sweep's table."""
        return self.metrics | ({} if self.seconds is None else {"seconds": round(self.seconds, 1)})

    def save(self, folder: str | Path) -> None:
        from heatvae.report.folder import write_model_result

        write_model_result(self, Path(folder))

    def to_dict(self) -> dict[str, Any]:
        """The content of result.json."""
        return {
            "format": FORMAT,
            "errors": self.metrics,
            "positions": len(self.evaluation.at),
            "power": self.model.power,
            "weights": sum(weight.numel() for weight in self.model.parameters()),
            "seconds": self.seconds,
            "model": asdict(self.model.settings),
            "training": {key: v for key, v in self.model.record.items() if key != "errors"},
        }
