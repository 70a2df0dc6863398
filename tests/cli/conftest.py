import pytest

from heatvae.cli.main import run


@pytest.fixture
def heatvae(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty working folder, and gives its status and standard error."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        capsys.readouterr()
        return run([str(each) for each in arguments]), capsys.readouterr().err

    return command
