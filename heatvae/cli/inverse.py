"""`infer` on a live stream: one line of estimates out for every line of readings in."""

import sys
from collections import deque
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from heatvae.api.inverse import Estimator, thermal_case
from heatvae.cli.job import CONFIG_FILE, Job
from heatvae.cli.output_folder import output_folder
from heatvae.files import write_atomic
from heatvae.inverse.knowns import known_case, named_probes
from heatvae.inverse.readings import Probes, Readings
from heatvae.inverse.stream import Stream
from heatvae.report.inference import ASSUMPTION
from heatvae.report.inference_table import header_line, row_lines
from heatvae.report.wording import harmless

MOST_KEPT_ROWS = 200_000


def run_stream(job: Job, out: Path | None) -> int:
    """Standard output holds only the table. A stream may never end, so it gets a folder only on
    request, with its latest rows."""
    case = thermal_case(job.inputs.load())
    probes = Probes(named_probes(case))
    known_case(case, job.settings.infer)  # A bad case should not wait for the first line.
    if hasattr(sys.stdin, "reconfigure"):
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace", newline=None)
    with output_folder(out, job.command) if out else nullcontext() as folder:
        if folder:
            job.spare_inputs(folder)
        stream = Stream(sys.stdin, probes)
        blank = stream.blank()
        estimator = Estimator(case, blank.sensors, job.inputs.model, job.settings)
        columns = estimator.fit.columns
        print(*map(harmless, estimator.notes), ASSUMPTION, sep="\n", file=sys.stderr)
        print(header_line(columns, blank.headings), end="", flush=True)
        kept: deque[Readings] = deque(maxlen=MOST_KEPT_ROWS if folder else 0)
        with suppress(KeyboardInterrupt):  # The usual way to end a stream.
            for row, problem in stream:
                kept.append(row)
                (line,) = row_lines(columns, row, estimator.fit(row.values), problem)
                print(line, end="", flush=True)
        if folder and not all(np.isnan(row.values).all() for row in kept):
            carried = [[row.carried[k][0] for row in kept] for k in range(len(blank.headings))]
            values = np.vstack([row.values for row in kept])
            result = estimator(replace(blank, values=values, carried=carried))
            result.save(folder)
            write_atomic(folder / CONFIG_FILE, job.resolved())
            print(f"\n{result!r}\n\nReport: {folder / 'report.html'}", file=sys.stderr)
    return 0
