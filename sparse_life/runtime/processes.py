"""Launch of a module of this package as a child process."""

import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path


def start_module_process(
    module_name: str,
    *,
    stdio: int,
    working_directory: Path | None = None,
    environment: Mapping[str, str] | None = None,
) -> subprocess.Popen[bytes]:
    """Run `module_name` with this interpreter. `stdio` is `subprocess.PIPE` or `DEVNULL`.

    The child imports nothing from the working directory, has no console window, and does not
    receive this process's Ctrl-C or Ctrl-Z.
    """
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module_name],
        # Windows locks a process's working directory, so the default is not a user directory.
        cwd=working_directory or sys.prefix,
        env=environment,
        stdin=stdio,
        stdout=stdio,
        stderr=stdio,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
