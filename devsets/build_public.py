"""Rebuild the public benchmark sets from pinned commits, and verify their checksums."""

import argparse
import sys
from pathlib import Path

from _public.build import READERS, build, verify, write
from _public.upstream import GITHUB
from autopyverifier.errors import RunError


def parse(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="where to put a folder for each set")
    parser.add_argument("sets", nargs="*", help=f"any of {', '.join(READERS)} (default: all)")
    parser.add_argument(
        "--source",
        default=GITHUB,
        help="a URL or folder that holds OWNER/REPO/COMMIT/PATH (default: %(default)s)",
    )
    parser.add_argument("--no-verify", action="store_true", help="skip the checksums")
    options = parser.parse_intermixed_args(argv)
    if unknown := [name for name in options.sets if name not in READERS]:
        parser.error(f"no set is called {', '.join(unknown)}; choose from {', '.join(READERS)}")
    return options


def main(argv: list[str] | None = None) -> int:
    """Build each set, going on past one that fails. Return the exit status."""
    options = parse(argv)
    status = 0
    for name in options.sets or READERS:
        try:
            files = build(name, options.source)
            if not options.no_verify:
                verify(name, files)
            write(name, files, options.out)
        except (RunError, OSError) as error:
            print(f"{name}: {error}", file=sys.stderr)
            status = 1
            continue
        checked = "not verified" if options.no_verify else "checksum verified"
        for file, data in files.items():
            print(f"{name}/{file}: {len(data.splitlines())} rows, {checked}", file=sys.stderr)
    return status


if __name__ == "__main__":
    sys.exit(main())
