"""The Finder's soup search, which reports the rarest objects."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from ...errors import (
    SparseLifeError,
)
from ...experiments import soup_search
from ...formats.apgcode import decode_layers
from ...objects.names import get_object_name
from ...simulation import Simulation
from ..editor import Editor
from ..library.index import Thumbnail
from ..workspace.workspace import Workspace
from .results import SearchFunction, SearchProgress, SearchResult, render_thumbnails

_MAX_RESULTS = 60
_SOUP_THUMBNAIL_GENERATIONS = 4000


def create_soup_search(editor: Editor, soup_count: int, symmetry: str, seed: str) -> SearchFunction:
    """Create a search of `soup_count` soups under the board's rule. An empty `seed` is random."""
    rule = editor.simulation.rule.to_unbounded()
    batch = soup_search.SoupSearchBatch(soup_count, rule, seed or None, symmetry, None)
    thumbnail_cache: dict[str, tuple[Thumbnail | None, ...]] = {}

    def create_result(result: soup_search.SoupSearchResult, apgcode: str) -> SearchResult:
        soup = result.soup(result.samples[apgcode])
        name = get_object_name(apgcode)
        if apgcode not in thumbnail_cache:
            thumbnail_cache[apgcode] = render_thumbnails(
                _create_thumbnail_simulation(apgcode, soup)
            )
        count_text = f"{result.objects[apgcode]:,} ×"
        captions = f"{count_text} {name or apgcode}", f"{count_text} {apgcode.partition('_')[0]}"
        description = f"is {name or apgcode}, from the soup {soup.name}"
        return SearchResult(
            captions, description, thumbnail_cache[apgcode], partial(_open_soup_tab, soup), apgcode
        )

    def create_progress(result: soup_search.SoupSearchResult) -> SearchProgress:
        results = [
            create_result(result, apgcode)
            for apgcode in result.list_apgcodes_by_rarity()[:_MAX_RESULTS]
        ]
        status = f"The rarest of {len(result.objects):,} kinds in {result.soups:,} soups"
        return SearchProgress(results, status, coverage_description=status)

    def run_search(report_progress: Callable[[SearchProgress], None]) -> None:
        report_progress(
            create_progress(
                batch.run(progress=lambda result: report_progress(create_progress(result)))
            )
        )

    return run_search


def _create_thumbnail_simulation(apgcode: str, soup: Simulation) -> Simulation:
    """Return the object `apgcode`, or a generation of `soup` if the code encodes no cells."""
    with suppress(SparseLifeError):
        return Simulation(decode_layers(apgcode), soup.rule)
    return soup.advance(_SOUP_THUMBNAIL_GENERATIONS if apgcode.startswith("yl") else 0)


def _open_soup_tab(soup: Simulation, workspace: Workspace) -> None:
    workspace.open_tab(soup).view.fit_camera()
