import pytest

from bench.fitting.__main__ import main


def test_it_refuses_to_fit_to_the_bundled_voices(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["fitting"])
    with pytest.raises(SystemExit):
        main()
    assert "give real speech" in capsys.readouterr().err
