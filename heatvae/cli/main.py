"""Arguments in, exit status out."""

import gc
import os
import sys
from collections.abc import Sequence

from heatvae.cli.arguments import parse
from heatvae.errors import HeatvaeError


def run(argv: Sequence[str]) -> int:
    try:
        arguments = parse(argv)
        if arguments.command == "cases":
            return _cases(arguments.name)
        from heatvae.cli.dispatch import dispatch

        return dispatch(arguments)
    except HeatvaeError as error:
        print(f"heatvae: {error}", file=sys.stderr)
        return error.exit_status
    except BrokenPipeError:
        return 0
    except OSError as error:
        where = f" {error.filename}" if error.filename else ""
        advice = "Free some space or give another --out, and run it again."
        print(f"heatvae: cannot write{where}: {error.strerror}. {advice}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("heatvae: interrupted. The same command and --out go on from here.", file=sys.stderr)
        return 130


def _cases(name: str | None) -> int:
    from heatvae.case import builtin

    if name is not None:
        print(builtin.text(name), end="")
        return 0
    names = builtin.names()
    for each, description in names.items():
        print(f"{each:{max(map(len, names))}}  {description}")
    return 0


def main() -> int:
    # Importing torch makes a million lasting objects; scanning them is a quarter of a short run.
    gc.set_threshold(200_000, 20, 20)
    # OpenMP threads that spin for long make small tensor steps ten times slower on a busy machine.
    os.environ.setdefault("GOMP_SPINCOUNT", "20000")
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    status = run(sys.argv[1:])
    gc.freeze()
    return status
