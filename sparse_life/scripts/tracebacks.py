"""Formatting of a script's exception: its stack frames, and a hint for common causes."""

import ast
import linecache
import re
import traceback
from pathlib import Path

from ..errors import SparseLifeError

CONSOLE_FILENAME = "<console>"

_PACKAGE_DIRECTORY = Path(__file__).parents[1]
_PYTHON_2_HINT = (
    "This looks like Python 2, which does not run here. It needs converting to Python 3.\n"
)
_PYTHON_2_BEHAVIOUR_HINT = (
    "Python 2 allowed this. If the script was written for it, convert it to Python 3.\n"
)
_PYTHON_2_DIVISION_HINT = (
    "In Python 2, `/` on integers gave an integer. If the script relies on that, write `//`.\n"
)
_GLIFE_HINT = "That module is not bundled: put Golly's own glife directory beside the script.\n"

_PYTHON_2_SYNTAX = re.compile(
    r"\b(print|exec)(\s+[^\s(=]|['\"])|except\s+[\w.]+\s*,|raise\s+\w+\s*,|`|<>|\b0\d+\b|\dL\b"
    r"|\bur['\"]|\blambda\s*\(|\bdef\s+\w+\s*\((.*,)?\s*\("
)
_PYTHON_2_NAMES = re.compile(
    r"(name|attribute|named) '(xrange|long|unicode|unichr|basestring|raw_input|execfile|reload|cmp"
    r"|reduce|maxint|has_key|iter(items|keys|values)|cPickle|c?StringIO|urllib2|Tkinter|sets|clock"
    r"|ConfigParser|Queue|httplib|urlparse|md5|__builtin__|getcwdu|izip|imap|ifilter)'"
    r"|from 'string'|module 'string' has|module 'urllib' has no attribute 'url"
    r"|name 'file' is not|'(generator|\w*iterator)' object has no attribute 'next'"
)
_PYTHON_2_BEHAVIOUR = re.compile(
    r"can't have unbuffered text I/O|invalid mode: '\w*U|bytes-like object is required, not 'str'"
    r"|must be encoded before hashing|'str' object has no attribute 'decode'"
    r"|sort\(\) takes no positional|unexpected keyword argument 'cmp'"
    r"|'(dict_keys|dict_values|dict_items|map|filter|zip|range)'"
    r" (object (is not subscriptable|does not support item|has no attribute '(sort|append|remove))"
    r"|has no len|and 'list')|concatenate list \(not \"(range|map|dict_keys)\"\)"
)
_FLOAT_AS_INTEGER = re.compile(
    r"'float' object cannot be interpreted as an integer|integers or slices, not float"
    r"|slice indices must be integers|non-int of type 'float'"
)


def format_script_error(error: BaseException) -> str:
    """Return the traceback of `error`, without the frames in the `sparse_life` package."""
    frames = list(filter(_is_script_frame, traceback.extract_tb(error.__traceback__)))
    lines = traceback.format_list(frames)
    if isinstance(error, SparseLifeError):
        return "".join([*lines, f"{error}\n"])
    # A process pool attaches the worker's traceback as text.
    if type(error.__cause__).__name__.endswith("RemoteTraceback"):
        lines += "In a worker process:\n", str(error.__cause__).strip("\"'\n") + "\n"
    try:
        lines += traceback.format_exception_only(error)
    except ImportError:  # For a missing submodule it imports the parent, which is now unloaded.
        lines.append(f"{type(error).__name__}: {error}\n")
    return "".join([*lines, _get_hint(error, frames)])


def _is_script_frame(frame: traceback.FrameSummary) -> bool:
    path = Path(frame.filename)
    return not (
        frame.filename == CONSOLE_FILENAME
        or frame.filename.startswith("<frozen")
        or path.is_relative_to(_PACKAGE_DIRECTORY)
        or path.name == "contextlib.py"
    )


def _get_hint(error: BaseException, frames: list[traceback.FrameSummary]) -> str:
    match error:
        case TabError():
            return _PYTHON_2_HINT
        case SyntaxError(text=str(line)) if _PYTHON_2_SYNTAX.search(line):
            return _PYTHON_2_HINT
        case ModuleNotFoundError(name=str(name)) if name.startswith("glife."):
            return _GLIFE_HINT
        case NameError() | AttributeError() | ImportError() if _PYTHON_2_NAMES.search(str(error)):
            return _PYTHON_2_HINT
        case TypeError() | ValueError() | AttributeError() if _PYTHON_2_BEHAVIOUR.search(
            str(error)
        ):
            return _PYTHON_2_BEHAVIOUR_HINT
        case TypeError() if _FLOAT_AS_INTEGER.search(str(error)) and frames:
            return _PYTHON_2_DIVISION_HINT if _uses_only_true_division(frames[-1].filename) else ""
    return ""


def _uses_only_true_division(filename: str) -> bool:
    """Return True if the source in `filename` uses the operator `/` and never `//`."""
    try:
        tree = ast.parse("".join(linecache.getlines(filename)))
    except SyntaxError:  # The file was edited while the script ran.
        return False
    node_types = set(map(type, ast.walk(tree)))
    return ast.Div in node_types and ast.FloorDiv not in node_types
