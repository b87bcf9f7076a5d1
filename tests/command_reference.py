"""Prints docs/commands.md. `make docs` writes it, and test_docs.py keeps it current."""

from typer.main import get_command

from autopyverifier.cli import app


def render():
    def section(title, command, parent=None):
        name = title.rpartition(" ")[2]
        context = command.context_class(command, info_name=name, parent=parent, terminal_width=100)
        return context, f"## {title}\n\n```text\n{command.get_help(context)}\n```\n"

    group = get_command(app)
    root, overview = section("autopyverifier", group)
    commands = [section(f"autopyverifier {name}", c, root)[1] for name, c in group.commands.items()]
    return "\n".join(
        ["# Commands\n\nThe output of `--help`, written by `make docs`.\n", overview, *commands]
    )


if __name__ == "__main__":
    print(render(), end="")
