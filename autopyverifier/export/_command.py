"""The part of a script that makes it a command."""

from collections.abc import Iterator

from autopyverifier.export._literals import quote
from autopyverifier.rows import Columns

_MAIN = '''\
def main(path):
    """Print a verdict for each line of a JSONL file, or of standard input."""
    status = 0
    with sys.stdin.buffer if path == "-" else open(path, "rb") as lines:
        for name, line in enumerate(filter(bytes.strip, lines), 1):
            try:
                row = json.loads(line)
                {read}
                verdict = verify(query, output, context)
            except Exception as error:
                verdict = no_verdict(ValueError(f"this is no JSON with an output: {error!r}"))
            print(json.dumps({"id": name, **verdict._asdict()}), flush=True)
            if verdict.error:
                status = 1
    return status


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except BrokenPipeError:
        os._exit(0)
    except (OSError, TypeError) as error:
        print(f"usage: python verifier.py DATA.jsonl (or -): {error}", file=sys.stderr)
        sys.exit(2)'''


def main(columns: Columns) -> str:
    """It reads the columns that the verifier was learned from, or else the usual ones."""
    lines = [f"name = {_cell(columns.id, 'id', 'name')}", *_read_arguments(columns)]
    return _MAIN.replace("{read}", f"\n{' ' * 16}".join(lines))


def _read_arguments(columns: Columns) -> Iterator[str]:
    yield f"query = {_cell(columns.query, 'query')}"
    if columns.output in (None, "output"):
        yield 'output = row["output"]'
    elif "." in (columns.output or ""):
        yield f"output = cell(row, {quote(columns.output or '')})"
        yield "if output is None:"
        yield '    output = row["output"]'
    else:
        yield f'output = row["output"] if "output" in row else row[{quote(columns.output or "")}]'
    yield f"context = dict({_cell(columns.metadata, 'metadata')} or {{}})"
    fields = {"reference": columns.reference, **{name: name for name in columns.context}}
    for field, column in fields.items():
        yield f"if (value := {_cell(column, field)}) is not None:"
        yield f"    context[{quote(field)}] = value"


def _cell(column: str | None, usual: str, default: str = "") -> str:
    arguments = f"{quote(usual)}, {default}" if default else quote(usual)
    fallback = f"row.get({arguments})"
    if column is None:
        return fallback
    if column.startswith(f"{usual}."):
        return f"cell(row, {quote(column)})"
    if "." in column:
        return f"row.get({quote(usual)}, cell(row, {quote(column)}))"
    return fallback if column == usual else f"row.get({quote(column)}, {fallback})"
