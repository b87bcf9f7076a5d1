"""The part of a script that makes it a command."""

from collections.abc import Iterator

from autopyverifier.export._literals import quote
from autopyverifier.rows import Columns

MAIN = '''\
def main(path):
    """Print a verdict for each line of a JSONL file, or of standard input."""
    status = 0
    with sys.stdin.buffer if path == "-" else open(path, "rb") as lines:
        for number, line in enumerate(filter(bytes.strip, lines), 1):
            name, verdict = verify_line(line, number)
            print(json.dumps({"id": name, **verdict._asdict()}), flush=True)
            status = 1 if verdict.error else status
    return status


if __name__ == "__main__":
    try:
        [data] = sys.argv[1:]
        sys.exit(main(data))
    except BrokenPipeError:
        os._exit(0)
    except (OSError, ValueError) as error:
        print(f"usage: python verifier.py DATA.jsonl (or -): {error}", file=sys.stderr)
        sys.exit(2)'''


def verify_line(columns: Columns) -> str:
    """A function that reads the columns that the verifier was learned from, or the usual ones."""
    lines = [
        "def verify_line(line, number):",
        '"""The id and the verdict of a line of JSON."""',
        "try:",
        "    row = json.loads(line)",
        f"    number = {_cell(columns.id, 'id', 'number')}",
        *(f"    {line}" for line in _read_arguments(columns)),
        "    return number, verify(query, output, context)",
        "except (AttributeError, KeyError, TypeError, ValueError) as error:",
        '    return number, no_verdict(ValueError(f"this is no JSON with an output: {error!r}"))',
    ]
    return "\n    ".join(lines)


def _read_arguments(columns: Columns) -> Iterator[str]:
    yield f"query = {_cell(columns.query, 'query')}"
    if columns.output in (None, "output"):
        yield 'output = row["output"]'
    elif "." in (columns.output or ""):
        yield f"output = {_cell(columns.output, 'output')}"
        yield "if output is None:"
        yield f"    raise KeyError({quote(columns.output or '')})"
    else:
        yield f'output = row["output"] if "output" in row else row[{quote(columns.output or "")}]'
    yield f"context = dict({_cell(columns.metadata, 'metadata')} or {{}})"
    fields = {"reference": columns.reference, **{name: name for name in columns.context}}
    for field, column in fields.items():
        yield f"if (value := {_cell(column, field)}) is not None:"
        yield f"    context[{quote(field)}] = value"


def _cell(column: str | None, usual: str, default: str = "") -> str:
    fallback = f"row.get({quote(usual)}, {default})" if default else f"row.get({quote(usual)})"
    if column is None:
        return fallback
    if "." in column:
        return f"row.get({quote(usual)}, cell(row, {quote(column)}))"
    return fallback if column == usual else f"row.get({quote(column)}, {fallback})"
