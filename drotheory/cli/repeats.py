"""An option that takes one value is refused if it comes twice. The parser would keep the last."""

from collections import Counter
from typing import Any

from typer.core import TyperGroup


class Commands(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, command, rest = super().resolve_command(ctx, args)
        if command is not None:
            inner = command.context_class(command, ctx, name)
            *_, given = command.make_parser(inner).parse_args(list(rest))
            for option, count in Counter(given).items():
                is_switch = getattr(option, "is_flag", False) and not option.secondary_opts
                if count > 1 and not (option.multiple or is_switch):
                    flags = " or ".join([*option.opts, *option.secondary_opts])
                    inner.fail(f"{flags} is given {count} times, and cannot repeat: pass it once")
        return name, command, rest
