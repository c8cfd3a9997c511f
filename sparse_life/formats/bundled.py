"""Lookup of the pattern files that are bundled with Sparse Life."""

from difflib import get_close_matches
from importlib.resources import files
from pathlib import Path

from .object_names import find_apgcode, list_object_names, normalise_name


def get_bundled_directory() -> Path:
    return Path(str(files("sparse_life.patterns")))


def list_bundled_patterns() -> dict[str, Path]:
    """Map the name of each bundled pattern to its file."""
    return {path.stem: path for path in sorted(get_bundled_directory().glob("*.rle"))}


def is_bundled(path: Path) -> bool:
    return path.absolute().parent == get_bundled_directory()


def suggest_name(name: str) -> str:
    """Return "; there is NAME" for a bundled pattern or object similar to `name`, or else ""."""
    names = {
        normalise_name(candidate): candidate
        for candidate in (*list_object_names(), *list_bundled_patterns())
    }
    matches = get_close_matches(normalise_name(name[:100].removesuffix(".rle")), names, 1, 0.7)
    return "".join(f"; there is {names[match]}" for match in matches)


def find_bundled_pattern(name: str) -> Path | None:
    """Return the file of the bundled pattern `name`, or of the object `name` if it is bundled.

    `Gosper gun`, `gosper_gun.rle` and the alias `LWSS` all match. Return None for other names.
    """
    key = normalise_name(name.lower().removesuffix(".rle"))
    paths = {normalise_name(stem): path for stem, path in list_bundled_patterns().items()}
    if key not in paths and (code := find_apgcode(key)):
        return next((path for stem, path in paths.items() if find_apgcode(stem) == code), None)
    return paths.get(key)
