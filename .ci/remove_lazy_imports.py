"""Rewrite a temporary copy of the source for Python 3.14, which has no lazy imports.

Usage: python3 .ci/remove_lazy_imports.py DIRECTORY

Each lazy import moves into the functions that use it. A module `__getattr__` serves other modules.
"""

import ast
import sys
from pathlib import Path

GETATTR_TEMPLATE = """
def __getattr__(name, fallback=globals().get("__getattr__")):
    if name not in {statements}:
        if fallback:
            return fallback(name)
        raise AttributeError(name)
    exec({statements}[name], globals())
    return globals()[name]

def __dir__():
    return [*globals(), *{statements}]
"""


def extract_lazy_imports(module: ast.Module) -> dict[str, str]:
    """Remove the lazy imports from `module`, and return an eager statement for each name."""
    statements = {}
    for node in [node for node in module.body if getattr(node, "is_lazy", False)]:
        module.body.remove(node)
        node.is_lazy = 0
        for alias in list(node.names):
            node.names = [alias]
            statements[alias.asname or alias.name.partition(".")[0]] = ast.unparse(node)
    return statements


def rewrite_file(path: Path) -> None:
    module = ast.parse(path.read_bytes())
    if not (statements := extract_lazy_imports(module)):
        return
    for function in [node for node in ast.walk(module) if isinstance(node, ast.FunctionDef)]:
        names = {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}
        imports = "\n".join(statements[name] for name in sorted(names & statements.keys()))
        index = 1 if ast.get_docstring(function) else 0
        function.body[index:index] = ast.parse(imports).body
    source = ast.unparse(module) + GETATTR_TEMPLATE.format(statements=statements)
    path.write_text(source, "utf-8")


if __name__ == "__main__":
    for source_path in Path(sys.argv[1]).rglob("*.py"):
        rewrite_file(source_path)
