"""The schema of a journal's lines. The aliases are the stored format and must not change."""

from collections import Counter
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    AliasChoices,
    Field,
    StrictBool,
    StrictFloat,
    StrictInt,
    StrictStr,
    model_validator,
)

from ..objects.soup_census.hauls import Haul
from ..values.limits import MAX_SEED
from ..values.schema import Record
from .ensemble.samples import RunSamples
from .experiment import RunOutcome

FORMAT_VERSION = 1

_MAX_MEASUREMENT = 1e150  # The square of a measurement must fit in a float.


def _validate_printable(text: str) -> str:
    if not text.isprintable():
        raise ValueError(f"{text!r} has control characters")
    return text


def _validate_magnitude(count: int) -> int:
    if count >= _MAX_MEASUREMENT:
        raise ValueError(f"{count} is not below {_MAX_MEASUREMENT}")
    return count


_Integer = Annotated[StrictInt, Field(ge=0), AfterValidator(_validate_magnitude)]
_Number = Annotated[StrictFloat, Field(ge=0, lt=_MAX_MEASUREMENT)]
_Int64 = Annotated[StrictInt, Field(ge=0, lt=1 << 63)]
_Apgcode = Annotated[StrictStr, AfterValidator(_validate_printable)]


class VersionRecord(Record):
    """The part of a line that every format version has."""

    version: Annotated[StrictInt, Field(alias="version")]


class EntryRecord(VersionRecord):
    """A line of version 1. Release 0.2.0 stored the outcome of a soup search as `haul`."""

    parameters: Annotated[
        dict[StrictStr, StrictStr | StrictBool | StrictInt | StrictFloat], Field(alias="of")
    ]
    outcome: Annotated[
        dict[StrictStr, Any],
        Field(validation_alias=AliasChoices("outcome", "haul"), serialization_alias="outcome"),
    ]

    @model_validator(mode="after")
    def _validate_seed(self) -> Self:
        """Require a string seed for a soup search, and an integer seed otherwise."""
        seed = self.parameters.get("seed")
        is_integer_seed = type(seed) is int and 0 <= seed <= MAX_SEED
        if not (isinstance(seed, str) if "symmetry" in self.parameters else is_integer_seed):
            raise ValueError(f"invalid seed {seed!r}")
        return self


class SweepRunRecord(Record):
    """One run of a sweep. Journals of release 0.1.0 lack the fields that have defaults."""

    probability: Annotated[_Number, Field(alias="probability")]
    run_index: Annotated[_Integer, Field(alias="run")]
    mean_population: Annotated[_Number, Field(alias="population")]
    mean_changes: Annotated[_Number, Field(alias="changes")]
    final_state: Annotated[StrictStr, Field(alias="fate")]
    mean_squared_changes: Annotated[_Number | None, Field(alias="squared_changes")] = None
    freezing_time: Annotated[_Integer | None, Field(alias="freezing_time")] = None
    is_ash: Annotated[StrictBool | None, Field(alias="is_ash")] = None


class EnsembleRunRecord(Record):
    """One run of an ensemble. Each list has an element for each sampled generation."""

    probability: Annotated[_Number, Field(alias="probability")]
    run_index: Annotated[_Integer, Field(alias="run")]
    populations: Annotated[list[_Integer], Field(alias="population")]
    change_counts: Annotated[list[_Integer], Field(alias="changes")]
    active_cell_counts: Annotated[list[_Integer], Field(alias="restless")]
    squared_distances: Annotated[list[_Number], Field(alias="squared_distances")]
    departure_generation: Annotated[_Integer | None, Field(alias="departure")]
    active_ring_counts: Annotated[list[_Integer] | None, Field(alias="active_ring_counts")] = None


class HaulRecord(Record):
    """The accumulated counts of a soup search."""

    soup_count: Annotated[_Int64, Field(alias="soups")]
    object_counts: Annotated[dict[_Apgcode, _Int64], Field(alias="counts")]
    first_soups: Annotated[dict[StrictStr, _Int64], Field(alias="first_soups")]
    longest_lived: Annotated[list[tuple[_Int64, _Int64]], Field(alias="longest")]

    @model_validator(mode="after")
    def _validate_first_soups(self) -> Self:
        if missing_apgcodes := self.object_counts.keys() - self.first_soups.keys():
            raise ValueError(f"first_soups lacks {missing_apgcodes}")
        return self

    @classmethod
    def from_haul(cls, haul: Haul) -> Self:
        return cls(
            soup_count=haul.soup_count,
            object_counts=haul.object_counts,
            first_soups=haul.first_soups,
            longest_lived=haul.longest_lived,
        )

    def to_haul(self) -> Haul:
        counts = Counter(self.object_counts)
        return Haul(self.soup_count, counts, self.first_soups, self.longest_lived)


# Each record has the same field names as its named tuple.
_RUN_RECORDS: dict[type, type[Record]] = {RunOutcome: SweepRunRecord, RunSamples: EnsembleRunRecord}


def encode_run(outcome: Any) -> dict[str, Any]:
    """Convert a `RunOutcome` or a `RunSamples` to a JSON object."""
    return _RUN_RECORDS[type(outcome)].model_construct(**outcome._asdict()).encode_json()


def decode_run[Outcome](outcome_type: type[Outcome], value: object) -> Outcome | None:
    """Convert a JSON object to an `outcome_type`, or return None if it violates the schema."""
    record = _RUN_RECORDS[outcome_type].decode_json(value)
    return outcome_type(**dict(record)) if record else None
