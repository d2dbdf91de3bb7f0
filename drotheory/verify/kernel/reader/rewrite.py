"""The change to a function's source that sends each operation on a number through the kernel.

Names need no change: the function runs among twins of its globals, which `world` makes.
"""

import ast
import copy
from typing import Any

HOOKS = "__read__"
#: Other such names lead out of the twins, to code, frames and the original objects.
DUNDERS = {
    f"__{name}__"
    for name in (
        "init",
        "post_init",
        "call",
        "setattr",
        "getitem",
        "contains",
        "len",
        "name",
        "dict",
    )
}
_SIMPLE_PATTERNS = (ast.MatchValue, ast.MatchAs, ast.MatchOr, ast.MatchSequence)


def hook(name: str, *arguments: ast.expr | str) -> ast.Call:
    nodes = [ast.Constant(x) if isinstance(x, str) else x for x in arguments]
    return ast.Call(ast.Attribute(ast.Name(HOOKS, ast.Load()), name, ast.Load()), nodes, [])


def is_hidden(name: str) -> bool:
    return name.startswith("__") and name.endswith("__") and name not in DUNDERS


def statement(node: ast.AST, name: str, *arguments: str) -> ast.stmt:
    return ast.copy_location(ast.Expr(hook(name, *arguments)), node)


def _is_simple(node: ast.AST) -> bool:
    """Whether this part of a pattern asks nothing of a type, and holds no float or name."""
    if isinstance(node, ast.Constant):
        return isinstance(node.value, int | str)
    if isinstance(node, ast.MatchSingleton):  # NumPy's True does not match Python's
        return node.value is None
    return isinstance(node, _SIMPLE_PATTERNS)


class Rewrite(ast.NodeTransformer):
    def __init__(self, lines: list[str]) -> None:
        self._lines = lines

    def visit(self, node: ast.AST) -> Any:
        changed = super().visit(node)
        is_new = isinstance(changed, ast.expr) and changed is not node
        return ast.copy_location(changed, node) if is_new else changed

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        if isinstance(node.value, complex):
            return hook("refuse", "complex numbers are not read: write the two parts")
        if not isinstance(node.value, float):
            return node
        text = self._lines[node.lineno - 1].encode()[node.col_offset : node.end_col_offset]
        return hook("decimal", text.decode(errors="replace"), repr(node.value))

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        return hook("binary", type(node.op).__name__, self.visit(node.left), self.visit(node.right))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        self.generic_visit(node)
        return hook("invert", node.operand) if isinstance(node.op, ast.Invert) else node

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        if len(node.ops) == 1:
            return hook("compare", type(node.ops[0]).__name__, node.left, *node.comparators)
        if any(isinstance(op, ast.Is | ast.IsNot) for op in node.ops):
            node.left = hook("refuse", "`is` in a chain is not read: compare with ==", node.left)
        return node

    def visit_Set(self, node: ast.Set) -> ast.expr:
        self.generic_visit(node)
        return hook("distinct", ast.List(node.elts, ast.Load()))

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        self.generic_visit(node)
        if is_hidden(node.attr):
            node.value = hook("refuse", f"{node.attr} asks about Python, not numbers", node.value)
        node.value = hook("of" if isinstance(node.ctx, ast.Load) else "settable", node.value)
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        self.generic_visit(node)
        node.value = hook("at" if isinstance(node.ctx, ast.Load) else "changing", node.value)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.stmt]:
        """`a[i] += x` names `a` and `i` first, so that each is computed once."""
        steps: list[ast.stmt] = []
        for part in ("value", "slice"):
            if hasattr(node.target, part):
                name = f"__{part}__"
                held = self.visit(getattr(node.target, part))
                steps.append(ast.Assign([ast.Name(name, ast.Store())], held))
                setattr(node.target, part, ast.Name(name, ast.Load()))
        old = copy.copy(node.target)
        old.ctx = ast.Load()
        new = hook("update", type(node.op).__name__, self.visit(old), self.visit(node.value))
        steps.append(ast.Assign([self.visit(node.target)], new))
        return [ast.copy_location(step, node) for step in steps]

    def visit_FormattedValue(self, node: ast.FormattedValue) -> ast.expr:
        self.generic_visit(node)
        node.value = hook("text", node.value)
        return node

    def visit_While(self, node: ast.For | ast.While) -> ast.stmt:
        self.generic_visit(node)
        node.body.insert(0, statement(node, "step"))
        return node

    visit_For = visit_While

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        named = ast.unparse(node.type) if node.type else "Exception"
        self.generic_visit(node)
        node.body.insert(0, statement(node, "caught", named))
        return node

    def visit_Try(self, node: ast.Try) -> ast.stmt:
        self.generic_visit(node)
        inner = (x for step in node.finalbody for x in ast.walk(step))
        if any(isinstance(x, ast.Return | ast.Break | ast.Continue | ast.Raise) for x in inner):
            node.finalbody.insert(0, statement(node, "refuse", "leaving a `finally` hides errors"))
        if node.finalbody:
            node.finalbody.insert(0, statement(node, "ending"))
        return node

    def visit_TryStar(self, node: ast.TryStar) -> list[ast.stmt]:
        self.generic_visit(node)
        return [statement(node, "refuse", "`except*` is not read: write `except`"), node]

    def visit_withitem(self, node: ast.withitem) -> ast.AST:
        self.generic_visit(node)
        node.context_expr = hook("manager", node.context_expr)
        return node

    def visit_match_case(self, node: ast.match_case) -> ast.AST:
        pattern, node.pattern = node.pattern, ast.MatchAs()
        self.generic_visit(node)
        node.pattern = pattern
        return node

    def visit_Match(self, node: ast.Match) -> ast.stmt:
        self.generic_visit(node)
        if not all(_is_simple(x) for case in node.cases for x in ast.walk(case.pattern)):
            node.subject = hook("refuse", "this `match` is not read: write `if`", node.subject)
        return node

    def visit_arg(self, node: ast.arg) -> ast.AST:
        node.annotation = None
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)
