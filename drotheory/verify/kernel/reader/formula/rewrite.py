"""A further change to a function's source, so that one arbitrary turn of a loop can be run."""

import ast
from typing import Any

from drotheory.verify.kernel.reader.rewrite import HOOKS, Rewrite, hook, statement

_IN_A_TURN = (
    *(ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr),
    *(ast.If, ast.For, ast.Pass, ast.Continue),
)
_TAKERS = ("sum", "max", "min", "all", "any")
_BINDING = (ast.NamedExpr, ast.Yield, ast.YieldFrom, ast.Await)


def _stored(*nodes: ast.AST) -> set[str]:
    """The names that these assign, outside comprehensions."""
    names, waiting = set(), list(nodes)
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        if not isinstance(node, ast.comprehension):
            waiting += ast.iter_child_nodes(node)
    return names


def _is_plain(loop: ast.For) -> bool:
    """Whether every turn runs, and binds names by assignment alone."""
    return all(
        not isinstance(x, _BINDING) and (isinstance(x, _IN_A_TURN) or not isinstance(x, ast.stmt))
        for part in (loop.target, *loop.body)
        for x in ast.walk(part)
    )


def _may_keep_names(nodes: list[ast.AST]) -> bool:
    """Whether any is a function, or a generator that is not used up where it stands."""
    calls = (x for x in nodes if isinstance(x, ast.Call) and getattr(x.func, "id", "") in _TAKERS)
    taken = [x.args[0] for x in calls if x.args]
    return any(isinstance(x, ast.Lambda | ast.GeneratorExp) and x not in taken for x in nodes)


def _placed(source: str, at: ast.AST) -> Any:
    (made,) = ast.parse(source).body
    for part in ast.walk(made):
        ast.copy_location(part, at)
    return made


class RewriteForFormulas(Rewrite):
    def visit_Name(self, node: ast.Name) -> ast.expr:
        return hook("seen", node) if isinstance(node.ctx, ast.Load) else node

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        changed = super().visit_Attribute(node)
        return hook("seen", changed) if isinstance(node.ctx, ast.Load) else changed

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        return hook("given", node)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        """`nonlocal` holds for the whole function, wherever it stands."""
        super().visit_FunctionDef(node)
        if any(isinstance(x, ast.Global | ast.Nonlocal) for x in ast.walk(node)):
            node.body.insert(0, statement(node, "effect"))
        return node

    def visit_Try(self, node: ast.Try) -> Any:
        """An error that it would catch is no error on symbols."""
        self.generic_visit(node)
        return [statement(node, "refuse", "`try` has no formula: test the case with `if`"), node]

    def visit_Match(self, node: ast.Match) -> ast.stmt:
        super().visit_Match(node)
        node.subject = hook("matched", node.subject)
        return node

    def visit_ListComp(self, node: ast.ListComp | ast.GeneratorExp) -> ast.expr:
        """Each `for` is made a function of what it runs over, to be given one arbitrary entry."""
        inner = list(ast.walk(node))
        # Functions made in it would share its later targets, which nesting would part.
        has_closures = len(node.generators) > 1 and _may_keep_names(inner[1:])
        self.generic_visit(node)
        if has_closures or any(isinstance(x, _BINDING) for x in inner):
            return hook("given", node)
        found, is_lazy = node.elt, ast.Constant(isinstance(node, ast.GeneratorExp))
        for k, clause in enumerate(reversed(node.generators)):
            over, function = clause.iter, _placed("lambda __over__: __over__", node).value
            # No lambda of the user's is at a place of no width.
            function.end_lineno, function.end_col_offset = node.lineno, node.col_offset
            clause.iter = function.body
            function.body = ast.copy_location(ast.GeneratorExp(found, [clause]), node)
            found = hook("given", hook("each", function, over, is_lazy, ast.Constant(k > 0)))
        return found

    visit_GeneratorExp = visit_ListComp

    def visit_For(self, node: Any) -> Any:
        is_plain, loop = _is_plain(node), f"__loop_{node.lineno}_{node.col_offset}__"
        targets, names = _stored(node.target), sorted(_stored(node.target, *node.body))
        self.visit_While(node)
        first = _placed(f"{loop} = None", node.target)
        first.value = hook("Loop", node.iter, ast.Constant(is_plain))
        node.iter = _placed(loop, node.target).value
        if not is_plain:
            return [first, node]

        def if_long(line: str, names: list[str]) -> Any:
            lines = "".join(f"\n {line.format(x=x, loop=loop, hooks=HOOKS)}" for x in names)
            return _placed(f"if {loop}.is_long:\n pass{lines}", node.target)

        before = if_long('try: {loop}.start("{x}", {x})\n except {hooks}.Unbound: pass', names)
        once = _placed("for __once__ in (0,): pass", node.target)  # which `continue` leaves
        once.body = node.body
        node.body = [
            if_long('{x} = {loop}.entering("{x}")', [x for x in names if x not in targets]),
            once,
            if_long('{loop}.leaving("{x}", {x})', names),
        ]
        node.orelse.insert(0, if_long('{x} = {loop}.after("{x}")', names))
        return [first, before, if_long('{x} = {loop}.meanwhile("{x}")', names), node]
