import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from heatvae.case import builtin
from heatvae.cli.config import configure
from heatvae.settings import Settings
from heatvae.surrogate.model import SHIPPED
from tests.cli.runs import QUICK_SEARCH, snapshot

BAD_INPUT = [
    ("solve misspelt.yaml", "misspelt.yaml: unknown key 'ambiant'; did you mean 'ambient'"),
    ("solve paper-3 sead=1", "Did you mean seed?"),
    ("solve paper-3 case.plate.layers.0.k=-3", "plate.layers.0.k: got -3"),
    ("solve paper-3 case.parts.0.at=[0.7,0]", "S1"),
    ("solve paper-3 case.plate.cooling={}", "no path to leave"),
    ("solve paper-3 --model gone.safetensors", "gone.safetensors: there is no such model file"),
    ("solve paper-3 -m seed=0,1 --model gone", "gone: there is no such model file"),
    ("solve paper-3 --model cut.safetensors", "cut.safetensors is cut off"),
    ("solve mosfets --model paper.safetensors", "trained for another plate"),
    ("solve paper-3 --model .", "holds no surrogate.safetensors"),
    ("solve", "required: CASE"),
    ("solve paper-3 seed=x", "seed=x"),
    ("solve paper-3 seed=1,2", "Add -m"),
    ("solve paper-3 -m seed=range(1,5,0)", "list the values"),
    ("solve paper-3 -m seed=range(80) model.latent=range(80)", "over 5,000 jobs"),
    ("solve paper-3 -m seed=0,1 case.ambiant=1", "did you mean 'ambient'"),
    ("solve paper-3 hydra.run.dir=x", "--out"),
    ("solve paper-3 --out misspelt.yaml", "a file has that name"),
    ("solve paper-3 --out misspelt.yaml/x", "cannot be the output folder"),
    ("train mosfets", "--case CASE"),
    ("train experiment=betta --show-config", "beta decoder density latent"),
    ("train -m seed=0,1 model.decoder._target_=gone.Decoder", "cannot be imported"),
    ("train -m seed=0,1 model.decoder._target_=3", "cannot be imported"),
    ("evaluate paper.safetensors case.ambient=2", "the model's own plate"),
]


@pytest.mark.parametrize(("command", "message"), BAD_INPUT, ids=[row[0] for row in BAD_INPUT])
def test_bad_input_gets_status_2_and_one_message(heatvae, command, message):
    Path("misspelt.yaml").write_text(builtin.text("paper-3").replace("ambient", "ambiant"))
    Path("paper.safetensors").symlink_to(SHIPPED)
    Path("cut.safetensors").write_bytes(SHIPPED.read_bytes()[:-100])
    status, error = heatvae(*command.split())
    assert status == 2
    assert message in error
    assert error.count("\n") == 1
    assert not list(Path().glob("outputs/*"))


def test_no_legal_layout_gets_status_3(heatvae):
    status, error = heatvae("optimize", "paper-3", "case.rules.clearance=9")
    assert status == 3
    assert "rules.clearance" in error


def test_paths_and_text_need_no_quoting(heatvae):
    folder = Path("é [1], a=b ${c} 'd'")
    folder.mkdir()
    (folder / "case.yaml").write_text(builtin.text("paper-3"), encoding="utf-8")
    (folder / "surrogate.safetensors").symlink_to(SHIPPED)
    paths = [f"train.cache={folder}", f"train.init={folder}/surrogate.safetensors"]
    command = ["solve", folder / "case.yaml", "--model", folder, "case.name=Café [2]", *paths]
    assert heatvae(*command, "-m", "logger=csv", "--out", folder / "out")[0] == 0
    result = json.loads((folder / "out/job/result.json").read_bytes())
    assert (result["engine"], result["case"]) == ("surrogate", "Café [2]")
    train = yaml.safe_load((folder / "out/job/config.yaml").read_bytes())["train"]
    assert [f"train.{key}={train[key]}" for key in ("cache", "init")] == paths
    assert set(Path().iterdir()) == {folder}


@pytest.mark.parametrize(
    ("name", "sweep"), [("layout.yaml", []), ("config.yaml", []), ("sweep.csv", ["-m"])]
)
def test_an_input_is_never_replaced(heatvae, name, sweep):
    Path(name).write_text(builtin.text("paper-3"))
    before = snapshot(Path().iterdir())
    status, error = heatvae("optimize", name, *QUICK_SEARCH, *sweep, "--out", Path.cwd())
    assert (status, "is an input" in error) == (2, True)
    assert snapshot(Path().iterdir()) == before


def test_the_defaults_in_python_are_those_of_conf():
    assert configure() == Settings()


@pytest.mark.parametrize("arguments", [["--help"], ["train", "--help"], ["cases"]])
def test_help_and_cases_import_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "heatvae", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "heatvae.cli.main" in imported
    assert not imported & {"torch", "numpy", "hydra", "lightning", "wandb"}


def test_a_search_ends_with_nothing_on_standard_error(tmp_path):
    command = [sys.executable, "-m", "heatvae", "optimize", "paper-3", "--out", str(tmp_path)]
    assert not subprocess.run(command, capture_output=True, text=True, check=True).stderr
