import zipfile

import pytest

from stochloc import ToolError
from stochloc.files.models import FACE


@pytest.fixture(autouse=True)
def offline(tmp_path, monkeypatch):
    monkeypatch.setenv("STOCHLOC_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))


def test_a_failed_fetch_names_the_package():
    with pytest.raises(ToolError, match="could not fetch mediapipe"):
        FACE.read()


def test_other_weights_are_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "mediapipe-0.10.21-py3-none-any.whl", "w") as wheel:
        info = "mediapipe-0.10.21.dist-info"
        wheel.writestr(
            f"{info}/METADATA", "Metadata-Version: 2.1\nName: mediapipe\nVersion: 0.10.21"
        )
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0")
        wheel.writestr(FACE.member, "other weights")
    with pytest.raises(ToolError, match="not the one expected"):
        FACE.read()
