import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from stochloc.eda.cache import cached


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("STOCHLOC_CACHE", str(tmp_path / "a cache"))


def test_keys_name_folders_without_running_together():
    folders = [
        cached("kind", key, lambda _: None) for key in (["ab", "c"], ["a", "bc"], ["ab", b"c"])
    ]
    assert folders[0] == folders[2] != folders[1]


def test_an_interrupted_build_leaves_nothing_to_the_next():
    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cached("kind", ["key"], interrupted)
    folder = cached("kind", ["key"], lambda folder: (folder / "whole").touch())
    assert [path.name for path in folder.glob("[!.]*")] == ["whole"]


def test_two_runs_at_once_build_once():
    builds = []

    def build(folder):
        builds.append(folder)
        time.sleep(0.1)
        (folder / "out").write_text("whole")

    with ThreadPoolExecutor(2) as pool:
        texts = pool.map(lambda _: (cached("kind", ["key"], build) / "out").read_text(), range(2))
    assert (list(texts), len(builds)) == (["whole", "whole"], 1)
