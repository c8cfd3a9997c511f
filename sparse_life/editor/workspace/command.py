"""The description of a named command, from which menus, shortcuts and the toolbar are built."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..snapshot import Snapshot

if TYPE_CHECKING:
    from .workspace import Workspace


@dataclass(frozen=True)
class Command:
    """An action that the user can invoke by `name`. All its callbacks run on the GUI thread."""

    name: str
    title: str  # An & precedes the menu's mnemonic letter.
    action: Callable[[Workspace], object]
    shortcuts: tuple[str, ...] = ()
    icon_name: str = ""  # A name in Material Design Icons.
    is_enabled: Callable[[Snapshot], object] = lambda snapshot: True
    is_checked: Callable[[Workspace], bool] | None = None
    # Returns (title, icon name), for a command whose appearance depends on the snapshot.
    get_appearance: Callable[[Snapshot], tuple[str, str]] | None = None
