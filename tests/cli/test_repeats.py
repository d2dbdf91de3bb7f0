import pytest
import typer

from drotheory.cli import app

SINGLE = [
    (name, option)
    for name, command in typer.main.get_command(app).commands.items()
    for option in command.params
    if option.param_type_name == "option" and not option.multiple
]


@pytest.mark.parametrize("name", sorted({name for name, _ in SINGLE}))
def test_no_repeated_option_is_dropped(run, name):
    for option in (o for n, o in SINGLE if n == name and (o.secondary_opts or not o.is_flag)):
        flag = option.opts[0]
        twice = [flag, *option.secondary_opts] if option.is_flag else [flag, "1", f"{flag}=2"]
        result = run(name, *twice)
        assert result.exit_code == 2
        assert flag in result.output
        assert "given 2 times" in result.output
