"""The schema of `tab.json`, which describes a tab in its recovery directory.

The aliases and the order within arrays are the stored format and must not change. Field names are
not stored. A missing or invalid top-level field gets its default, and does not affect the others.
"""

import json
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    StrictBool,
    StrictFloat,
    StrictInt,
    StrictStr,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
)
from pydantic_core import PydanticUseDefault

from ...chance import AnyChance, Chance, ChanceTable
from ...values.limits import MAX_GENERATION
from ...values.schema import Count, Record, Seed
from ..playback.speed import DEFAULT_SPEED

Generation = Annotated[StrictInt, Field(ge=0, le=MAX_GENERATION)]
BookmarkArray = tuple[StrictStr, StrictInt, StrictInt, StrictInt]  # name, x, y, zoom
BoxArray = tuple[StrictInt, StrictInt, Count, Count]  # x, y, width, height


class ChanceRecord(Record):
    birth: Annotated[StrictFloat, Field(alias="birth")]
    death: Annotated[StrictFloat, Field(alias="death")]

    def to_chance(self) -> Chance:
        return Chance(self.birth, self.death)


class ChanceTableRecord(Record):
    birth: Annotated[tuple[StrictFloat, ...], Field(alias="birth")]
    survival: Annotated[tuple[StrictFloat, ...], Field(alias="survival")]

    def to_chance(self) -> ChanceTable:
        return ChanceTable(self.birth, self.survival)


def create_chance_record(chance: AnyChance) -> ChanceRecord | ChanceTableRecord:
    if isinstance(chance, ChanceTable):
        return ChanceTableRecord(birth=chance.birth, survival=chance.survival)
    return ChanceRecord(birth=chance.birth, death=chance.death)


class EventRecord(Record):
    """A timeline event. `board_file` is None if only the chance or the seed changed."""

    generation: Annotated[Generation, Field(alias="generation")]
    chance: Annotated[ChanceRecord | ChanceTableRecord, Field(alias="chance")]
    seed: Annotated[Seed | None, Field(alias="seed")]
    board_file: Annotated[StrictStr | None, Field(alias="board")]


class _RecordWithDefaults(Record):
    @field_validator("*", mode="wrap")
    @classmethod
    def _use_default_if_invalid(
        cls, value: Any, validate_value: ValidatorFunctionWrapHandler
    ) -> Any:
        try:
            return validate_value(value)
        except ValidationError:
            raise PydanticUseDefault from None


class TabSettings(_RecordWithDefaults):
    """A tab's position in the window, its view and its controls."""

    position: Annotated[StrictInt, Field(alias="position")] = 0
    is_active: Annotated[StrictBool, Field(alias="is_in_front")] = False
    view: Annotated[BookmarkArray | None, Field(alias="view")] = None
    bookmarks: Annotated[tuple[BookmarkArray, ...], Field(alias="bookmarks")] = ()
    selection: Annotated[BoxArray | None, Field(alias="selection")] = None
    speed: Annotated[StrictInt, Field(alias="speed")] = DEFAULT_SPEED
    unit: Annotated[Generation, Field(alias="unit")] = 1
    display_name: Annotated[StrictStr, Field(alias="nickname")] = ""
    was_closed: Annotated[StrictBool, Field(alias="was_closed")] = False  # False after a crash.


class TabRecord(TabSettings):
    """The complete contents of `tab.json`.

    `board_digest` is the SHA-256 digest of `now.mc`. `file_digest` is the digest that the tab's
    source file had when the tab last read or wrote it. `events` is in chronological order. It is
    empty if the tab has no `now.mc`, and None if it was missing or invalid.
    """

    version: Annotated[Literal[2] | None, Field(alias="version")] = None
    board_digest: Annotated[StrictStr | None, Field(alias="digest")] = None
    file_digest: Annotated[StrictStr | None, Field(alias="file_digest")] = None
    is_modified: Annotated[StrictBool, Field(alias="is_modified")] = True
    has_run_since_saved: Annotated[StrictBool, Field(alias="has_run_since_saved")] = True
    last_generation: Annotated[Generation, Field(alias="last_generation")] = 0
    events: Annotated[tuple[EventRecord, ...] | None, Field(alias="events")] = None

    @classmethod
    def parse_json(cls, data: bytes) -> Self:
        """Parse `data`. Return all defaults unless it is a JSON object of a known version."""
        try:
            record = cls.decode_json(json.loads(data))
        except ValueError, RecursionError:
            return cls()
        return record if record and record.version else cls()

    def dump_json(self) -> bytes:
        return json.dumps(self.encode_json() | {"version": 2}).encode()
