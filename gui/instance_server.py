"""Forwarding of file arguments from a new process to a running window, over a local socket.

Each window listens on a random name, which it registers in a file in the user's state directory.
The server sends a ready line, the client a JSON list of absolute paths, and the server an
acknowledgement. A client that times out before the ready line has sent nothing, so a suspended
window does not open the files a second time when it resumes.
"""

import json
import os
import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import platformdirs
from PySide6.QtCore import QCoreApplication, QDeadlineTimer, QObject
from PySide6.QtNetwork import QLocalServer, QLocalSocket

from sparse_life.identity import APPLICATION_ID
from sparse_life.runtime.log import get_logger

FORWARD_TIMEOUT_MILLISECONDS = 3000

_READY_LINE = b"ready\n"
_ACKNOWLEDGEMENT_LINE = b"accepted\n"
_STALE_SERVER_ERRORS = (
    QLocalSocket.LocalSocketError.ServerNotFoundError,
    QLocalSocket.LocalSocketError.ConnectionRefusedError,
)

_logger = get_logger(__name__)


def get_registry_directory() -> Path:
    return platformdirs.user_state_path(APPLICATION_ID, appauthor=False) / "instances"


class InstanceServer(QObject):
    """Passes forwarded paths to `try_open_files`, which returns False to decline them."""

    def __init__(self, try_open_files: Callable[[list[Path]], bool]) -> None:
        super().__init__(QCoreApplication.instance())
        self._try_open_files = try_open_files
        name = f"{APPLICATION_ID}-{secrets.token_hex(8)}"
        self._registration_path = get_registry_directory() / name
        self._server = QLocalServer(self)
        self._server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
        self._server.newConnection.connect(self._accept_connections)
        if not self._server.listen(name):
            _logger.warning("Cannot listen for forwarded files: %s", self._server.errorString())
        self.update_registration()

    def update_registration(self) -> None:
        """Write the registration file. Clients try the most recently written one first."""
        if self._server.isListening():
            try:
                self._registration_path.parent.mkdir(parents=True, exist_ok=True)
                self._registration_path.write_bytes(os.fsencode(self._server.fullServerName()))
            except OSError as error:
                _logger.warning("Cannot register for forwarded files: %s", error)

    def close(self) -> None:
        self._server.close()
        with suppress(OSError):
            self._registration_path.unlink()

    def _accept_connections(self) -> None:
        while socket := self._server.nextPendingConnection():
            socket.disconnected.connect(socket.deleteLater)
            socket.readyRead.connect(self._handle_request)
            socket.write(_READY_LINE)

    def _handle_request(self) -> None:
        socket = self.sender()
        if isinstance(socket, QLocalSocket) and socket.canReadLine():
            paths = _parse_request(bytes(socket.readLine().data()))
            if paths and self._try_open_files(paths):
                socket.write(_ACKNOWLEDGEMENT_LINE)
            socket.disconnectFromServer()


def _parse_request(line: bytes) -> list[Path]:
    """Return the paths in `line`, or an empty list unless it is a JSON list of absolute paths."""
    with suppress(ValueError, TypeError):
        paths = [Path(name) for name in json.loads(line)]
        if all(path.is_absolute() for path in paths):
            return paths
    return []


def forward_files(file_arguments: Sequence[str]) -> bool:
    """Send `file_arguments` to a running window. Return True if one accepted them in time.

    Only regular files are forwarded, since another process cannot read this one's pipes.
    """
    if not (file_arguments and all(map(os.path.isfile, file_arguments))):
        return False
    request = json.dumps([str(_get_shareable_path(name)) for name in file_arguments]) + "\n"
    deadline = QDeadlineTimer(FORWARD_TIMEOUT_MILLISECONDS)
    for registration_path in _list_registrations():
        with suppress(OSError):
            if not deadline.hasExpired() and _send_request(registration_path, request, deadline):
                return True
    return False


def _get_shareable_path(file_name: str) -> Path:
    """Return an absolute path, resolving one such as /dev/stdin that differs between processes."""
    path = Path(file_name).absolute()
    return path.resolve() if path.is_relative_to("/dev") or path.is_relative_to("/proc") else path


def _list_registrations() -> list[Path]:
    """List the registration files, most recently written first."""
    times_by_path = {}
    for path in get_registry_directory().glob(f"{APPLICATION_ID}-*"):
        with suppress(OSError):
            times_by_path[path] = path.stat().st_mtime_ns
    return sorted(times_by_path, key=times_by_path.__getitem__, reverse=True)


def _send_request(registration_path: Path, request: str, deadline: QDeadlineTimer) -> bool:
    """Return True if the registered server accepts `request`. Delete a stale registration."""
    server_name = os.fsdecode(registration_path.read_bytes())
    if not server_name:  # The window is writing the file.
        return False
    socket = QLocalSocket()
    socket.connectToServer(server_name)
    try:
        if not socket.waitForConnected(deadline.remainingTime()):
            if socket.error() in _STALE_SERVER_ERRORS:
                registration_path.unlink()
            return False
        # After a crash, another user could create a socket with the registered name.
        if os.name == "posix" and Path(server_name).stat().st_uid != os.geteuid():
            return False
        if _read_line(socket, deadline) != _READY_LINE:
            return False
        socket.write(request.encode())
        return _read_line(socket, deadline) == _ACKNOWLEDGEMENT_LINE
    finally:
        socket.abort()


def _read_line(socket: QLocalSocket, deadline: QDeadlineTimer) -> bytes:
    """Return the next line, or b"" on a timeout or a disconnection."""
    while not socket.canReadLine():
        if deadline.hasExpired() or not socket.waitForReadyRead(deadline.remainingTime()):
            return b""
    return bytes(socket.readLine().data())
