"""The space that standard packages take: nominal body and leads, without the solder pads."""

import re
from functools import lru_cache

from heatvae.case.model import Point

# Two-terminal parts lie along x in every common library. Sizes are in mm.
_CHIPS = {
    "01005": (0.4, 0.2),
    "0201": (0.6, 0.3),
    "0402": (1.0, 0.5),
    "0603": (1.6, 0.8),
    "0805": (2.0, 1.25),
    "1206": (3.2, 1.6),
    "1210": (3.2, 2.5),
    "1812": (4.5, 3.2),
    "2010": (5.0, 2.5),
    "2220": (5.7, 5.0),
    "2512": (6.3, 3.2),
}
_DIODES = {
    "sod-?882|dfn1006": (1.0, 0.6),
    "sod-?523": (1.6, 0.8),
    "sod-?323": (2.5, 1.3),
    "sod-?123": (3.7, 1.6),
    "sma|do-?214ac": (5.2, 2.7),
    "smb|do-?214aa": (5.4, 3.6),
    "smc|do-?214ab": (7.9, 5.9),
}
# Libraries disagree on which way these point at rotation 0, so each takes its longer side squared.
_SQUARES = {
    "sot-?3[256]3|sc-?70": 2.2,
    "t?sot-?23": 3.0,
    "sot-?89": 4.5,
    "msop-?(8|10)": 4.9,
    "soic-?8|sop?-?8": 6.0,
    "tssop-?(8|14|16|20)": 6.5,
    "sot-?223": 7.0,
    "soic-?14|sop?-?14": 8.7,
    "soic-?16|sop?-?16": 9.9,
    "d2pak|ddpak|to-?263": 15.3,
    "dpak|to-?252": 10.0,
}
# What the gull wings of two opposite sides add.
_LEADS, _WIDE_LEADS = 2.1, 2.8

_NUMBER = r"(\d{1,3}(?:\.\d+)?)"
_METRIC_CHIP = re.compile(r"_(\d\d)(\d\d)metric")
_CHIP = re.compile(rf"(?:[rcldf]|fb|led|res|cap|ind|fuse)?[_ -]?({'|'.join(_CHIPS)})(?:[_ -].*)?")
_KICAD_SIZE = re.compile(rf"_{_NUMBER}x{_NUMBER}mm")
_EASYEDA_SIZE = re.compile(rf"[_-](?:l|w|ls){_NUMBER}(?=-|$)")


@lru_cache(maxsize=4096)
def standard_body(package: str) -> Point | None:
    """In metres at rotation 0, from the size in the name or else from the package's family."""
    name = package.lower().rpartition(":")[2]
    size = _from_dimensions(name) or _from_family(name)
    return (size[0] * 1e-3, size[1] * 1e-3) if size and min(size) > 0 else None


def _from_dimensions(name: str) -> Point | None:
    if chip := _METRIC_CHIP.search(name):
        return int(chip[1]) / 10, int(chip[2]) / 10
    if len(lengths := _EASYEDA_SIZE.findall(name)) > 1:
        side = max(map(float, lengths))
        return side, side
    if size := _KICAD_SIZE.search(name):
        width, height = float(size[1]), float(size[2])
        family = name[: size.start()]
        if "qfp" in family:
            return width + _LEADS, height + _LEADS
        if re.search(r"soic|sop|\bso-", family):
            return width + (_WIDE_LEADS if width > 5 else _LEADS), height
        if re.search(r"qfn|dfn|son|lga|bga|csp", family):
            return width, height
    return None


def _from_family(name: str) -> Point | None:
    if chip := _CHIP.fullmatch(name):
        return _CHIPS[chip[1]]
    for family, size in _DIODES.items():
        if re.fullmatch(rf"(d_|diodes_)?({family})(f|fl|-\d)?", name):
            return size
    for family, side in _SQUARES.items():
        if re.match(rf"({family})(?![\dw])", name):
            return side, side
    return None
