"""Leave one spelling of each piece of mathematical notation, and split answers into items."""

import re
import unicodedata
from functools import lru_cache
from typing import Any

__all__ = ["operation_count"]

SCALE_POWERS = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12}
SCALE_FOR = {"k": "thousand", "K": "thousand", "M": "million", "B": "billion", "bn": "billion"}
# Applied in order.
NOTATION: list[tuple[re.Pattern[str], Any]] = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        # Characters: "\frac" and "\times" read as escapes, superscripts, wide and circled forms.
        (r"\f(?=rac)", r"\\f"),
        (r"\t(?=imes|ext|heta)", r"\\t"),
        (r"[⁻⁰¹²³⁴-⁹]{1,9}", lambda power: "^{" + unicodedata.normalize("NFKC", power[0]) + "}"),
        (r"<sup>([^<]*)</sup>", r"^{\1}"),
        (r"[①-⑳]", lambda item: unicodedata.normalize("NFKC", item[0]) + ";"),
        (r"[！-～\u00a0\u2009\u202f]", lambda wide: unicodedata.normalize("NFKC", wide[0])),
        (r"[−–]", "-"),
        # Typesetting, once "$5M" has become "5 million".
        (r"([$€£][\d.,]{1,20}) ?(bn|[kKMB])\b", lambda money: f"{money[1]} {SCALE_FOR[money[2]]}"),
        (r"\{,\}(?=\d{3}(?!\d))|,\s?\\!\s?|(?<=\d)\\,(?=\d{3})", ""),
        (r"\{,\}", "."),
        (r"\\(?:left|right|displaystyle|[Bb]igg?[lr]?)(?![a-z])", ""),
        (r"\\\\", " @ "),
        (r"\\?[$€£¥₹]|\\[()\[\],;:! ]|\\q?quad|~|`", " "),
        (r"\\(?:text[a-z]*|math[a-z]+|mbox|operatorname) ?\{([^{}]*)\}", r" \1 "),
        (r"(?<=\d)(?:\^\{ *(?:st|nd|rd|th) *\}|(?:st|nd|rd|th)\b)", ""),
        # Thousands: "1,234", "1 234" and "1.234,5".
        (r"(?<![\d,.(\[])\d{1,3}(?:,\d{3})+(?!,?\d)", lambda number: number[0].replace(",", "")),
        (r"(?<![\d.^_])\d{1,3}(?: \d{3})+(?![\d/])", lambda number: number[0].replace(" ", "")),
        (r"(?<![\d,.])(\d{1,3})\.(\d{3}),(?=\d\d?(?![\d.]))", r"\1\2."),
        (r"(?<![\d,.(\[])(\d\d?),(\d\d),(\d{3})(?!,?\d)", r"\1\2\3"),  # India's "1,25,000".
        # Operators and constants.
        (r"\^ ?\{? ?\\circ(?: ?\})?|\\degree|\bdegrees?\b", "°"),
        (r"\\%|\bper ?cent\b", "%"),
        (r"\\cdot(?!s)|\\times|[×·]|(?<=\d) x (?=10\^)", "*"),
        (r"\\div|÷", "/"),
        (r"\*\*", "^"),
        (r"π", r"\\pi "),
        (r"√", r"\\sqrt "),
        (r"∞|\binf(?:inity)?\b", r"\\infty "),
        (r"\\le(?:q|qslant)?(?![a-z])|<=", "≤"),
        (r"\\ge(?:q|qslant)?(?![a-z])|>=", "≥"),
        (r"\\approx|≈", "="),
        (r"\\pm", "±"),
        (r"\\neq?(?![a-z])|!=", "≠"),
        # Fractions, repeating decimals, mixed numbers and scale words.
        (
            r"(?<!\d)(\d{1,9}\.(\d{0,9}))\\overline\{(\d{1,9})\}",
            lambda parts: f"({parts[1]}+{parts[3]}/{'9' * len(parts[3])}{'0' * len(parts[2])})",
        ),
        (r"\\[dtc](frac|binom)", r"\\\1"),
        (r"\\frac ?(\d) ?(\d|(?=\{))", r"\\frac{\1}\2 "),
        (r"(?<![\w^.])(\d+) ?(\\frac\{\d+\}(?:\{\d+\}|\d)| \d+/\d+)", r"(\1+\2)"),
        (rf"(?<=\d) *({'|'.join(SCALE_POWERS)})", lambda word: f"*10^{{{SCALE_POWERS[word[1]]}}}"),
        # Sets and lists: "{x | x > 2}" is its condition, and "Minimum: 1" names its value.
        (r"^\s*\\?\{ *[a-z] *(?:\||:|\\mid)(.*?)\\?\}\s*$", r"\1"),
        (r"\bfor (?:all|any|some|[a-z] ?\\in).*|\b[a-z] ?(?:\\in\b|∈)|(?:\\forall|∀) ?", ""),
        (r"\b(?:and|or)\b|\\cup(?![a-z])|∪|;|(?<=[\w}])\n(?=\d)", ","),
        (r"(?<=[A-Za-z]{3}) *: (?=[-\d\\])", " = "),
    ]
]
# Most answers are like "-12" or "\frac{3\sqrt{2}}{4}", and need none of that.
ALREADY_PLAIN = re.compile(
    r"(?:[-+/^(){}0-9.a-d]|(?<![\d ])\\frac\{|\\sqrt|\\pi| (?!\d)|(?<=[-+]) )*"
)


@lru_cache(maxsize=256)
def plain_maths(text: str) -> str:
    """The answer without its typesetting. A matrix becomes a tuple of rows."""
    bare = text.strip(" $").replace("\\dfrac", "\\frac")
    if ALREADY_PLAIN.fullmatch(bare):
        return bare
    for pattern, replacement in NOTATION:
        if pattern.search(text):  # Quicker than a `sub` that finds nothing.
            text = pattern.sub(replacement, text)
    if matrix := re.fullmatch(r"(?s)(?:.*=)?\W*\\begin\{\w+\}(?:\{[lcr]+\})?(.*)\\end\D*", text):
        rows = [row.replace("&", ",") for row in matrix[1].split("@") if row.strip()]
        rows = [f"({row})" if "," in row else row for row in rows]
        return f"({','.join(rows)})"
    return text.replace("[", "(").replace("]", ")") if text.startswith("[[") else text


def split_items(text: str) -> list[str]:
    """The items between the commas that no bracket encloses. A lone set gives its members."""
    items = []
    for item in split_outside_brackets(text):
        if "±" in item and "," not in item:
            items += [item.replace("±", "+"), item.replace("±", "-")]
        elif item:
            items.append(item)
    members = re.fullmatch(r"\\?\{([^{]*|.*(?=\\))\\?\}", items[0]) if len(items) == 1 else None
    return split_items(members[1].rstrip("\\")) if members and members[1] else items


def split_outside_brackets(text: str) -> list[str]:
    pieces, depth, start = [], 0, 0
    for mark in re.finditer(r"[(\[{}\]),]", text if "," in text else ""):
        if mark[0] != ",":
            depth += 1 if mark[0] in "([{" else -1
        elif depth == 0:
            pieces.append(text[start : mark.start()])
            start = mark.end()
    pieces.append(text[start:])
    return [piece.strip().rstrip(". ") for piece in pieces]


def as_interval(text: str) -> str:
    """Write an inequality in one variable, such as "1 < x ≤ 2", as an interval."""
    parts = [part.strip() for part in re.split(r"([<≤>≥])", text)]
    if ">" in parts or "≥" in parts:
        parts = [{">": "<", "≥": "≤"}.get(part, part) for part in reversed(parts)]
    if len(parts) == 3:
        is_below = len(parts[0]) == 1 and parts[0].isalpha()
        parts = ["-\\infty", "<", *parts] if is_below else [*parts, "<", "\\infty"]
    if len(parts) != 5 or not re.fullmatch(r"\\?[A-Za-z]+", parts[2]):
        return text
    opening = "(" if parts[1] == "<" else "["
    closing = ")" if parts[3] == "<" else "]"
    return f"{opening}{parts[0]},{parts[4]}{closing}"


def operation_count(formula: str) -> int:
    """How much is left to work out: 0 in "-391 km/h", 1 in "17*23". 0.5 counts as 1/2 does."""
    text = " ".join(plain_maths(re.sub("illion|housand", "", formula[:1000])).split())
    operator = r"(?<=[\w)}|]) ?[-+*/] ?(?=[-\d(|\\]|[a-z]\b(?<!/[hs]))|[\d)}] ?[!^]"
    function = r"\\(?!pi|infty)[a-z]+|[\w)]\(|\.0*[1-9]"
    return len(re.findall(f"{operator}|{function}", text))
