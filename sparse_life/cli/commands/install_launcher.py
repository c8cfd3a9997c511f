"""`sparse-life install-launcher`: the menu entry and file associations."""

from typing import Annotated

import typer

from ...launcher import EXTENSIONS, install_desktop_files, remove_desktop_files
from ..terminal import print_diagnostic


def install_launcher(
    should_remove: Annotated[bool, typer.Option("--remove", help="Remove them instead.")] = False,
) -> None:
    """Add a menu entry and file associations for the current user, on Linux."""
    if should_remove:
        print("Removed the launcher." if remove_desktop_files() else "No launcher is installed.")
        return
    installation = install_desktop_files()
    print(f"Installed {installation.desktop_file}")
    if installation.extensions:
        print(f"Associated with Sparse Life: {' '.join(installation.extensions)}")
    if skipped_extensions := [name for name in EXTENSIONS if name not in installation.extensions]:
        print(f"Still associated with another program: {' '.join(skipped_extensions)}")
    for tool in installation.missing_tools:
        print_diagnostic(f"warning: the file associations need {tool}; install it and run again")
