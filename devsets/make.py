"""Remake the shipped sets with a model on any OpenAI-compatible server."""

import argparse
import json
import os
import sys
from pathlib import Path

from openai import OpenAI, OpenAIError
from rich.console import Console
from rich.progress import track

from _files import write_atomically
from _shipped.sampling import Sampler
from _shipped.sets import RECIPES, SAMPLES, make_rows

HERE = Path(__file__).parent


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be 1 or more, not {text}")
    return int(text)


def parse(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("out", type=Path, help="where to put a folder for each set, and replies.jsonl")
    add("sets", nargs="*", help=f"any of {', '.join(RECIPES)} (default: both)")
    add("--model", required=True, help="the model's name on the server")
    add("--base-url", help="the server (default: OPENAI_BASE_URL)")
    add("--dev", type=count, default=215, help="problems in dev.jsonl (default: %(default)s)")
    add("--test", type=count, default=75, help="problems in test.jsonl (default: %(default)s)")
    add("--seed", type=int, default=0, help="chooses the problems (default: %(default)s)")
    add("--parallel", type=count, default=16, help="requests at once (default: %(default)s)")
    options = parser.parse_intermixed_args(argv)
    if unknown := [name for name in options.sets if name not in RECIPES]:
        parser.error(f"no set is called {', '.join(unknown)}; choose from {', '.join(RECIPES)}")
    return options


def make_set(name: str, sampler: Sampler, options: argparse.Namespace) -> None:
    problems = options.dev + options.test
    stream = make_rows(
        RECIPES[name],
        sampler,
        model=options.model,
        problems=problems,
        seed=options.seed,
        parallel=options.parallel,
    )
    rows = list(track(stream, name, total=problems * SAMPLES, console=Console(stderr=True)))
    cut = options.dev * SAMPLES
    for file, part in (("dev.jsonl", rows[:cut]), ("test.jsonl", rows[cut:])):
        text = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in part)
        write_atomically(options.out / name / file, text.encode())
        good = sum(row["label"] for row in part) / len(part)
        print(f"{name}/{file}: {len(part)} rows, {good:.0%} good", file=sys.stderr)
    write_atomically(options.out / name / "task.md", (HERE / name / "task.md").read_bytes())


def main(argv: list[str] | None = None) -> int:
    """Make each set. Return the exit status."""
    options = parse(argv)
    journal = options.out / "replies.jsonl"
    key = os.environ.get("OPENAI_API_KEY") or "unused"  # local servers need none
    with OpenAI(base_url=options.base_url, api_key=key) as client:
        try:
            options.out.mkdir(parents=True, exist_ok=True)
            sampler = Sampler(client, journal)
            for name in options.sets or RECIPES:
                make_set(name, sampler, options)
        except OpenAIError as error:
            print(
                f"The request to {client.base_url} failed: {error}\nCheck --base-url, --model and "
                f"OPENAI_API_KEY, then run again: replies so far are kept in {journal}.",
                file=sys.stderr,
            )
            return 1
        except OSError as error:
            print(f"Cannot write to {options.out}: {error}. Name another folder.", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
