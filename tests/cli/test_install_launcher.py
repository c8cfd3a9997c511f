"""`sparse-life install-launcher`, in temporary XDG directories."""

import shutil
import subprocess
import sys

import pytest

from sparse_life.__main__ import main

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the launcher is for Linux")


@pytest.fixture(autouse=True)
def data_directory(tmp_path, monkeypatch):
    for name in "DATA_HOME", "DATA_DIRS", "CONFIG_HOME", "CONFIG_DIRS":
        monkeypatch.setenv(f"XDG_{name}", str(tmp_path / name))
    return tmp_path / "DATA_HOME"


def test_remove_deletes_installed_files(data_directory, capsys):
    assert main(["install-launcher"]) == main(["install-launcher"]) == 0
    assert ".rle .mc .cells .lif .life .mcl" in capsys.readouterr().out
    suffixes = {path.suffix for path in data_directory.rglob("sparse-life.*")}
    assert suffixes == {".desktop", ".svg", ".xml"}
    assert main(["install-launcher", "--remove"]) == main(["install-launcher", "--remove"]) == 0
    assert capsys.readouterr().out == "Removed the launcher.\nNo launcher is installed.\n"
    assert not list(data_directory.rglob("sparse-life.*"))


@pytest.mark.parametrize(
    ("interpreter", "expected_command"),
    [
        ("/my Zoë/python", '"/my Zoë/python"'),
        ('/$a"b\\c/python', r'"/\\$a\\"b\\\\c/python"'),
        ("/100%/python", 'env "/100%%/python"'),
    ],
)
def test_interpreter_path_is_quoted(data_directory, monkeypatch, interpreter, expected_command):
    monkeypatch.setattr(sys, "executable", interpreter)
    assert main(["install-launcher"]) == 0
    desktop_file = data_directory / "applications" / "sparse-life.desktop"
    assert f"\nExec={expected_command} -P " in desktop_file.read_text("utf-8")
    if shutil.which("desktop-file-validate"):
        assert subprocess.check_output(["desktop-file-validate", desktop_file]) == b""


def test_existing_association_is_kept(data_directory, tmp_path, capsys):
    for name, text in {
        "DATA_DIRS/mime/globs2": "50:image/x-other:*.lif\n50:image/rle:*.rle\n",
        "CONFIG_HOME/mimeapps.list": "[Default Applications]\nimage/x-other=other.desktop\n",
        "DATA_DIRS/applications/mimeinfo.cache": "[MIME Cache]\nimage/rle=viewer.desktop;\n",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    assert main(["install-launcher"]) == 0
    assert "Still associated with another program: .lif\n" in capsys.readouterr().out
    mime_package = (data_directory / "mime" / "packages" / "sparse-life.xml").read_text()
    assert '"*.lif"' not in mime_package


def test_unwritable_directory_is_reported(data_directory, capsys):
    data_directory.write_text("")
    assert main(["install-launcher"]) == 1
    assert f"cannot write {data_directory}" in capsys.readouterr().err


@pytest.mark.parametrize("platform", ["win32", "darwin"])
def test_other_platform_is_unsupported(monkeypatch, capsys, platform):
    monkeypatch.setattr("sparse_life.launcher.sys", type("FakeSys", (), {"platform": platform}))
    assert main(["install-launcher"]) == 1
    assert "supports only Linux" in capsys.readouterr().err
