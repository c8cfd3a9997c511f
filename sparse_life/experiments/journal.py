"""Journals: JSON Lines files of a batch's finished work, from which it resumes."""

import json
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ..errors import FileAccessError, SparseLifeWarning, add_error_context
from ..formats.writer import write_bytes
from ..storage.paths import FileName, validate_file_name
lazy from . import journal_schema

type ExperimentParameters = Mapping[str, object]


def _create_key(parameters: ExperimentParameters) -> frozenset[tuple[str, object]]:
    return frozenset(parameters.items())


class Journal:
    """A file of run outcomes. Each line also stores the parameters of its experiment."""

    def __init__(self, path: FileName) -> None:
        self.path = Path(validate_file_name(path))
        self._is_corrupt = False
        self._has_warned = False
        self._outcomes: dict[frozenset[tuple[str, Any]], list[Any]] = defaultdict(list)
        try:
            text = self.path.read_bytes() if self.path.exists() else b""
        except OSError as error:
            raise FileAccessError(f"cannot read {self.path}: {error.strerror}") from None
        self.is_empty = not text.strip()
        for line in text.splitlines():
            try:
                value = json.loads(line)
            except ValueError, RecursionError:  # A killed process may have left a truncated line.
                continue
            header = journal_schema.VersionRecord.decode_json(value)
            if header and header.version != journal_schema.FORMAT_VERSION:
                continue
            if entry := journal_schema.EntryRecord.decode_json(value):
                self._outcomes[_create_key(entry.parameters)].append(entry.outcome)
            else:
                self._is_corrupt = True

    @property
    def entries(self) -> list[tuple[dict[str, Any], Any]]:
        """The parameters of each experiment, with its last outcome."""
        return [(dict(sorted(key)), outcomes[-1]) for key, outcomes in self._outcomes.items()]

    def find_seed(self, experiments: Iterable[ExperimentParameters]) -> int | None:
        """Return the seed of the last entry that matches `experiments` apart from seed, or None."""
        requested_keys = {_create_key({**parameters, "seed": 0}) for parameters in experiments}
        stored_experiments = (dict(key) for key in reversed(self._outcomes))
        seeds = (
            parameters["seed"]
            for parameters in stored_experiments
            if _create_key(parameters | {"seed": 0}) in requested_keys
        )
        return next((seed for seed in seeds if isinstance(seed, int)), None)

    def get_outcomes[Outcome](
        self, experiment: ExperimentParameters, outcome_type: type[Outcome]
    ) -> list[Outcome]:
        """Return the outcomes of `experiment`. Skip those that violate the schema, and warn."""
        outcomes = []
        for value in self._outcomes.get(_create_key(experiment), ()):
            if outcome := journal_schema.decode_run(outcome_type, value):
                outcomes.append(outcome)
            else:
                self._is_corrupt = True
        if self._is_corrupt and not self._has_warned:
            self._has_warned = True
            message = f"{self.path} has a field of the wrong type, so that run will be repeated"
            warnings.warn(message, SparseLifeWarning, stacklevel=2)
        return outcomes

    def append_entry(self, experiment: ExperimentParameters, outcome: tuple[Any, ...]) -> None:
        try:
            with self.path.open("a", encoding="utf-8") as file:
                file.write(_format_entry(experiment, journal_schema.encode_run(outcome)))
        except OSError as error:
            raise FileAccessError(f"cannot write {self.path}: {error.strerror}") from None

    def replace_entries(
        self, experiment: ExperimentParameters, outcome: Mapping[str, object]
    ) -> None:
        """Overwrite the file with one entry, whose `outcome` must include all earlier ones."""
        with add_error_context(f"cannot write {self.path}"):
            write_bytes(self.path, [_format_entry(experiment, outcome).encode()])

    def delete_unless_matching(self, experiments: Iterable[ExperimentParameters]) -> None:
        """Delete the journal unless it has a run of one of `experiments`."""
        if self._outcomes.keys().isdisjoint(map(_create_key, experiments)):
            self._outcomes.clear()
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.unlink(missing_ok=True)

    def delete_if_all_matching(self, experiments: Iterable[ExperimentParameters]) -> None:
        if self._outcomes.keys() <= set(map(_create_key, experiments)):
            self.path.unlink(missing_ok=True)


def _format_entry(experiment: ExperimentParameters, outcome: Mapping[str, object]) -> str:
    entry = journal_schema.EntryRecord.model_construct(
        version=journal_schema.FORMAT_VERSION, parameters=dict(experiment), outcome=dict(outcome)
    )
    return "\n" + json.dumps(entry.encode_json())


def open_journal(path: FileName | None) -> Journal | None:
    return None if path is None else Journal(path)
