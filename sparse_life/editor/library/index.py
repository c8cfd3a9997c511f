"""The index of the patterns and scripts in a directory, built from their header comments."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from ...errors import (
    SparseLifeError,
)
from ...formats.bundled import is_bundled
from ...formats.file_reader import READABLE_EXTENSIONS, read_description, read_file
from ...rendering.palette import IndexedImage
from ...rules.transition import Transition
from ...runtime.log import get_logger, log_error
from ...runtime.progress import iter_with_checkpoints, run_checkpoint
from ...simulation import Simulation
from ...storage.archives import find_enclosing_zip, list_zip_patterns, read_text_prefix
from .text_reflow import reflow_paragraphs

SCRIPT_EXTENSION = ".py"

_MAX_THUMBNAIL_FILE_BYTES = 1 << 19

_logger = get_logger(__name__)


class LibraryItem(NamedTuple):
    path: Path
    name: str
    description: str
    search_text: str  # The case-folded text that queries are matched against.
    alternate_paths: tuple[Path, ...] = ()  # The same pattern in other formats.

    @property
    def source_description(self) -> str:
        location = "Comes with Sparse Life" if is_bundled(self.path) else str(self.path)
        return location + "".join(f", and {path.name}" for path in self.alternate_paths)

    @property
    def summary(self) -> str:
        """The first line of `description` that is not an author credit, a URL or the file name."""
        skipped_prefixes = ("Author:", "http", "www.", self.path.name)
        lines = (line.strip() for line in self.description.split("\n"))
        return next((line for line in lines if line and not line.startswith(skipped_prefixes)), "")

    def matches_query(self, query_terms: list[str]) -> bool:
        return all(term in self.search_text for term in query_terms)


class LibraryDirectory(NamedTuple):
    path: Path
    name: str
    file_count: int
    is_expanded: bool

    @property
    def summary(self) -> str:
        return "1 file" if self.file_count == 1 else f"{self.file_count:,} files"


class LibraryRow(NamedTuple):
    item: LibraryItem | LibraryDirectory
    depth: int


def _iter_library_files(directory: Path) -> Iterator[Path]:
    """Yield the patterns and scripts in `directory`. A zip of several patterns is expanded."""
    for path in iter_with_checkpoints(directory.rglob("*") if directory.is_dir() else [directory]):
        if path.suffix.lower() == ".zip" and len(member_paths := list_zip_patterns(path)) > 1:
            yield from member_paths
        elif path.name.lower().endswith(READABLE_EXTENSIONS) and path.is_file():
            yield path
        elif is_script(path) and not path.with_name("__init__.py").exists():
            yield path  # The modules of a package, such as glife, are not scripts.


def scan_directory(directory: Path) -> list[LibraryItem]:
    """List the items in `directory` recursively, by name. A pattern's formats share one item."""
    paths_by_stem: dict[tuple[Path, str], list[Path]] = defaultdict(list)
    for path in _iter_library_files(directory):
        name = path.name.lower().removesuffix(".gz")
        paths_by_stem[
            path.parent, name if name.endswith(SCRIPT_EXTENSION) else Path(name).stem
        ].append(path)
    items = []
    for paths in paths_by_stem.values():
        run_checkpoint()
        path, *alternate_paths = sorted(paths, key=_get_format_sort_key)
        name, comments = (
            ("", _read_leading_comments(path)) if is_script(path) else read_description(path)
        )
        description = reflow_paragraphs(comments).strip()
        search_text = f"{name} {path.relative_to(directory)} {description}".casefold()
        items.append(
            LibraryItem(path, name or path.name, description, search_text, tuple(alternate_paths))
        )
    return sorted(items, key=lambda item: (item.name.casefold(), item.path))


def is_script(path: Path) -> bool:
    return path.suffix.lower() == SCRIPT_EXTENSION


def _read_leading_comments(path: Path) -> list[str]:
    """Return the comment lines at the start of the script `path`."""
    with suppress(OSError, SparseLifeError), path.open("rb") as file:
        lines = takewhile(
            lambda line: line.startswith("#"), read_text_prefix(file, 2048).splitlines()
        )
        return [line.lstrip("# ") for line in lines if not line.startswith("#!")]
    return []


def _get_format_sort_key(path: Path) -> tuple[bool, bool, str]:
    """Return a key that puts RLE and macrocell files first, since they store rule and markings."""
    suffixes = [suffix.lower() for suffix in path.suffixes]
    return ".rle" not in suffixes, ".mc" not in suffixes, path.name


def build_tree_rows(
    root: Path, name: str, items: list[LibraryItem], expanded_paths: set[Path]
) -> list[LibraryRow]:
    """List the visible rows of the tree at `root`, whose label is `name`.

    Only the directories in `expanded_paths` show their children.
    """

    def iter_rows(
        directory: Path, label: str, descendants: list[LibraryItem], depth: int
    ) -> Iterator[LibraryRow]:
        yield LibraryRow(
            LibraryDirectory(directory, label, len(descendants), directory in expanded_paths), depth
        )
        if directory not in expanded_paths:
            return
        items_by_child = defaultdict(list)
        part_index = len(directory.parts)
        for item in descendants:
            parts = item.path.parts
            items_by_child[parts[part_index] if len(parts) > part_index + 1 else ""].append(item)
        for child_name in sorted(items_by_child.keys() - {""}, key=str.casefold):
            yield from iter_rows(
                directory / child_name, child_name, items_by_child[child_name], depth + 1
            )
        yield from (LibraryRow(item, depth + 1) for item in items_by_child[""])

    return list(iter_rows(root, name, items, 0))


class Thumbnail(NamedTuple):
    image: IndexedImage
    transition: Transition


def render_file_thumbnail(path: Path, size: int) -> Thumbnail | None:
    """Render the pattern in `path` at a maximum of about `size` pixels per side.

    Return None if the file is a script, unreadable or too large.
    """
    try:
        if (
            is_script(path)
            or (find_enclosing_zip(path) or path).stat().st_size > _MAX_THUMBNAIL_FILE_BYTES
        ):
            return None
        simulation = read_file(path).simulation
    except (SparseLifeError, OSError) as error:
        log_error(_logger, f"Rendering the thumbnail of {path}", error)
        return None
    return render_thumbnail(simulation, size)


def render_thumbnail(simulation: Simulation, size: int) -> Thumbnail | None:
    if not (bounds := simulation.states.bounds):
        return None
    scale_log2 = ((max(bounds[2:]) - 1) // size).bit_length()
    transition = simulation.rule.transition
    width, height = ((length - 1 >> scale_log2) + 1 + (scale_log2 > 0) for length in bounds[2:])
    region = bounds.x >> scale_log2, bounds.y >> scale_log2, width, height, scale_log2
    return Thumbnail(
        simulation.states.to_render_source(transition).render_region(*region), transition
    )
