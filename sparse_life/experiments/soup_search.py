"""A census of many named soups."""

import secrets
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from ..errors import (
    ArgumentError,
    ParseError,
    SparseLifeError,
    SparseLifeWarning,
    quote_text,
)
from ..formats.object_names import find_apgcode
from ..objects.census import census
from ..objects.names import get_object_name, sort_by_count
from ..objects.rule_validation import convert_to_two_state_simulation
from ..objects.soup_census.generations import is_generations_rule
from ..objects.soup_census.hauls import Haul, compute_haul
from ..objects.soup_census.named_soups import (
    has_special_prefix,
    named_soup,
    validate_soup_name,
    validate_symmetry,
)
from ..pattern import Pattern
from ..rule import LIFE_RULESTRING, Rule
from ..runtime.throttle import Throttle
from ..simulation import Simulation
from ..storage.paths import FileName
from ..values.formatters import format_integer
from ..values.limits import MAX_SOUPS
from ..values.parsers import parse_generations
from ..values.validation import IntegerLike, validate_integer
from .batch import ResumableBatch
from .journal import Journal, open_journal
from .results import PlottableResult
lazy from .journal_schema import HaulRecord

MAX_DISPLAYED_ENTRIES = 10  # The length of `rarest` and of `longest_lived`.

_MIN_CHUNK_SIZE = 10
_MAX_CHUNK_SIZE = 500
_MIN_CHUNK_COUNT = 40
_SAVE_INTERVAL_SECONDS = 2
_MAX_BARS = 20
# Journals of releases before 0.4.0 lack this, and ignored the special prefixes of soup names.
_SPECIAL_PREFIX_PARAMETERS = {"prefixes": "lifelib"}


class SoupParameters(NamedTuple):
    """The parameters that determine the soup at each index."""

    rule: Rule
    seed: str
    symmetry: str

    def compute_haul(self, soup_indices: range) -> tuple[int, Haul]:
        return soup_indices.start, compute_haul(*self, soup_indices)

    def create_simulation(self, name: str) -> Simulation:
        comment = f"A {self.symmetry} soup, as Catagolue makes them."
        return Simulation(named_soup(name, self.symmetry), self.rule, name=name, comments=[comment])

    @property
    def parameters(self) -> dict[str, str]:
        return {"rule": str(self.rule), "seed": self.seed, "symmetry": self.symmetry}


@dataclass(frozen=True, eq=False)
class SoupSearchResult(PlottableResult):
    """The result of `search`: the combined census of many soups.

    Attributes:
        soups: The number of soups.
        objects: The count of each apgcode, in descending order of count.
        samples: For each apgcode, the name of the first soup that produces it.
    """

    soups: int
    objects: Mapping[str, int] = field(repr=False)
    samples: Mapping[str, str] = field(repr=False)
    _long_lived: list[str] = field(repr=False)
    _soups: SoupParameters = field(repr=False)

    @property
    def seed(self) -> str:
        """The prefix of the soups' names."""
        return self._soups.seed

    @property
    def rarest(self) -> list[str]:
        """The apgcodes of up to ten rarest objects. In a tie, unnamed objects come first."""
        return self.list_apgcodes_by_rarity()[:MAX_DISPLAYED_ENTRIES]

    def list_apgcodes_by_rarity(self) -> list[str]:
        """Return all the apgcodes in ascending order of count.

        :meta private:
        """
        return sorted(
            self.objects,
            key=lambda apgcode: (self.objects[apgcode], bool(get_object_name(apgcode))),
        )

    @cached_property
    def longest_lived(self) -> dict[str, int]:
        """Up to ten longest-lived soups: each name, with the generation at which it settles."""
        lifespans = {name: census(self.soup(name)).generation or 0 for name in self._long_lived}
        return dict(sorted(lifespans.items(), key=lambda item: -item[1])[:MAX_DISPLAYED_ENTRIES])

    def soup(self, name: str) -> Simulation:
        """Return one soup of the search.

        Args:
            name: The name of a soup, or the name or apgcode of an object in `objects`.

        Returns:
            That soup, or the first soup that produces that object.

        Raises:
            ArgumentError: `name` is neither a soup nor an object of this search.
        """
        apgcode = find_apgcode(validate_soup_name(name, "name")) or name
        samples = {
            get_object_name(sample_apgcode): soup_name
            for sample_apgcode, soup_name in self.samples.items()
        } | dict(self.samples)
        soup_name = samples.get(apgcode) or samples.get(name, name)
        if not (soup_name.startswith(self.seed) and soup_name.removeprefix(self.seed).isdigit()):
            raise ArgumentError(
                f"{quote_text(name)} is neither a soup nor an object of this search"
            )
        return self._soups.create_simulation(soup_name)

    def draw_figure(self, figure: Any) -> None:
        """Draw a bar chart of the commonest objects on `figure`.

        :meta private:
        """
        axes = figure.subplots()
        apgcodes = list(self.objects)[:_MAX_BARS][::-1]
        labels = [(get_object_name(apgcode) or apgcode)[:30] for apgcode in apgcodes]
        axes.barh(labels, [self.objects[apgcode] for apgcode in apgcodes])
        axes.set(xscale="log" if apgcodes else "linear", xlabel=f"Count in {self.soups:,} soups")

    def get_columns(self) -> dict[str, Any]:
        """Return one table row per object.

        :meta private:
        """
        return {
            "apgcode": list(self.objects),
            "name": [get_object_name(apgcode) or "" for apgcode in self.objects],
            "count": list(self.objects.values()),
            "soup": [self.samples[apgcode] for apgcode in self.objects],
            "soups": self.soups,
            **self._soups.parameters,
        }


class SoupSearchBatch(ResumableBatch[SoupSearchResult]):
    """A resumable soup search. Its journal holds one haul, which is overwritten as it grows."""

    unit_name = "soups"

    def __init__(
        self,
        soup_count: IntegerLike,
        rule: Rule | str,
        seed: str | None,
        symmetry: str,
        journal: Journal | None,
    ) -> None:
        stored_parameters, self._haul = _read_search_journal(journal)
        seed = stored_parameters.get("seed", f"s_{secrets.token_hex(6)}_") if seed is None else seed
        search_rule = validate_search_rule(rule)
        self.soup_parameters = SoupParameters(
            search_rule, validate_soup_name(seed, "seed"), validate_symmetry(symmetry)
        )
        self.total_count = validate_soup_count(soup_count)
        self.journal = journal
        parameters = self.soup_parameters.parameters
        if has_special_prefix(self.soup_parameters.seed, self.soup_parameters.symmetry):
            if journal and stored_parameters == parameters:
                message = (
                    f"{journal.path} is from an earlier release, whose soups for the seed"
                    f" {quote_text(seed)} differ from Catagolue's: the search restarts from soup 0"
                )
                warnings.warn(message, SparseLifeWarning, stacklevel=2)
                stored_parameters, self._haul = _read_search_journal(None)
            parameters |= _SPECIAL_PREFIX_PARAMETERS
        self.finished_count = self._haul.soup_count
        self.experiment_parameters = [parameters]
        # By first soup index, until all earlier hauls are merged.
        self._pending_hauls: dict[int, Haul] = {}
        self._save_throttle = Throttle()
        if (
            journal
            and stored_parameters
            and (stored_parameters != parameters or self.finished_count > self.total_count)
        ):
            description = ", ".join(f"{key} {value}" for key, value in stored_parameters.items())
            raise ArgumentError(
                f"{journal.path} holds {self.finished_count:,} soups of another search"
                f" ({description}): finish that search, remove the file, or use another path"
            )

    def get_remaining_work(self) -> tuple[Callable[[Any], Any], Iterable[Any]]:
        chunk_size = min(
            max(self.total_count // _MIN_CHUNK_COUNT, _MIN_CHUNK_SIZE), _MAX_CHUNK_SIZE
        )
        start_indices = range(self.finished_count, self.total_count, chunk_size)
        return self.soup_parameters.compute_haul, (
            range(start_index, min(start_index + chunk_size, self.total_count))
            for start_index in start_indices
        )

    def add_outcome(self, outcome: tuple[int, Haul]) -> None:
        self._pending_hauls.update([outcome])
        while self._haul.soup_count in self._pending_hauls:
            self._haul.merge_haul(self._pending_hauls.pop(self._haul.soup_count))
        self.finished_count = self._haul.soup_count
        if self.journal and (self._save_throttle.is_due or self.finished_count == self.total_count):
            record = HaulRecord.from_haul(self._haul)
            self.journal.replace_entries(self.experiment_parameters[0], record.encode_json())
            self._save_throttle.set_delay(_SAVE_INTERVAL_SECONDS)

    def build_result(self) -> SoupSearchResult:
        haul = self._haul
        seed = self.soup_parameters.seed
        objects = sort_by_count(self._haul.object_counts)
        samples = {apgcode: f"{seed}{haul.first_soups[apgcode]}" for apgcode in objects}
        longest_lived_names = [f"{seed}{soup_index}" for _, soup_index in haul.longest_lived]
        return SoupSearchResult(
            haul.soup_count, objects, samples, longest_lived_names, self.soup_parameters
        )


def _read_search_journal(journal: Journal | None) -> tuple[dict[str, str], Haul]:
    """Return the parameters and haul in `journal`. Raise ParseError if it is not a search's."""
    if journal is None or journal.is_empty:
        return {}, Haul()
    if len(journal.entries) == 1:
        [(parameters, value)] = journal.entries
        record = HaulRecord.decode_json(value)
        if record and all(
            isinstance(text, str) and text.isprintable() for text in parameters.values()
        ):
            return parameters, record.to_haul()
    reason = "it is not the journal of a search, or is of a later version of Sparse Life"
    raise ParseError(f"cannot read {journal.path}: {reason}")


def search(
    soups: IntegerLike,
    *,
    seed: str | None = None,
    symmetry: str = "C1",
    rule: Rule | str = LIFE_RULESTRING,
    jobs: int | None = None,
    scheduler: str | None = None,
    journal: FileName | None = None,
) -> SoupSearchResult:
    """Take the census of many random soups, each named by `seed` and an index from 0.

    Args:
        soups: The number of soups.
        seed: The prefix of the soups' names. By default it is random.
        symmetry: A Catagolue symmetry, such as "C1", "C2_4" or "D8_1".
        rule: A rule that `census` supports, or an isotropic Generations rule.
        jobs: The number of threads, by default one per core. It does not affect the result.
        scheduler: The address of a Dask scheduler to run on. It does not affect the result.
        journal: A file that stores the progress, from which the same call resumes.

    Returns:
        The object counts, with a sample soup for each object.

    Raises:
        ArgumentError: An argument is invalid, or `journal` belongs to another search.
        ExecutionError: The Dask cluster is unreachable or fails.
        FileAccessError: `journal` cannot be read or written.
        ParseError: `rule` or `journal` is malformed.
        UnsupportedError: `rule` is not supported.

    Example:
        >>> search(100, seed="k_shared").objects["xs4_33"]
        582
    """
    return SoupSearchBatch(soups, rule, seed, symmetry, open_journal(journal)).run(jobs, scheduler)


def validate_soup_count(count: IntegerLike) -> int:
    count = validate_integer(count, "soups")
    if not 1 <= count <= MAX_SOUPS:
        raise ArgumentError(
            f"the number of soups must be from 1 to 10^15, got {format_integer(count)}"
        )
    return count


def parse_soup_count(text: str) -> int:
    try:
        count = parse_generations(text)
    except SparseLifeError:
        raise ParseError(
            f"expected a number of soups such as 1000, 1e6 or 2**20, got {quote_text(text)}"
        ) from None
    return validate_soup_count(count)


def validate_search_rule(rule: Rule | str) -> Rule:
    """Return `rule` without marker states. Raise UnsupportedError if it cannot be searched."""
    empty_simulation = Simulation(Pattern(), rule)
    operation_description = "a search takes isotropic Generations rules; otherwise it"
    return (
        empty_simulation.rule
        if is_generations_rule(empty_simulation.rule)
        else convert_to_two_state_simulation(empty_simulation, operation_description).rule
    )
