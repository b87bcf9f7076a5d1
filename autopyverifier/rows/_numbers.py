"""Numbers as spreadsheets write them."""

import re

_WITH_DECIMAL_COMMA = re.compile(
    r"""
    -? ( \d+ | [1-9]\d{0,2} ([.\s']\d{3})+ )    # 1234, 1.234, 1 234 or 1'234
    (,\d+)?                                     # ,5
    (\s?%)?
    """,
    re.VERBOSE,
)
_WITH_DECIMAL_POINT = re.compile(
    r"""
    -? ( \d+ | [1-9]\d{0,2} (,\d{3})+ )         # 1234 or 1,234
    (\.\d+)?                                    # .5
    (\s?%)?
    """,
    re.VERBOSE,
)


class Percentage(float):
    """A fraction that its sheet shows as a percentage."""

    def as_shown(self) -> str:
        return f"{self * 100:.12g}%"


def fits_decimal_comma(cell: object) -> bool:
    return bool(_WITH_DECIMAL_COMMA.fullmatch(str(cell).strip()))


def fits_decimal_point(cell: object) -> bool:
    return bool(_WITH_DECIMAL_POINT.fullmatch(str(cell).strip()))


def with_decimal_point(cell: str) -> str:
    """`1 234,5` as `1234.5`."""
    return re.sub(r"[.\s']", "", cell).replace(",", ".")
