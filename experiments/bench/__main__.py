"""Time heatvae on fresh random inputs, beside its peers. Run nothing else meanwhile."""

import argparse
import json
from importlib import import_module

from experiments.bench.page import GROUPS, RESULTS, machine, section, write_page
from heatvae.files import write_atomic


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"of {', '.join(GROUPS)}; by default all")
    parser.add_argument("--store", action="store_true", help="rewrite docs/benchmarks.md")
    arguments = parser.parse_args()
    if unknown := set(arguments.groups) - set(GROUPS):
        parser.error(f"there is no group {unknown.pop()}; choose from {', '.join(GROUPS)}")
    for group in arguments.groups or GROUPS:
        module = import_module(f"experiments.bench.{group}")
        record = {"machine": machine(), "method": module.__doc__, "rows": list(module.rows())}
        print(section(group, record), flush=True)
        if arguments.store:
            write_atomic(RESULTS / f"{group}.json", json.dumps(record, indent=1) + "\n")
            write_page()


if __name__ == "__main__":
    main()
