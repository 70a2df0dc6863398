"""Arguments in, exit status out."""

import gc
import os
import signal
import sys
from collections.abc import Sequence

from heatvae.cli.arguments import parse
from heatvae.errors import HeatvaeError
from heatvae.files import is_disk_full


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
        if is_disk_full(error):
            problem = f"cannot write: {error.strerror}. Free some space, and run it again."
        elif isinstance(error, PermissionError):
            problem = f"{error}. Change the permissions, or give another --out."
        else:
            raise
        print(f"heatvae: {problem}", file=sys.stderr)
        return 1
    except (KeyboardInterrupt, SystemExit) as error:
        # Lightning turns Ctrl-C into exit status 1, and SIGTERM into 0, as if the run were done.
        terminated = type(error).__name__ == "SIGTERMException"
        if not (terminated or KeyboardInterrupt in (type(error), type(error.__context__))):
            raise
        print("heatvae: interrupted. Training and sweeps resume with --out.", file=sys.stderr)
        return 128 + (signal.SIGTERM if terminated else signal.SIGINT)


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
    if "triton" not in sys.modules:  # It would report the objects left behind as leaks.
        gc.freeze()
    return status
