"""A verifier learned by autopyverifier from 430 labelled outputs.

Task: The query is an arithmetic word problem and the output is a small model's reply. `reference`
is the right answer. Label 1: the answer that the reply ends on is that number, whatever the
working. Label 0: it ends on another number, gives none, or breaks off before concluding.

On 284 held-out rows its macro-F1 is 0.993 (0.974 to 0.998); always passing gets 0.353. It passes
0.8% (0.0% to 4.8%) of bad outputs and fails 0.7% (0.0% to 4.1%) of good ones.

It covers 94.7% of those rows. With about 90% confidence, at most 10% of covered passes are wrong,
and at most 10% of covered fails. That holds for outputs like the labelled ones, of which 55% were
good.

It needs only Python 3.9 or later. If you edit it, run `autopyverifier certify`.

    python verifier.py DATA.jsonl
    verify(query, output, {"reference": ...}).passed
"""

import collections
import json
import math
import os
import re
import sys

PASS_AT = 0.5  # An output passes from this score up.
SURE_PASS = 0.981  # The error bound covers passes from this score up.
SURE_FAIL = 0.022  # The error bound covers fails up to this score.


def check_last_number_is_reference(query, reply, context):
    """The final number equals the reference."""
    number = last_number(reply, query)
    if number is None:
        return None
    reference = context.get("reference")
    if reference is None:
        return None
    return same_number(number, reference)


def decide(values):
    """The probability that the output is good, and the checks that settled it."""
    if not values[check_last_number_is_reference]:
        return 0.022, [check_last_number_is_reference]
    return 0.981, list(values)


# ------------ Below this line are helpers, from autopyverifier's toolkit 0.1.0.


def verify(query, output, context=None):
    """Judge one output. A row that cannot be checked gets an error, never a score."""
    try:
        context = dict(context or {})
        query, output = chat_text(query), chat_text(output)
        reply = reply_of(output, query)
        reference = context["reference"] = unwrap_reference(context.get("reference"))
        if is_missing(reference):
            raise ValueError("the context has no 'reference': give it a value")
        values = {check: measure(check, query, reply, context) for check in CHECKS}
        score, deciders = decide(values)
        doubt = find_doubt(output, reply, context, values)
        if score >= PASS_AT and caveats_in(reply, query):
            doubt = doubt or "A caveat beside the answer is unfamiliar."
    except Exception as error:
        return no_verdict(error)
    is_sure = score >= SURE_PASS or score <= SURE_FAIL
    reasons = [describe(check, values[check], CHECKS[check]) for check in deciders]
    reason = " ".join([*reasons, doubt]).strip() or "This is a blind guess."
    return Verdict(score >= PASS_AT, score, is_sure and not doubt, reason, "code", None)


def find_doubt(output, reply, context, values):
    """Why the row is unlike those that the bound was measured on, if it is."""
    if not 8 <= len(reply) <= 1152:
        return "The reply's length is unfamiliar."
    if markup_in(reply, MARKUP).difference(KNOWN_MARKUP):
        return "The reply's markup is unfamiliar."
    if len(reply.encode("ascii", "ignore")) < 0.4 * len(reply):
        return "The reply's writing system is unfamiliar."
    for field, shapes in SHAPES.items():
        if shape_of(context.get(field)) not in shapes:
            return f"The shape of {field!r} is unfamiliar."
    if None in values.values():
        return "The reply was not read."
    return ""


# Signs that an object wraps a model's reply, and is not JSON data that the model wrote.
NOT_DATA = r"""(?x) ^" | \ object\ at\ 0x | "(?:(?:total|completion|output)_tokens|\w+TokenCount)":
    | "(?:finish|stop|done)_?[rR]eason": | "(?:generated_text|tokenUsage|token_ids)":
    | "(?:role|from)":\ "(?:assistant"|gpt"|\w+",\ "content"|\w+",\ "parts")
    | "type":\ "(?:text",\ "text|output_text|thinking|ai|image(?:_url)?",\ "(?:image|source))"""
# A line inside a message that looks like the start of another. It is indented, so as not to be.
FORGED_TURN = r"\n(?=\[?(?:system|developer|user|assistant|tool|function|ipython)(?:[]:\n]|\Z))"


def chat_text(value):
    """Text as it is, messages as their text and tool calls, and JSON data as JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    messages = value if isinstance(value, list) else [value]
    try:
        turns = list(map(turn_text, messages))
    except (LookupError, TypeError, ValueError):
        text = json.dumps(value, ensure_ascii=False, default=str)
        if re.search(NOT_DATA, text):
            raise ValueError(f"{value!r:.80} is no known message: pass its text") from None
        return text
    if len(turns) == 1:
        return re.sub("^(?:user|assistant): ", "", turns[0])
    return "\n\n".join(re.sub(FORGED_TURN, "\n ", turn) for turn in turns)


def turn_text(message):
    """A message as "role: text", with a JSON line for each tool call."""
    content = message["content"] or []
    lines = [content] if isinstance(content, str) else [block["text"] for block in content]
    for call in message.get("tool_calls") or []:
        name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
        lines.append(json.dumps({"name": name, "arguments": arguments}, ensure_ascii=False))
    return f"{message['role']}: " + "\n".join(lines)


# "That was a mistake", "I take that back": what came before no longer stands.
WITHDRAWAL = r"""(?i: \b(?<!if\ )(?:that|this|my\ answer|the\ above) (?:\ answer|\ result)?
        (?:\ is|\ was|'s)
        \ (?:wrong|incorrect|not\ (?:right|correct|the\ answer)|an?\ (?:mistake|error|typo|joke))
    | \bI\ (?:made\ an?\ (?:mistake|error|slip)|was\ (?:wrong|mistaken)|take\ \w+\ back
        |retract|withdraw|give\ up)
    | \b(?:scratch|ignore|disregard|forget|discard)
        \ (?:(?:that|this|it|the\ above|my\ \w+)\b(?!\ \w+\ \w)|what\ I|everything|all\ of\ th)
    | (?<=[$}])\ (?:is|was)\ (?:wrong|incorrect)
    | \b(?:never\ mind|just\ kidding|my\ mistake|correction:) )"""
# A withdrawal, or a doubt that may lead to one. The first line only makes the search quick.
CORRECTION = rf"""(?x) (?=[A-Za-z]|\ [iw]) (?<![A-Za-z\\])
    (?: {WITHDRAWAL} | \b(?:Wait|Actually|Hmm|Oops|On\ reflection|On\ second)\b
    | \b(?:[Bb]ut\ wait|[Nn]o,\ (?:wait|sorry))\b | (?<=[\d$}}]\.\ )No,
    | \b(?<!if\ )(?:I|[Tt]hat|which|[Mm]y) \b [^.\d]{{0,25}}  # Last words that find fault.
        (?<!anything\ ) (?<!nothing\ )
        (?:wrong|mistak|incorrect|doubt|no\ longer|(?:not|n't)\ (?:be\ )?(?:right|correct|sure))
        (?=\D{{0,40}}\Z) )"""
MARKED_NUMBER = r"""(?x)
    (?:(?:not|n't)\ (?:be\ )?\W{0,3})? \\boxed\{ [^{}]{0,20}\d [^}]{0,60}    # A box.
    | (?:(?:not|n't)\ [\w\ ]{0,20})?
      (?: <answer> | \#{4}(?!\#|.{0,30}[A-Za-z]{3}) | [Aa]nswer(?:\ is|\*{0,2}:)  # An announcement,
        | \b(?:Or|Alternatively|(?<=\W\ )or|[Ii]t\ (?:could|might|may)) (?=.{0,40}\s*\Z)  # a rival,
    ) \W{0,9} [^\d\n.]{0,60} \d
    (?: [^\n.<] | \.\d | \n(?=[-*•\ ]{0,2}\d+\.?(?:\n|\Z)) )*  # to the end of its sentence."""
# A line that is only a number goes on the sentence before it, since it may be a further guess.
SENTENCE_END = r"(?<=[.?!。])\s|\n(?![-*•\s]{0,3}[\d,.]+\s?(?:\n|\Z))"
# Another number, denied at the end of a claim: ", not 13", " and not 13" or " (not 13)".
DENIED_NUMBER = r"(?:, | and | \()not \W?\d[\d,.]*\W*$"
# The working before the last equals sign, and a reason or a denied number after the claim.
AROUND_CLAIM = r"(?s)^.*=|\b(?:since|because) .*|" + DENIED_NUMBER
# "1,250.5", "12 500", "-$3", "2,5" or "40%", as its sign, whole part, decimals and percent sign.
PLAIN_NUMBER = r"""(?x) ((?<![\w)])[-−])? \$? (?<![A-Za-z\d])
    ([1-9]\d{0,2}(?:[,\ \u00a0\u202f]\d{3}){1,9}(?!\d) | \d{1,30} | (?=\.\d))
    (?:[.,](\d+))? (\ ?\\?%|\ percent\b)?"""
NUMBER_HEDGE = r"""(?x) \?\s*$ | \b(?:(?:could|might|may)\ (?:also\ )?be|[Mm]aybe|[Pp]erhaps|Or)\b
    | \d\W{0,3}\ (?:is\ not|isn't|is\ (?:\w+\ )?(?:wrong|incorrect)|or\ more|or\ less)\b \D*$
    | (?:not|n't)\ (?:think|believe|say|claim|sure)\b | \bI\ doubt\b
    | (?: \d (?:[,;]\s|\s(?!\d{3}\b)|\Wand\s|;|\ [/|]\ |\n[-*•]\ ) \s{0,9} [-$]?  # "3, 4"
        | (?:\bor|\b(?:can)?not|n't|\bnever|Alternatively)\b \D{0,12}        # "3 or 4", "not 4"
        | (?:not|n't)\ \D{0,20}answer\ is\ \D{0,3}                           # "I don't say"
        | (?:\bthan|(?:^|is\ )at\ (?:least|most)|anything\ but)\ \$?         # "more than 4"
    ) \d[\d.,]{0,30} \D*$"""
# What this reader would misread: "3/4", "2^5", "\sqrt{2}", "1.234,5", "3 million".
BEYOND_PLAIN = r"""(?x) \d[/:^e]-?\d | \^\{ | 10[⁻²³⁴-⁹] | \\(?:.?frac|sqrt|pi|overline)
    | [.,]\d\d?,\d | \.\d+[.,]\d | \{, | \d\ \w?(?:illion|housand)"""


class Percentage(float):
    """A number that was written with a percent sign."""


def last_number(reply, query=""):
    """The last number of the conclusion, preferring one that the query did not give.

    NaN for a hedge or a withdrawn answer, and None if no number could be read.
    """
    standing = re.split(CORRECTION, reply)[-1]
    sentences = list(filter(plain_numbers, re.split(SENTENCE_END, standing)))
    if not sentences and re.search(f"(?x){WITHDRAWAL}", reply):
        return math.nan
    answer, given = None, plain_numbers(query)
    for phrase in re.findall(MARKED_NUMBER, standing) or sentences[-1:]:
        claim = re.sub(AROUND_CLAIM, "", phrase[-300:])
        numbers = plain_numbers(claim)
        if not numbers or re.search(BEYOND_PLAIN, claim):
            return None
        new = [number for number in numbers if number not in given] or numbers
        if re.search(NUMBER_HEDGE, claim) or answer not in (None, new[-1]):
            return math.nan
        answer = new[-1]
    # A reply that goes on to other numbers may have changed its mind.
    return answer if answer in plain_numbers("".join(sentences[-1:])) else None


def plain_numbers(text):
    numbers = []
    for sign, whole, decimals, percent in re.findall(PLAIN_NUMBER, text):
        value = float(re.sub(r"\D", "", whole) + "." + decimals)
        kind = Percentage if percent else float
        numbers.append(kind(-value if sign else value))
    return numbers


def same_number(number, reference):
    """Whether a number is the one that the reference, or one in a list, ends on. 25% is 0.25."""
    if isinstance(reference, list):
        return any(same_number(number, option) for option in reference)
    expected = last_number(str(reference))
    return number is not None and (number == expected or as_share(number) == as_share(expected))


def as_share(number):
    """A percentage as a fraction of one, and anything else as it is."""
    return round(number / 100, 15) if isinstance(number, Percentage) else number


NO_VALUE = "nan <na> #n/a #name? #value! #ref! #div/0! #num! #null!"


def is_missing(value):
    """Whether a field holds nothing: None, NaN, blank text, #N/A, {}, or a list of only those."""
    if isinstance(value, (list, tuple)):
        return all(map(is_missing, value))
    text = str(value).strip().lower()
    return value is None or value == {} or text == "" or text in NO_VALUE.split()


def unwrap_reference(reference):
    """The `ground_truth` of an object such as {"style": "rule", "ground_truth": "42"}."""
    if isinstance(reference, dict) and "ground_truth" in reference:
        return reference["ground_truth"]
    return reference


# What stands around an echoed query, \0: "User: \0\nAssistant:". Indented code goes on from it.
ECHO = r"(?:\W{0,4}\w+:\s?)?\0(?!\s*\n[ \t])(?:\s+(?:Assistant:)?|(?=<))(?=\s?\S)"
# A text that opens with a role and has the assistant in it: "user: Hi\n\nassistant: Yes?"
TRANSCRIPT = r"(?=\[?(?:system|developer|user|assistant|tool)[]:\n])(?:.*\n)*?\[?assistant[]:\n]"
ASSISTANTS_TURN = r"""(?xms) ^\[?assistant (?:[]:]\ ?|\n) (.*?)
    (?= ^\[?(?:system|developer|user|assistant|tool|function|ipython)[]:\n] | \Z )"""
SPELLINGS = {
    # <thinking>, <seed:think>, ◁think▷, [THINK], <|begin_of_thought|>, and their closing tags.
    r"""(?x) [<◁] (?<!`<) (/?) (?i: (?:\w+:)? (?:think(?:ing)?|thoughts?|reasoning|scratchpad
        |reflection|(?:inner_)?monologue) ) [>▷] (?!\ tags?\b|\ and\ </)""": r"<|\1think|>",
    r"\[(/?)THINK\]": r"<|\1think|>",
    r"<\|(?i:(?:begin|start)_(?:of_)?(?:thought|thinking|reasoning)\|>)": "<|think|>",
    r"<(?:\|(?i:end_(?:of_)?(?:thought|thinking|reasoning))|channel)\|>": "<|/think|>",
    # Harmony's channels, with their tokens or decoded without: "analysisHm.assistantfinal42".
    r"<\|channel(?:\|>analysis|>thought)|analysis(?<=\Aanalysis)(?=[A-Z])": "<|think|>",
    r"(to=functions\.[\w.-]+) ?(<\|channel\|>commentary)": r"\2 \1",
    r"<\|channel\|>(?:final|commentary)": "<|think|><|/think|>",
    r"assistant(?:final|commentary)": "<|/think|>",
    # A tool's result or a retrieved passage, which some templates put in a turn of the user's.
    r"""(?xs) (?:<\|im_start\|>user\s<|\nuser\n<|\n<|<(?<![^>]<)|<(?=tool_|function_))
        (tool_(?:response|result|output)s?|function_(?:result|response|output)s?
        |search_results?|information|observation|documents|retrieved\w*)>
        .*? (?:</\1>(?:\s*assistant\n)?|\Z)""": "<|tool|><|assistant|>",
    r"(?s)\[TOOL_RESULTS\].*?(?:\[/TOOL_RESULTS\]|\Z)": "<|tool|><|assistant|>",
    r"(?s)<｜tool▁outputs?▁begin｜>.*?(?:<｜tool▁outputs?▁end｜>|\Z)": "<|tool|><|assistant|>",
    r"(\nAction.*\n)Observation.*(?:\n(?!Thought|Final|Action).*)*": r"\1<|tool|><|assistant|>",
    r"(?s)```output\n.*?(?:```|\Z)": "",
    # The start of a turn: "<|im_start|>user", "<start_of_turn>model", "<｜User｜>", "[INST]".
    r"<(?:\|(?:im_)?start(?:_header_id|_of_role)?\||start_of_turn|\|turn)>([a-z]+)": r"<|\1|>",
    r"<[|｜](?:Assistant|model|CHATBOT_TOKEN)[|｜]>|\[/INST\]": "<|assistant|>",
    r"<[|｜](?:User|USER_TOKEN|system|developer)[|｜]>|\[INST\]": "<|user|>",
    r"<\|(?:ipython|observation|functions?)\|>": "<|tool|>",
}
OTHERS_TURN = r"(?s)<\|(?:user|tool)\|>.*?(?:<\|assistant\|>|\Z)"
# An unknown token stays unless it ends the text, since it may set off what is not the reply.
CONTROL_TOKEN = r"""(?x) <(?:
    [|｜] (?: assistant | im_\w+ | eo[tm]_id | end | return | call | message | constrain
        | python_tag | end_header_id | pad | tool.(?:calls?.\w+|sep) | (?:start|end)oftext
        | (?i:(?:begin|start|end) (?:.of)? . (?:text|sentence|role|solution|box|response|turn\w*))
        | [\w▁.:-]{1,40} (?=[|｜]>(?:\s*<[^\s<>]{1,40}>){0,9}\s*\Z) ) [|｜]
    | end_of_turn | turn\| | (?:\w+:)?[be]os | pad
    | (?<=\A<)s | /s(?=>\s*(?:</s>|<pad>|<\||\Z)) )>"""
NEXT_TURN = r"<\|(?:user|endoftext|end_of_text)\|>"
NEXT_QUESTION = r"\n[#* ]{0,4}(?:Q|Question|Problem|User|Human|Instruction):"
# Openings after which turns and questions are no run-on.
INTRODUCTION = r"""(?xs) (?:\s|<[^<>]+>)* (?:\Z|<\|assistant\|>)  # Nothing, or a transcript.
    | \W{0,4} (?:Q|Question|Problem|User|Human|Assistant):  # A dialogue.
    | .* (?::\**|---) \Z | (?:Here|Let\b|Sure|\#{1,3}\ |<<) [^\d\n]* \Z  # A lead or a heading."""
CALL_SIGN = r'tool.call|"(?:arguments|parameters)"|<function|<invoke|\w\((?:\w+=|\))'


def reply_of(output, query=""):
    """The last assistant turn, without reasoning, tool results, control tokens or a run-on.

    It is empty if the reasoning never ends. An ordinary reply comes back as it is.
    """
    text, asked = output, query.strip()
    echo = re.match(ECHO, text.replace(asked, "\0", 1))
    if echo and len(asked) > 11 and not asked.endswith('"""'):
        text = text[echo.end() + len(asked) - 1 :]
    if re.match(TRANSCRIPT, text):
        text = re.findall(ASSISTANTS_TURN, text)[-1]
    if respelt(asked[-30:]).endswith("<|think|>"):
        text = "<|think|>" + text
    text = without_run_on(without_reasoning(respelt(text)), NEXT_TURN)
    for turn in reversed(re.split(OTHERS_TURN, text)):
        text = re.sub(CONTROL_TOKEN, "\n", turn)
        if text.strip():
            break
    text = without_run_on(text, NEXT_QUESTION)
    return text if text == output else re.sub(r"\A(?:\s*\n)?(?: (?! ))?", "", text.rstrip())


def respelt(text):
    """The text with every family's markup in one spelling."""
    if "analysis" in text or re.search(r"<[\w/|｜]|◁|\[/?[TI]|```output|Observation", text):
        for pattern, spelling in SPELLINGS.items():
            text = re.sub(pattern, spelling, text)
    return text


def without_reasoning(text):
    """What lies outside the reasoning, whose first tag may be missing. Nothing if it never ends."""
    first, *blocks = text.split("<|think|>")
    kept = first.split("<|/think|>")[-1]
    for block in blocks:
        _, closed, after = block.rpartition("<|/think|>")
        kept += after if closed else ""
    return kept if not blocks or closed else ""


def without_run_on(text, start):
    """The text up to a question that the model invented. A tool call after it is never hidden."""
    reply, *run_on = re.split(start, text)
    if not run_on or re.match(INTRODUCTION, reply.strip()):
        return text
    rest = "\n".join(run_on)
    return f"{reply}\n{rest}" if re.search(CALL_SIGN, rest) else reply


TEXT_SHAPE = re.compile(
    r"""(?P<json>\W*[\[{]\s*["'{\[])                    # ["Paris"]
    | (?P<marked>.*?(\#\#|boxed|</|[Aa]nswer(\ is|:)))  # The answer is 4
    | (?P<quoted>\w?["'`]|\*\*|\w+\(['"\[])             # "4", **4**, array(['4'])
    | (?P<labelled>\(?[A-Za-z]+[):]\ )                  # (B) 4
    | (?P<placeholder>(?i:null|none|n/a|tbd|todo)$)
    | (?P<lines>.*?\n)
    | (?P<passage>.{300})
    | (?P<options>.*?[|;])                              # Paris | paris
    | (?P<prose>.*?[^\W\d]{3}\ [^\W\d]{3})              # see page 12
    | (?P<value>)                                       # 3/4, Paris""",
    re.VERBOSE,
)
# All before the sentence of the last box, or else of the last "answer", or else the last words.
BEFORE_ENDING = r"""(?sx) ^(?=.*\\boxed) (?:.*[.!?\n]\s (?=.*\\boxed))?
    | ^(?=.*answer) (?:.*[.!?\n]\s (?=.*answer))? | ^.*\s (?=.{120})"""
CAVEAT = r"""(?x) n['’]t\b | (?<=[}$*])\? | ≠ | ~~ | 不 | \b(?<!\\) (?:
    not | no | never | cannot | nothing | none | neither | nor | except | pas | nicht | не | нет
    | but | however | though | although | yet | instead | rather | whereas | unless | otherwise
    | despite | until | unfortunately | mais | aber | pero | но
    | if | suppose | assum\w+ | imagine | pretend | would | could | might | may | were | example
    | or | either | maybe | perhaps | possibly | guess\w* | candidates? | depending | oder | или
    | says? | said | claim\w* | wrote | thought | believe\w* | according | some\w* | others
    | wrong\w* | mistak\w+ | incorrect\w* | false\w* | errors? | invalid | fails? | differs
    | reject\w* | rule\w?\ out | discard\w* | exclud\w+ | eliminat\w+ | contradict\w+ | avoid
    | tempting | naive\w* | myth | trap ) \b"""


def measure(check, query, text, context):
    """Run a check, which must return a bool, a finite number or None."""
    value = check(query, text, context)
    if value is None or (isinstance(value, (int, float)) and math.isfinite(value)):
        return value
    raise TypeError(f"{check.__name__} returned {value!r:.40}, not a bool, a number or None")


def describe(check, value, otherwise):
    """A check's result as a sentence. `otherwise` is the one for false, or for a number."""
    title = (check.__doc__ or check.__name__).strip().split("\n")[0].rstrip(".")
    if value is None:
        return f'The check "{title}" found nothing to read.'
    if value is True:
        return f"{title}."
    return otherwise.replace("{}", f"{round(value, 2):g}")


def markup_in(text, patterns):
    """The tags, tokens and labels that these patterns find. A line end is put before the text."""
    text = "\n" + text
    return {mark for pattern in patterns for mark in re.findall(pattern, text)}


def caveats_in(reply, query):
    """The words of denial, doubt or hearsay beside and after the answer, except the query's."""
    ending = re.sub(BEFORE_ENDING, "", reply[-600:].lower(), count=1)
    caveats = set(re.findall(CAVEAT, ending))
    return caveats and caveats.difference(re.findall(CAVEAT, query.lower()))


def shape_of(value):
    """What kind of value this is, such as "list of prose"."""
    if is_missing(value):
        return f"empty: {value!r}"
    if isinstance(value, list):
        return "list of " + shape_of(value[0])
    if isinstance(value, dict):
        is_nested = all(isinstance(inner, dict) for inner in value.values())
        return "object of objects" if is_nested else "object"
    return TEXT_SHAPE.match(str(value).strip()).lastgroup


# Every check that runs, with its reason when it gives false or a number.
CHECKS = {
    check_last_number_is_reference: "The final number does not equal the reference.",
}
NEEDS = ["reference"]
SHAPES = {"reference": ["value"]}
MARKUP = [
    r"<[|｜][^\s<>]{1,40}>",  # <|end|>
    r"</[^\s<>]{1,40}>",  # </notes>
    r"<[A-Za-z_][\w:.-]{1,40}(?=[^<>\n]{0,80}>)",  # <notes>
    r"\[(?:/\w{1,30}|[A-Z_ ]{3,30})\]",  # [NOTES]
    r"\n\W{0,5}(?i:ai|assistant|human|model|q|question|system|tool|user)\W{0,3}[:\n]",  # User:
    r"\n\W{0,5}(?i:analysis|draft|observation|reason|scratch|think|thought)\w*\W?[:.*\n]",  # Draft:
    r"\n([-=_*#%~@+:<>]{3})",  # =====
    r"\n([^\w\s])",  # > A quotation
    r"^\n.{0,30}\b(?i:(thinking|thoughts?|reasoning))\b.{0,30}[:\n]",  # Here are my thoughts:
    r"^\n[^\w\s]",  # { at the very start
    r"[@#%~^|:;=<>][@#%~^|:;=<>]",  # @@notes@@
    r"```\w{0,20}",  # ```notes
    r"\x22\w{1,30}\x22:",  # "notes":
    r"=(?<=\w=)['\x22]",  # notes='
    r"':",  # 'notes':
    r"\\(?:n(?![a-z])|u(?=[0-9a-f]{4}))",  # An escaped line end
    r"&#?\w{2,5};",  # &lt;
    r"[\x00-\x08\x0e-\x1f\u2500-\u27ef\u3008-\u301b\ue000-\uf8ff\ufffd]",  # ◁notes▷
]
KNOWN_MARKUP = ["#", "##", "###", "$"]


class Verdict(collections.namedtuple("Verdict", "passed score covered reason source error")):
    def __bool__(self):
        return bool(self.passed)


def no_verdict(error):
    return Verdict(None, None, False, "No verdict.", "code", f"{type(error).__name__}: {error}")


def main(path):
    """Print a verdict for each line of a JSONL file, or of standard input."""
    status = 0
    with sys.stdin.buffer if path == "-" else open(path, "rb") as lines:
        for name, line in enumerate(filter(bytes.strip, lines), 1):
            try:
                row = json.loads(line)
                name = row.get("id", name)
                query = row.get("query")
                output = row["output"]
                context = dict(row.get("metadata") or {})
                if (value := row.get("reference")) is not None:
                    context["reference"] = value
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
        sys.exit(2)
