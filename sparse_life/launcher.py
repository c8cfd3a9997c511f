"""The current user's menu entry and file associations, in the freedesktop.org formats."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import platformdirs

from .errors import ExecutionError, FileAccessError, UnsupportedError
from .identity import APPLICATION_ID, APPLICATION_NAME, ICON_PATH
from .storage.atomic_write import write_file_atomically
from .storage.paths import format_os_error

EXTENSIONS = ".rle", ".mc", ".cells", ".lif", ".life", ".mcl"
MIME_TYPE = "application/x-sparse-life-pattern"

_DESKTOP_FILE = Path("applications", f"{APPLICATION_ID}.desktop")
_MIME_PACKAGE_FILE = Path("mime", "packages", f"{APPLICATION_ID}.xml")
_ICON_FILE = Path("icons", "hicolor", "scalable", "apps", f"{APPLICATION_ID}.svg")
_DATABASE_TOOLS = {"update-mime-database": "mime", "update-desktop-database": "applications"}
_TOOL_TIMEOUT_SECONDS = 60
# Utah Raster images are binary files that also end in .rle. The desktop tells the types apart by
# content, so each keeps its own program.
_RASTER_MIME_TYPE = "image/rle"
# The code of `sparse-life-gui`, whose directory depends on the installer and may not be in PATH.
_START_CODE = "from sparse_life.__main__ import open_window; raise SystemExit(open_window())"


class LauncherInstallation(NamedTuple):
    desktop_file: Path
    extensions: list[str]  # those of `EXTENSIONS` that no other program is associated with
    missing_tools: list[str]


def install_desktop_files() -> LauncherInstallation:
    """Write the menu entry, MIME type and icon under XDG_DATA_HOME, replacing earlier ones."""
    data_directory = _get_data_directory()
    foreign_extensions = _find_foreign_extensions()
    extensions = [extension for extension in EXTENSIONS if extension not in foreign_extensions]
    contents = {
        _ICON_FILE: ICON_PATH.read_bytes(),
        _MIME_PACKAGE_FILE: _format_mime_package(extensions).encode(),
        _DESKTOP_FILE: _format_desktop_entry(sys.executable).encode(),
    }
    for relative_path, content in contents.items():
        path = data_directory / relative_path
        with _convert_os_errors(f"cannot write {path}"):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_file_atomically(path, [content], is_gzipped=False)
    missing_tools = _update_databases(data_directory)
    return LauncherInstallation(data_directory / _DESKTOP_FILE, extensions, missing_tools)


def remove_desktop_files() -> bool:
    """Delete the files that `install_desktop_files` writes. Return False if there were none."""
    data_directory = _get_data_directory()
    paths = [data_directory / name for name in (_DESKTOP_FILE, _MIME_PACKAGE_FILE, _ICON_FILE)]
    existing_paths = [path for path in paths if os.path.lexists(path)]
    for path in existing_paths:
        with _convert_os_errors(f"cannot delete {path}"):
            path.unlink()
    if existing_paths:
        _update_databases(data_directory)
    return bool(existing_paths)


def _get_data_directory() -> Path:
    if sys.platform in ("win32", "darwin"):
        raise UnsupportedError(
            "install-launcher supports only Linux desktops; on Windows and macOS, create a"
            " shortcut to the sparse-life-gui program instead"
        )
    return platformdirs.user_data_path()


@contextmanager
def _convert_os_errors(prefix: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FileAccessError(f"{prefix}: {format_os_error(error)}") from None
    except FileAccessError as error:
        raise FileAccessError(f"{prefix}: {error}") from None


def _find_foreign_extensions() -> set[str]:
    """Return the extensions of the other MIME types that have an associated program."""
    directories = platformdirs.PlatformDirs()
    data_directories = list(directories.iter_data_paths())
    association_files = [
        path
        for directory in (
            *directories.iter_config_paths(),
            *(data_directory / "applications" for data_directory in data_directories),
        )
        for pattern in ("*mimeapps.list", "mimeinfo.cache")
        for path in directory.glob(pattern)
    ]
    associated_types = {line.partition("=")[0].strip() for line in _iter_lines(association_files)}
    glob_matches = (
        re.match(r"\d+:([^:]+):\*(\.[^:]+)", line)
        for line in _iter_lines(directory / "mime" / "globs2" for directory in data_directories)
    )
    foreign_types = associated_types - {MIME_TYPE, _RASTER_MIME_TYPE}
    return {match[2].lower() for match in glob_matches if match and match[1] in foreign_types}


def _iter_lines(paths: Iterable[Path]) -> Iterator[str]:
    for path in paths:
        with suppress(OSError):
            yield from path.read_text("utf-8", errors="replace").splitlines()


def _format_mime_package(extensions: list[str]) -> str:
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">',
        f'  <mime-type type="{MIME_TYPE}">',
        "    <comment>Game of Life pattern</comment>",
        '    <sub-class-of type="text/plain"/>',
        f'    <icon name="{APPLICATION_ID}"/>',
        *(f'    <glob pattern="*{extension}"/>' for extension in extensions),
        "  </mime-type>",
        f'  <mime-type type="{_RASTER_MIME_TYPE}">',
        '    <glob pattern="*.rle"/>',
        '    <magic><match type="big16" offset="0" value="0x52cc"/></magic>',
        "  </mime-type>",
        "</mime-info>",
    ]
    return "\n".join(lines) + "\n"


def _format_desktop_entry(interpreter: str) -> str:
    if not interpreter.isprintable():
        raise UnsupportedError(
            f"the interpreter's path {interpreter!r} has a control character or is not UTF-8"
        )
    # GLib looks up the program before it unescapes "%%".
    prefix = "env " if "%" in interpreter else ""
    command = f"{prefix}{_quote_argument(interpreter)} -P -c {_quote_argument(_START_CODE)} %F"
    lines = [
        "[Desktop Entry]",
        "Type=Application",
        f"Name={APPLICATION_NAME}",
        "Comment=Conway's Game of Life on an unbounded board",
        f"Exec={command}",
        f"Icon={APPLICATION_ID}",
        "Terminal=false",
        "Categories=Science;Math;",
        "Keywords=cellular;automaton;Conway;",
        f"MimeType={MIME_TYPE};",
        f"StartupWMClass={APPLICATION_ID}",
    ]
    return "\n".join(lines) + "\n"


def _quote_argument(argument: str) -> str:
    """Quote `argument` for an Exec key, which is unescaped as a string and then as a command."""
    escaped_argument = re.sub(r'["`$\\]', r"\\\g<0>", argument)
    return '"' + escaped_argument.replace("\\", "\\\\").replace("%", "%%") + '"'


def _update_databases(data_directory: Path) -> list[str]:
    """Rebuild the desktop's caches, and return the names of the tools that are not installed."""
    missing_tools = [tool for tool in _DATABASE_TOOLS if not shutil.which(tool)]
    for tool, subdirectory in _DATABASE_TOOLS.items():
        directory = data_directory / subdirectory
        if tool in missing_tools or not directory.is_dir():
            continue
        try:
            subprocess.run(
                [tool, directory], capture_output=True, check=True, timeout=_TOOL_TIMEOUT_SECONDS
            )
        except (OSError, subprocess.SubprocessError) as error:
            raise ExecutionError(f"{tool} failed: {error}") from None
    return missing_tools
