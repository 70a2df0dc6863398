"""Runs each page's `sh` and `python` blocks in order, in an empty folder.

`<!-- file: NAME -->` before a block saves it under that name, and `<!-- not run: WHY -->` skips it.
Files that a page leaves to the reader come from `tests/docs_files/PAGE/`.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(?:<!-- (file|not run): ([^\n]*) -->\n)?```(\w*)\n(.*?)^```", re.S | re.M)
BRIEF = "train.ae.steps=2 train.vae.steps=2 data.test=5 data.validation=4 train.budget=1"
HEATVAE = f"""heatvae() {{
  if [ "$1" = train ]; then set -- "$@" {BRIEF}; fi
  python -m heatvae "$@"
}}
"""


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text(encoding="utf-8")), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@pytest.mark.docs
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_examples_run(page, tmp_path):
    if (given := Path(__file__).with_name("docs_files") / page.stem).exists():
        shutil.copytree(given, tmp_path, dirs_exist_ok=True)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for mark, name, language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if mark == "file":
            (tmp_path / name).write_text(text, encoding="utf-8")
        elif not mark and language in ("sh", "python"):
            shell = ["bash", "-euo", "pipefail", "-c", HEATVAE + text]
            done = subprocess.run(
                shell if language == "sh" else [sys.executable, "-c", text],
                cwd=tmp_path,
                env=os.environ | {"PATH": path},
                capture_output=True,
                text=True,
            )
            assert done.returncode == 0, f"{text}\n{done.stderr}"
