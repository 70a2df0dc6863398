"""The `rules` section as Rules, with part names turned into indices."""

from collections.abc import Mapping
from itertools import product

from heatvae.case.limits import LENGTH_RANGE, MAX_CONNECTIONS, MAX_WEIGHT
from heatvae.case.model import Keepout, MaxDistance, Net, Rules
from heatvae.case.refusal import BadKeyError, Key, suggestion
from heatvae.case.scale import Scale
from heatvae.case.schema import RulesSpec

Names = Mapping[str, list[int]]


def build_rules(spec: RulesSpec, scale: Scale, by_name: Names) -> Rules:
    """The name that copies share stands for all of them."""
    max_wirelength = None
    if spec.max_wirelength is not None:
        key = ("rules", "max_wirelength")
        if not spec.nets:
            raise BadKeyError(key, "has no nets to limit; add rules.nets, or remove it")
        max_wirelength = scale.length(spec.max_wirelength, key, (0, LENGTH_RANGE[1] * MAX_WEIGHT))
    return Rules(
        clearance=scale.distance(spec.clearance, ("rules", "clearance")),
        margin=scale.distance(spec.margin, ("rules", "margin")),
        keepouts=tuple(
            Keepout(scale.shape(keepout, ("rules", "keepouts", index)), keepout.side)
            for index, keepout in enumerate(spec.keepouts)
        ),
        max_distance=_max_distances(spec, scale, by_name),
        nets=_nets(spec, by_name),
        max_wirelength=max_wirelength,
        lattice=spec.lattice,
    )


def _indices(name: str, by_name: Names, key: Key) -> list[int]:
    if name not in by_name:
        raise BadKeyError(key, f"no part is named {name}; {suggestion(name, by_name)}")
    return by_name[name]


def _require_few(connections: int, key: Key) -> None:
    if connections > MAX_CONNECTIONS:
        raise BadKeyError(key, f"makes over {MAX_CONNECTIONS:,} connections; name fewer parts")


def _max_distances(spec: RulesSpec, scale: Scale, by_name: Names) -> tuple[MaxDistance, ...]:
    rules: list[MaxDistance] = []
    for index, rule in enumerate(spec.max_distance):
        key = ("rules", "max_distance", index, "between")
        ones, others = (_indices(name, by_name, key) for name in rule.between)
        _require_few(len(rules) + len(ones) * len(others), key)
        same = ones == others
        pairs = [(a, b) for a, b in product(ones, others) if (a < b if same else a != b)]
        if not pairs:
            raise BadKeyError(key, "names one part twice; name two parts")
        distance = scale.distance(rule.distance, (*key[:-1], "distance"))
        rules += [MaxDistance(pair, distance) for pair in pairs]
    return tuple(rules)


def _nets(spec: RulesSpec, by_name: Names) -> tuple[Net, ...]:
    nets, pins = [], 0
    for index, net in enumerate(spec.nets):
        key = ("rules", "nets", index, "parts")
        names = dict.fromkeys(net.parts)
        parts = tuple({part: None for name in names for part in _indices(name, by_name, key)})
        if len(parts) < 2:
            raise BadKeyError(key, "connects only one part; name two or more")
        pins += len(parts)
        _require_few(pins, key)
        nets.append(Net(parts, net.weight))
    return tuple(nets)
