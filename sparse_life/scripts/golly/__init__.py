"""Golly's Python API, which scripts import as `golly`. Golly's help documents each function.

The function names are those of Golly.
"""

# ruff: noqa: F401
from .cell_lists import evolve, join, parse, transform
from .cells import getcell, getcells, getrect, hash, putcells, setcell
from .control import (
    empty,
    getalgo,
    getbase,
    getgen,
    getheight,
    getpop,
    getrule,
    getstep,
    getwidth,
    numalgos,
    numstates,
    reset,
    run,
    setalgo,
    setbase,
    setgen,
    setrule,
    setstep,
    step,
)
from .dialogs import (
    check,
    doevent,
    dokey,
    error,
    exit,
    getevent,
    getkey,
    getstring,
    getxy,
    help,
    note,
    os,
    query,
    show,
    sound,
    stderr,
    warn,
)
from .files import (
    appdir,
    datadir,
    getdir,
    getinfo,
    getpath,
    load,
    new,
    open,
    opendialog,
    save,
    savedialog,
    setdir,
    store,
)
from .layers import (
    addlayer,
    clone,
    dellayer,
    duplicate,
    getlayer,
    getname,
    maxlayers,
    movelayer,
    numlayers,
    setlayer,
    setname,
)
from .selections import (
    advance,
    clear,
    copy,
    cut,
    flip,
    getclip,
    getclipstr,
    getselrect,
    paste,
    randfill,
    rotate,
    select,
    setclipstr,
    shrink,
)
from .viewport import (
    autoupdate,
    fit,
    fitsel,
    getcolor,
    getcolors,
    getcursor,
    getmag,
    getoption,
    getpos,
    getview,
    setcolor,
    setcolors,
    setcursor,
    setmag,
    setoption,
    setpos,
    setview,
    update,
    visrect,
)

# `from golly import *` must export only the functions, and not the submodules.
__all__ = [name for name, value in dict(vars()).items() if callable(value)]
