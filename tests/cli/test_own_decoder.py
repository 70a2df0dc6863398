import sys
from pathlib import Path

from tests.cli.runs import TINY, offline_runs, table

SOURCE = """
from torch import nn

class Decoder(nn.Module):
    def __init__(self, latent, crash=False):
        super().__init__()
        self.rows, self.crash = nn.Linear(latent, 128), crash

    def forward(self, z):
        if self.crash and self.training:
            raise RuntimeError("my own bug")
        return self.rows(z)[:, :, None].expand(-1, -1, 128)
"""
TARGET = "model.decoder._target_=my_decoder.Decoder"


def test_a_decoder_is_trained_by_name_and_again_after_an_edit(heatvae, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("my_decoder.py").write_text(SOURCE)
    command = ["train", "-m", TARGET, *TINY, "--out", "out"]
    good, crashed = (Path(f"out/model.decoder.crash={each}") for each in (False, True))

    assert heatvae(*command, "+model.decoder.crash=true,false")[0] == 1
    assert [row["status"] for row in table(Path("out/sweep.csv"))] == ["failed", "done"]
    assert "my own bug" in (crashed / "error.txt").read_text()
    assert [each.exit_code for each in offline_runs(crashed)] == [1]

    del sys.modules["my_decoder"]
    status, error = heatvae("evaluate", good)
    assert (status, TARGET in error) == (2, True)
    assert "my_decoder" not in sys.modules  # The file alone imported nothing.
    assert heatvae("solve", "paper-3", "--model", good, TARGET)[0] == 0

    command += ["+model.decoder.crash=false", "logger=csv"]
    assert "1 already done" in heatvae(*command)[1]
    del sys.modules["my_decoder"]
    Path("my_decoder.py").write_text(SOURCE.replace("self.rows(z)", "self.rows(z.tanh())"))
    status, error = heatvae(*command)
    del sys.modules["my_decoder"]
    assert (status, "0 already done" in error) == (0, True)
    assert len(list(Path("out/autoencoders").glob("*/*.ckpt"))) == 2
