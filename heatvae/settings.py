"""Every setting, with its default. They are the schema and the base of `conf/`."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from annotated_types import Ge, Gt, Interval
from pydantic import AfterValidator, ConfigDict, TypeAdapter, ValidationError

from heatvae.errors import InputError

MODEL_FILE = "surrogate.safetensors"


def one_of(*choices: Any) -> AfterValidator:
    def check(value: Any) -> Any:
        if value not in choices:
            raise ValueError(f"choose one of {', '.join(map(str, choices))}")
        return value

    return AfterValidator(check)


Count = Annotated[int, Interval(ge=1, le=10**9)]
Size = Annotated[int, Interval(ge=1, le=8192)]
Positive = Annotated[float, Gt(0)]
NotNegative = Annotated[float, Ge(0)]
Name = Annotated[Any, AfterValidator(lambda name: name if name is None else str(name))]
Switch = Annotated[Any, one_of("auto", True, False)]


@dataclass
class ModelSettings:
    architecture: Annotated[str, one_of("separable", "paper")] = "separable"
    latent: Annotated[int, Interval(ge=2, le=8192)] = 64
    beta: NotNegative = 1e-6
    kl: Annotated[str, one_of("mean", "sum")] = "mean"
    freeze_decoder: bool = False
    width: Size = 96
    depth: Annotated[int, Interval(ge=0, le=64)] = 2
    rank: Size = 16
    harmonics: Size = 40
    channels: Annotated[int, Interval(ge=16, le=4096)] = 512
    scale_fields: bool = True
    decoder: dict[str, Any] = field(default_factory=lambda: {"_target_": None})


@dataclass
class DataSettings:
    fields: Annotated[str, one_of("exact", "images")] = "exact"
    grid: Annotated[int, Interval(ge=2, le=4096)] | None = None
    batch: Size = 48
    reuse: Size | None = None
    validation: Size = 256
    test: Annotated[int, Interval(ge=1, le=10**6)] = 2000
    size_range: Annotated[float, Interval(ge=1, le=10)] = 1.0


@dataclass
class StageSettings:
    """`decay` is `polynomial`, to zero, or `step`: x0.7 after every ten of the `epochs`."""

    steps: Count
    lr: Positive
    optimizer: Annotated[str, one_of("soap", "adam")] = "soap"
    decay: Annotated[str, one_of("polynomial", "step")] = "polynomial"
    epochs: Count = 20


@dataclass
class TrainSettings:
    budget: Annotated[float, Interval(gt=0, le=1000)] = 1.0
    ae: StageSettings = field(default_factory=lambda: StageSettings(600, 5e-3, epochs=10))
    vae: StageSettings = field(default_factory=lambda: StageSettings(6000, 3e-3))
    peak_weight: NotNegative = 0.005
    pixel_weight: NotNegative = 0.002
    pretrain: bool = True
    init: str | None = None
    restarts: Annotated[int, Interval(ge=0, le=100)] = 3
    cache: str | None = None


@dataclass
class TrainerSettings:
    accelerator: Annotated[str, one_of("auto", "cpu", "cuda")] = "auto"
    devices: Annotated[int, Interval(ge=1, le=64)] = 1
    precision: Annotated[str, one_of("auto", "32-true", "bf16-mixed")] = "auto"
    compile: Switch = "auto"
    progress: Switch = "auto"
    checkpoint_seconds: NotNegative = 20.0


@dataclass
class LoggerSettings:
    """`wandb: auto` makes a run for training, for sweep jobs, and whenever `mode` is online."""

    wandb: Switch = "auto"
    mode: Annotated[str, one_of("offline", "online")] = "offline"
    project: str = "heatvae"
    entity: str | None = None
    group: str | None = None


@dataclass
class SearchSettings:
    """A value left as None is chosen from the case and the engine."""

    method: Annotated[str, one_of("population", "paper")] = "population"
    starts: Size | None = None
    steps: Count | None = None
    seconds: Positive | None = None
    polish: bool | None = None
    lr_floor: Positive | None = None


@dataclass
class SeriesSettings:
    tolerance: Annotated[float, Interval(ge=1e-8, le=1e-3)] = 1e-6


@dataclass
class InferSettings:
    """`noise` is one reading's standard deviation in K. `face` is the one whose h is fitted, by
    default the better cooled; `part` is the source to find, by default the one with no position."""

    noise: Annotated[float, Interval(ge=1e-6, le=1e3)] = 0.1
    fit: Annotated[str, one_of("power", "cooling", "position")] = "power"
    face: Annotated[str, one_of("auto", "top", "bottom")] = "auto"
    part: Name | None = None
    load_case: Name | None = None


@dataclass
class SensorSettings:
    keep: bool = False
    under_parts: bool = True


@dataclass
class Settings:
    __pydantic_config__ = ConfigDict(
        revalidate_instances="always", allow_inf_nan=False, extra="forbid"
    )

    seed: Annotated[int, Interval(ge=0, lt=2**32)] = 0
    engine: Annotated[str, one_of("auto", "series", "mesh", "images", "surrogate")] = "auto"
    recipe_name: str = "fast"
    series: SeriesSettings = field(default_factory=SeriesSettings)
    model: ModelSettings = field(default_factory=ModelSettings)
    data: DataSettings = field(default_factory=DataSettings)
    train: TrainSettings = field(default_factory=TrainSettings)
    trainer: TrainerSettings = field(default_factory=TrainerSettings)
    logger: LoggerSettings = field(default_factory=LoggerSettings)
    search: SearchSettings = field(default_factory=SearchSettings)
    infer: InferSettings = field(default_factory=InferSettings)
    sensors: SensorSettings = field(default_factory=SensorSettings)


_ADAPTER = TypeAdapter(Settings)


def checked(values: "Settings | dict[str, Any]") -> Settings:
    """Validated settings; a wrong value raises an InputError that names its key."""
    try:
        return _ADAPTER.validate_python(values)
    except ValidationError as error:
        first = error.errors()[0]
        reason = first["msg"].removeprefix("Value error, ")
        if first["type"] == "unexpected_keyword_argument":
            reason = "There is no such setting"
        key = ".".join(map(str, first["loc"]))
        raise InputError(f"{key}={first['input']}: {reason[0].lower()}{reason[1:]}.") from None
