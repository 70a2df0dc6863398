"""The command line's grammar. Paths are plain arguments, so they need no Hydra quoting."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from heatvae.errors import InputError

COMMANDS = {
    "solve": "the temperatures of a layout",
    "optimize": "a legal layout that runs cooler",
    "infer": "powers, junctions and the peak from temperature sensors",
    "sensors": "where to put temperature sensors",
    "train": "a surrogate: the AE, then the VAE on its decoder",
    "evaluate": "a surrogate's errors against exact physics",
    "dashboard": "create the W&B dashboard for a project",
    "cases": "list the built-in cases, or print one to edit",
}
EXAMPLES = {
    "solve": "heatvae solve mosfets case.ambient=55",
    "optimize": "heatvae optimize mosfets search.seconds=30",
    "infer": "heatvae infer board.yaml log.csv infer.noise=0.2",
    "sensors": "heatvae sensors mosfets 12",
    "train": "heatvae train -m model.beta=1e-3,1e-5 seed=0,1 hydra/launcher=joblib",
    "evaluate": "heatvae evaluate outputs/my-sweep",
}
OVERRIDE = re.compile(r"~[\w./@]+$|[+~]{0,2}[\w./@*\[\] -]+=")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def parse(argv: Sequence[str]) -> argparse.Namespace:
    top = _Parser(
        prog="heatvae",
        description="Place heat sources on a cooled plate so that the hottest point is coolest.",
        epilog="commands:\n" + "\n".join(f"  {name:10} {text}" for name, text in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    top.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="takes --help too")
    top.add_argument("--version", action=_Version, nargs=0, help="print the version")
    command = top.parse_args(argv[:1] or ["--help"]).command
    arguments = _command_parser(command).parse_intermixed_args(argv[1:])
    arguments.command = command
    if command == "evaluate" and _is_override(arguments.model):
        arguments.model, arguments.overrides = None, [arguments.model, *arguments.overrides]
    for text in getattr(arguments, "overrides", ()):
        if not OVERRIDE.match(text):
            form = "key=value, or --case CASE" if command == "train" else "key=value"
            raise InputError(
                f"{text!r} is not a setting; write {form}. See `heatvae {command} --help`."
            )
    return arguments


def user_path(text: str) -> Path:
    """The shell leaves the tilde in `--out=~/runs` and `train.cache=~/ae` as it is."""
    return Path(text).expanduser() if text.startswith("~/") else Path(text)


def _is_override(text: str | None) -> bool:
    """A job's folder has `=` in its name, so a path that exists or looks like one is a model."""
    if text is None or Path(text).exists() or text.endswith(".safetensors"):
        return False
    return bool(OVERRIDE.match(text))


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"heatvae {version('heatvae')}")
        parser.exit()


def _command_parser(command: str) -> argparse.ArgumentParser:
    example = f"example: {EXAMPLES[command]}" if command in EXAMPLES else None
    parser = _Parser(prog=f"heatvae {command}", description=COMMANDS[command], epilog=example)
    parser.set_defaults(case=None, model=None, parts=[], placement=[], readings=None, count=None)
    parser.set_defaults(mirrored_bottom=False, trace_load_cases=False)
    add = parser.add_argument
    if command == "cases":
        add("name", nargs="?", metavar="NAME")
        return parser
    if command == "dashboard":
        add("entity", metavar="ENTITY", help="your W&B user or team; this command goes online")
        add("--project", default="heatvae")
        return parser

    case_help = "a YAML file, or a name from `heatvae cases`"
    if command == "train":
        add("--case", default="paper-3", metavar="CASE", help=f"{case_help} (default: paper-3)")
    elif command == "evaluate":
        add("model", nargs="?", metavar="MODEL", help="a model file or a sweep's folder")
    else:
        add("case", metavar="CASE", help=case_help)
        if command == "infer":
            add("readings", metavar="READINGS", help="a column for each named probe; - streams")
        elif command == "sensors":
            add("count", type=int, metavar="N", help="how many sensors to place")
        add("--model", metavar="FILE", help="use a trained surrogate, or each one in a sweep")
    if command != "evaluate":
        add(
            "--parts", action="append", metavar="TABLE", help="powers and sizes: CSV, xlsx, .ptrace"
        )
        add("--placement", action="append", metavar="FILE", help="a pick-and-place export or .flp")
        add(
            "--mirrored-bottom", action="store_true", help="the export negates x on the bottom side"
        )
        add("--trace-load-cases", action="store_true", help="each .ptrace row is a load case")
    add(
        "overrides",
        nargs="*",
        default=[],
        metavar="key=value",
        help="settings; case.KEY= edits the case",
    )
    add("--out", type=user_path, metavar="DIR", help="default: a new folder under outputs/")
    add("-m", "--multirun", action="store_true", help="sweep over values such as seed=0,1,2")
    add("--show-config", action="store_true", help="print every setting, and stop")
    return parser
