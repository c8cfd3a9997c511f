"""The base class of the JSON schemas of stored data: journals and `tab.json`.

Each field declares its stored key as an alias, so renaming a field cannot change a file format.
"""

from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, StrictInt, ValidationError

from .limits import MAX_SEED

Count = Annotated[StrictInt, Field(ge=0)]
Seed = Annotated[StrictInt, Field(ge=0, le=MAX_SEED)]


class Record(BaseModel):
    """An immutable pydantic model that is stored as JSON under its fields' aliases."""

    # `defer_build` avoids compiling the schemas before the window's first paint.
    model_config = ConfigDict(frozen=True, validate_by_name=True, defer_build=True)

    @classmethod
    def decode_json(cls, value: object) -> Self | None:
        """Convert a parsed JSON `value` to a record, or return None if it violates the schema."""
        try:
            return cls.model_validate(value, by_name=False)
        except ValidationError:
            return None

    def encode_json(self) -> dict[str, Any]:
        """Return the argument for `json.dumps`, with the stored keys."""
        return self.model_dump(by_alias=True)
