"""Leave one spelling of each piece of mathematical notation, and split answers into items."""

import re
import unicodedata
from functools import lru_cache
from typing import Any

__all__ = ["operation_count"]

SCALE_POWERS = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12}
SCALE_FOR = {"k": "thousand", "K": "thousand", "M": "million", "B": "billion", "bn": "billion"}
# Applied in order, the commonest first. Each only respells: what a leniency may drop is left in.
NOTATION: list[tuple[re.Pattern[str], Any]] = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        # Typesetting, once "$5M" has become "5 million".
        (r"([$€£][\d.,]+) ?(bn|[kKMB])\b", lambda money: f"{money[1]} {SCALE_FOR[money[2]]}"),
        (r"(?:\{,\}|,\s?\\!\s?|\\,)(?=\d{3}(?!\d))", "\u2009"),
        (r"\\\\", " @ "),
        (r"\\(?:left|right|displaystyle|[Bb]igg?[lr]?)(?![a-z])|\\(?=[{}%])", ""),
        (r"\\?\$|\\[()\[\],;:! ]|\\q?quad|[~`]", " "),
        (r"\\[dtc](frac|binom)", r"\\\1"),
        (r"\^ ?\{ ?\\circ ?\}|\^ ?\\circ|\\degree|\bdegrees?\b", "°"),
        (r"\t(?=imes|ext|heta)", r"\\t"),  # "\times" and "\frac", read as escapes.
        (r"\f(?=rac)", r"\\f"),
        (r"\\(?:(?:text|math)(?:rm|bf|it)?|mbox|operatorname) ?\{([^{}]*)\}", r" \1 "),
        (r"\band\b(?=.*(?:[<≤>≥]|\\[lg]e))", "&"),  # Conditions that hold together are no list.
        (r"(?<=\S) *\b(?:and|or)\b(?= *\S)|\\cup(?![a-z])|∪|;|(?<=[\w}])\n(?=\d)", ", "),
        (r"^\s*[\"'“‘](.*)[\"'”’][\s.]*$", r"\1"),
        # Superscripts, circled and wide forms, signs in words, and "€5" as "5 €".
        (r"[⁻⁰¹²³⁴-⁹]+", r"^{\g<0>}"),
        (r"[①-⑳]", r"\g<0>,"),
        (r"[¼-¾⅐-⅞]", r" \g<0>"),
        (r"[^\x00-\x7f₀-₉]", lambda sign: unicodedata.normalize("NFKC", sign[0])),
        (r"[−–]|\b(?:minus|negative) ", "-"),
        (r"([€£¥₹]) ?(\d.*)", r"\2 \1"),
        (r"\{,\}", "."),
        (r"(?<=\d)(?:\^\{ *)?(st|nd|rd|th)\b(?: *\})?", r"  \1"),
        (r"\\mathbb ?\{?R\b\}?|(?:[Aa]ll )?real numbers", r"(-\\infty,\\infty)"),
        (r"\\emptyset|\\varnothing|[Nn]o (?:real )?solutions?\b", "∅"),
        # Thousands: "1,234", "1 234", "1.234,5" and India's "1,25,000".
        (r"(?<![\d,.(\[{])\d{1,3}(?:,\d\d)?(?:,\d{3})+(?!,?\d)", lambda n: n[0].replace(",", "")),
        (r"(?<![\d.^_])\d{1,3}(?:[ \u2009]\d{3})+(?![\d/])", lambda n: "".join(n[0].split())),
        (r"(?<![\d,.])(\d{1,3})\.(\d{3}),(?=\d\d?(?![\d.]))", r"\1\2."),
        # Operators and constants.
        (r"\bper ?cent\b", "%"),
        (r"\\cdot(?!s)|\\times|[×·]|(?<=\d) x (?=10\^)", "*"),
        (r"\\div|[÷⁄]", "/"),
        (r"\*\*", "^"),
        (r"π", r"\\pi "),
        (r"√", r"\\sqrt "),
        (r"∛|\bcbrt", r"\\sqrt[3]"),
        (r"∜", r"\\sqrt[4]"),
        (r"∞|\binf(?:inity)?\b", r"\\infty "),
        (r"\\le(?:q|qslant)?(?![a-z])|<=", "≤"),
        (r"\\ge(?:q|qslant)?(?![a-z])|>=", "≥"),
        (r"\\neq?(?![a-z])|!=", "≠"),
        (r"\\pm", "±"),
        # Fractions, repeating decimals, mixed numbers and scale words.
        (
            r"(?<!\d)(\d+\.(\d*))\\overline\{(\d+)\}",
            lambda parts: f"({parts[1]}+{parts[3]}/{'9' * len(parts[3])}{'0' * len(parts[2])})",
        ),
        (r"\\frac ?(\d) ?(\d|(?=\{))", r"\\frac{\1}\2 "),
        (r"(?<![\w^.])(\d+) ?(\\frac\{\d+\}(?:\{\d+\}|\d)| \d+/\d+)", r"(\1+\2)"),
        (rf"(?<=\d) *({'|'.join(SCALE_POWERS)})", lambda word: f"*10^{{{SCALE_POWERS[word[1]]}}}"),
        # Sets and lists: "{x | x > 2}" is its condition, and "Minimum: 1" names its value.
        (r"^\s*\{ *[a-z] *(?:\||:|\\mid)(.*)\}\s*$", r"\1"),
        (r"^\s*\(?([A-Ja-j])\)\s*$", r"\1"),
        (r"(\(-\\infty,)(\\infty\)) *\\(?:setminus|backslash) *\{([^,]*)\}", r"\1\3),(\3,\2"),
        (r"\bfor (?:all |any |some )? *(?:integer +)?[a-z] *(?:\\in \S+)?\W*$", ""),
        (r"\\approx|≈|\\in\b|∈|(?<=[A-Za-z]{3}) *: (?=[-\d\\])", "="),
    ]
]
# Most answers are, or soon become, like "x = 2, 3" or "\frac{3\sqrt{2}}{4}", and need no more.
ALREADY_PLAIN = re.compile(
    r"""(?!\s*[({]?\s*[a-z][)\s]*$) (?: [-+/^(){}=.0-9°%] | [a-z]\b
    | (?<!\d)(?<!\d\ )\\frac\{ | \\sqrt | \\pi
    | (?<!\.\d{3}) , (?!\}|(?:\d\d,)?\d{3}) | \ (?!\d) | (?<=[-+,=(\ ])\ (?=\d) | ^\ (?=\d) )*""",
    re.X,
)
INEQUALITY = re.compile(r"(?:([^<≤>≥]+)([<≤]) *)?(\\[a-z]+|[A-Za-z])(?: *([<≤])([^<≤>≥]+))?")
MATRIX = re.compile(r"(?s)(?:[^=]*=)?\s*\\begin(\{[pb]?matrix\})(.*)\\end\1[\s.]*")


@lru_cache(maxsize=256)
def plain_maths(text: str) -> str:
    """The answer without its typesetting. A matrix becomes a tuple of rows."""
    if ALREADY_PLAIN.fullmatch(bare := text.strip(" $")):
        return bare
    for pattern, replacement in NOTATION:
        if pattern.search(text):  # Quicker than a `sub` that finds nothing.
            text = pattern.sub(replacement, text)
            if ALREADY_PLAIN.fullmatch(text):
                break
    if matrix := MATRIX.fullmatch(text):
        rows = [row.replace("&", ",") for row in matrix[2].split("@") if row.strip()]
        rows = [f"({row})" if "," in row else row for row in rows]
        return f"({','.join(rows)})"
    return text.replace("[", "(").replace("]", ")") if text.startswith("[[") else text


def split_items(text: str) -> list[str]:
    """The items between the commas that no bracket encloses. "±1" is two items."""
    first, *parts = text.split(",")
    pieces = [first]
    for part in parts:
        is_open = sum(map(pieces[-1].count, "([{")) > sum(map(pieces[-1].count, ")]}"))
        pieces.append(f"{pieces.pop()},{part}" if is_open else part)
    items = (piece.strip().rstrip(". ") for piece in pieces if piece.strip())
    return [item.replace("±", sign) for item in items for sign in ("+-" if "±" in item else "+")]


def as_interval(text: str) -> str:
    """Write an inequality in one variable, such as "1 < x ≤ 2", as "x=(1,2]"."""
    if not re.search("[<≤]", text):
        text = "".join(re.split("([>≥])", text)[::-1]).replace(">", "<").replace("≥", "≤")
    if not (match := INEQUALITY.fullmatch(text.strip())) or match[3] == match[0]:
        return text
    low, above, name, below, high = match.groups()
    opening, closing = "[" if above == "≤" else "(", "]" if below == "≤" else ")"
    return "{}={}{},{}{}".format(name, opening, low or "-\\infty", high or "\\infty", closing)


def operation_count(formula: str) -> int:
    """How much is left to work out: 0 in "-391 km/h", 1 in "17*23". 0.5 counts as 1/2 does."""
    text = " ".join(plain_maths(re.sub("illion|housand", "", formula[:1000])).split())
    operator = r"(?<=[\w)}|]) ?[-+*/] ?(?=[-\d(|\\]|[a-z]\b(?<!/[hs]))|[\d)}] ?[!^]"
    function = r"\\(?!pi|infty)[a-z]+|[\w)]\(|\.0*[1-9]"
    return len(re.findall(f"{operator}|{function}", text))
