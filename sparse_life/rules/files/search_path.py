"""The search path for rule files. A rule's name is never used as a path."""

import os
import re
import shutil
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import NamedTuple

import platformdirs
import webencodings

from ...errors import (
    ArgumentError,
    LimitError,
    add_error_context,
    escape_unprintable,
    offset_line_numbers,
    quote_text,
)
from ...values.limits import MAX_RULE_FILE_BYTES
from ...values.validation import as_list
from .rule_file import NoTransitionsError, RuleFile, read_rule_file


class RuleSource(NamedTuple):
    """A directory, zip or text in which rule files are looked up by file name."""

    description: str
    # Returns at most MAX_RULE_FILE_BYTES + 1 bytes of the named file, or None if it is absent.
    read_file: Callable[[str], bytes | None]
    is_embedded: bool = False


# The section heading to prepend, since Golly's legacy .table and .tree files have none.
_HEADING_BY_EXTENSION = {".rule": "", ".table": "@TABLE\n", ".tree": "@TREE\n"}
_RULE_LINE_REGEX = re.compile(r"^@RULE\b.*", re.MULTILINE)
_STYLE_SECTION_REGEX = re.compile(r"^[ \t]*+@(COLORS|NAMES|ICONS)", re.MULTILINE)


def create_directory_source(path: Path) -> RuleSource:
    def read_entry(name: str) -> bytes | None:
        with suppress(OSError):
            files = {entry.name: entry for entry in path.iterdir()}
            if (file_name := find_matching_name(name, files)) and files[file_name].is_file():
                with files[file_name].open("rb") as file:
                    return file.read(MAX_RULE_FILE_BYTES + 1)
        return None

    return RuleSource(str(path), read_entry)


def create_directory_sources(paths: object) -> list[RuleSource]:
    """Validate `paths`, a directory or a list of directories, and return a source for each."""
    names = [paths] if isinstance(paths, str | os.PathLike) else as_list(paths, "rules")
    for name in names:
        if not isinstance(name, str | os.PathLike) or not os.path.isdir(name):  # noqa: PTH112
            raise ArgumentError(f"{quote_text(str(name), 200)} is not a directory of rule files")
    return [create_directory_source(Path(name)) for name in names]


def find_matching_name(name: str, names: Iterable[str]) -> str | None:
    """Return the exact match of `name` in `names`, or else a case-insensitive one, or None."""
    matches = sorted(candidate for candidate in names if candidate.lower() == name.lower())
    return name if name in matches else next(iter(matches), None)


def get_user_rule_directory() -> Path:
    return platformdirs.user_data_path("sparse-life", appauthor=False) / "rules"


def create_user_rule_source() -> RuleSource:
    return create_directory_source(get_user_rule_directory())


BUILT_IN_RULE_SOURCE = RuleSource(
    "the built-in rules", create_directory_source(Path(__file__).parent).read_file
)


def find_golly_directories(subdirectory: str) -> list[Path]:
    """List Golly's user and installation directories that contain `subdirectory`."""
    home = Path.home()
    paths = [home / ".golly", platformdirs.user_data_path("Golly", appauthor=False, roaming=True)]
    if executable := shutil.which("golly"):
        paths.append(Path(executable).resolve().parent)
    if sys.platform == "linux":
        paths += Path("/usr/share/golly"), Path("/usr/local/share/golly")
    else:
        if sys.platform == "darwin":
            # Listing Downloads, Documents or Desktop would make macOS prompt for permission.
            parents = Path("/Applications"), home, home / "Applications"
        else:
            parents = (
                Path(os.environ.get("PROGRAMFILES", "/Applications")),
                home,
                home / "Downloads",
            )
        with suppress(OSError):
            paths += (path for parent in parents for path in sorted(parent.glob("[Gg]olly*")))
    return [path for path in dict.fromkeys(paths) if os.path.isdir(path / subdirectory)]  # noqa: PTH112


def find_golly_rule_sources() -> list[RuleSource]:
    return [create_directory_source(path / "Rules") for path in find_golly_directories("Rules")]


def find_rule_file(name: str, sources: Iterable[RuleSource]) -> RuleFile | None:
    """Return the first rule file called `name` in `sources` that has a table or tree, or None.

    As in Golly, files without transitions in earlier sources may add colours or state names.
    """
    style_text = ""
    for source, extension in product(sources, _HEADING_BY_EXTENSION):
        if (content := source.read_file(f"{name}{extension}")) is None:
            continue
        with add_error_context(f"{escape_unprintable(name)}{extension} in {source.description}"):
            if len(content) > MAX_RULE_FILE_BYTES:
                raise LimitError(f"a rule file is limited to {MAX_RULE_FILE_BYTES >> 20} MB")
            text = webencodings.decode(content, "utf-8")[0]
            prefix = style_text + _HEADING_BY_EXTENSION[extension]
            full_text = prefix + _RULE_LINE_REGEX.sub("", text) if prefix else text
            try:
                with offset_line_numbers(-prefix.count("\n")):
                    return read_rule_file(_get_declared_name(full_text, name), full_text)
            except NoTransitionsError:
                if not _STYLE_SECTION_REGEX.search(text):
                    raise
                # The heading terminates the last section.
                style_text = f"{full_text}\n@DESCRIPTION\n"
    return None


def _get_declared_name(text: str, name: str) -> str:
    """Return the name on the `@RULE` line of `text` if only its case differs, or else `name`."""
    tokens = text[:1000].split()
    is_same_name = tokens[:1] == ["@RULE"] and "".join(tokens[1:2]).lower() == name.lower()
    return tokens[1] if is_same_name else name
