"""Script compilation that satisfies a main guard for `"__main__"` or for `"builtins"`.

Golly runs a script with empty globals, so there `__name__` resolves to "builtins". Here it must be
"__main__", because pickle looks up the script's functions by that module name.
"""

import ast
from types import CodeType

_NAME_IN_GOLLY = "builtins"


def compile_script(source: str | bytes, filename: str, mode: str) -> CodeType:
    """Compile `source`, with `filename` and `mode` as for `compile`.

    If it compares `__name__` with "builtins", all its comparisons of `__name__` use that value, so
    that it takes the same branches as in Golly.
    """
    if "__name__" not in (source if isinstance(source, str) else source.decode("latin-1")):
        return compile(source, filename, mode, dont_inherit=True)
    tree = ast.parse(source, filename, mode)
    guards = find_main_guards(tree)
    guard_nodes = (node for guard in guards for node in ast.walk(guard))
    if any(isinstance(node, ast.Constant) and node.value == _NAME_IN_GOLLY for node in guard_nodes):
        for guard in guards:
            guard.left, *guard.comparators = map(
                _substitute_module_name, [guard.left, *guard.comparators]
            )
    assert isinstance(tree, ast.Module | ast.Interactive)
    return compile(tree, filename, mode, dont_inherit=True)


def find_main_guards(tree: ast.AST) -> list[ast.Compare]:
    """Return the comparisons in `tree` that have `__name__` as an operand."""
    return [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.Compare)
        and any(map(_is_module_name_variable, [node.left, *node.comparators]))
    ]


def _is_module_name_variable(node: ast.expr) -> bool:
    return isinstance(node, ast.Name) and node.id == "__name__"


def _substitute_module_name(node: ast.expr) -> ast.expr:
    return (
        ast.copy_location(ast.Constant(_NAME_IN_GOLLY), node)
        if _is_module_name_variable(node)
        else node
    )
