import json

import pytest

from digifit_addon import cli


@pytest.fixture
def digifit(capfd, tmp_path, monkeypatch, quick_checks):
    """Run a command in tmp_path with --json, and give its result."""
    monkeypatch.chdir(tmp_path)

    def run(*words, code=0):
        capfd.readouterr()
        assert cli.main([*map(str, words), "--json"]) == code
        printed = capfd.readouterr()
        return {**json.loads(printed.out.splitlines()[-1]), "stderr": printed.err}

    return run
