"""A verifier learned by autopyverifier from 430 labelled outputs.

Task: The query is an arithmetic word problem and the output is a small model's reply. `reference`
is the right answer. Label 1: the answer that the reply ends on is that number, whatever the
working. Label 0: it ends on another number, gives none, or breaks off before concluding.

On 150 held-out rows its macro-F1 is 0.973 (0.935 to 0.989); always passing gets 0.342. It passes
1.4% (0.0% to 8.6%) of bad outputs and fails 3.9% (0.7% to 11.5%) of good ones.

It covers 88.0% of those rows. With about 90% confidence, at most 10% of covered passes are wrong,
and at most 10% of covered fails. That holds for outputs like the labelled ones, of which 55% were
good.

Run `python verifier.py DATA.jsonl`, or call `verify(query, output, {"reference": ...})`. It needs
only Python 3.9 or later. If you edit it, run `autopyverifier certify`.
"""

import collections
import json
import math
import os
import re
import sys
from functools import lru_cache

PASS_AT = 0.5  # An output passes from this score up.
SURE_PASS = 0.991  # The error bound covers passes from this score up.
SURE_FAIL = 0.012  # The error bound covers fails up to this score.


def check_last_number_is_reference(query, reply, context):
    """The final number equals the reference."""
    number = last_number(reply, query)
    if number is None:
        return None
    reference = context.get("reference")
    if reference is None:
        return None
    return number_finding(number, reference)


def run_checks(query, output, reply, context):
    """Each check's value. The reply is the output without reasoning or tool results."""
    require_reference(context)
    return {check_last_number_is_reference: check_last_number_is_reference(query, reply, context)}


def decide(values):
    """The first line that holds gives the chance of a good output, and its checks."""
    if not values[check_last_number_is_reference]:
        yield 0.012, [check_last_number_is_reference]
    yield 0.991, [check_last_number_is_reference]


def doubt_values(values, deciders):
    """Why the checks' values cannot be vouched for, if they cannot."""
    if None in values.values():
        return "unread", "A check could not tell."
    if unproven(values):
        return "unfamiliar", f"The labelled rows do not vouch for this: {unproven(values)}."
    return None, ""


# A pass is covered only if the words round its answer are in the query, in the context, or here.
# Good replies had these there. One that starts with _ stood right before the answer.
KNOWN_WORDS = """
_are _gets _has _is _of _pays _people _receive add age all among amount and answer apples are be bo
bought box boxes break by calculate can case compared cookies day days determine distance divide
down each equals final find for found friend from gave gets gives great had has have he her how if
in initial is it job know leaving left let lost many marbles means miles more multiply need needs
now number of on out packs pages pays pencils people per pia problem re read receive remains share
she shows since sister so solve solving spends step stickers subtract suki takes than that the then
theo there they this to together total vik walk walks we will with would you zia
"""
KNOWN_MARKUP = ['\n###']


def unfamiliar(query, output, reply, context, passed):
    """How the row is unlike those that the error bound was measured on, if it is."""
    if not 4 <= len(reply) <= 1386:
        return "The reply's length is unfamiliar."
    if markup_in(reply, TAGS + SYMBOLS + OPENINGS + LAYOUT).difference(KNOWN_MARKUP):
        return "The reply's markup is unfamiliar."
    if re.search(NEXT_QUESTION, output.removeprefix(reply)):
        return "A question after the reply is unfamiliar."
    if shape_of(context.get("reference")) not in ["value"]:
        return "The shape of 'reference' is unfamiliar."
    if "" in marked_texts(reply):
        return "An answer that is hedged, taken back or cut off is unfamiliar."
    if not passed:
        return ""
    if new := unknown_words(*words_at_end(query, reply, context.get("reference")), KNOWN_WORDS):
        return f"The word {new[0]!r} is unfamiliar there."
    return ""


# ------------ Below this line are helpers, from autopyverifier's toolkit 0.1.0.

FINGERPRINT = "915da1f679a65de1"  # Of the code that was certified. `certify` sets it.


def read_row(row):
    """A line's id, query, output and context."""
    context = dict(row.get("metadata") or {})
    if (reference := row.get("reference")) is not None:
        context["reference"] = reference
    return row.get("id"), row.get("query"), row["output"], context


class Verdict(
    collections.namedtuple(
        "Verdict",
        "passed score covered reason source error read expected doubt parts failed",
        defaults=(None, None, None, (), ()),
    )
):
    def __bool__(self):
        return bool(self.passed)


def verify(query, output, context=None):
    """Judge one output. A row that cannot be checked gets an error, never a score."""
    try:
        return grade(chat_text(query), chat_text(output), dict(context or {}))
    except Exception as error:
        return no_verdict(f"{type(error).__name__}: {error}")


def no_verdict(error):
    return Verdict(None, None, False, "No verdict.", "code", error)


def grade(query, output, context):
    reply = reply_of(output, query)
    values = run_checks(query, output, reply, context)
    score, deciders = next(decide(values))
    passed = score >= PASS_AT

    doubt, remark = doubt_values(values, deciders)
    if not doubt and (remark := unfamiliar(query, output, reply, context, passed)):
        doubt = "unfamiliar"
    if not doubt and SURE_FAIL < score < SURE_PASS:
        doubt = "unsure"

    reasons = map(describe, deciders, map(values.get, deciders))
    reason = " ".join(dict.fromkeys([*reasons, remark])).strip()
    answers = answers_in(*map(values.get, deciders), *values.values())
    failed = () if passed else tuple(map(title_of, deciders))
    return Verdict(passed, score, not doubt, reason, "code", None, *answers, doubt, (), failed)


def title_of(check):
    return (check.__doc__ or check.__name__).strip().split("\n")[0].rstrip(".")


def answers_in(*values):
    """What was read and expected, by the first of these values that says."""
    for value in values:
        if hasattr(value, "read"):
            return shorten(value.read), shorten(value.expected)
    return None, None


def shorten(value):
    if isinstance(value, float):
        return f"{value:.15g}"
    return None if value is None else re.sub("(?<=.{80}).+", "...", " ".join(str(value).split()))


def describe(check, value):
    read, expected = answers_in(value)
    if read or expected:
        subject = f"`{value.where}` is" if value.where else "Read"
        return f"{subject} {read or 'nothing'}, expected {expected or 'nothing'}."
    words = {"True": "yes", "False": "no", "None": "can't tell"}
    return f"{title_of(check)}: {words.get(str(value)) or format(value, '.4g')}."


def require_reference(context, *meant):
    """An empty reference is an error, unless it is one of those that have a meaning."""
    reference = context["reference"] = unwrap_reference(context.get("reference"))
    if is_missing(reference) and reference not in meant:
        raise ValueError("the context has no 'reference': give it a value")


def unproven(values):
    """What the checks had to assume beyond the fitting rows."""
    return ", ".join(name for value in values.values() for name in getattr(value, "unproven", ()))


def print_verdicts(path):
    """Print a verdict for each line of a JSONL file, or of standard input."""
    status = 0
    with open(0 if path == "-" else path, encoding="utf-8-sig") as lines:
        for number, line in enumerate(filter(str.strip, lines), 1):
            if "\0" in line:  # UTF-16 without its mark.
                raise UnicodeError
            try:
                name, *arguments = read_row(json.loads(line))
                verdict = verify(*arguments)
            except Exception as error:
                name, verdict = None, no_verdict(f"this is no JSON with an output: {error!r}")
            record = {"id": number if name is None else name, **verdict._asdict()}
            print(json.dumps(record), flush=True)
            if verdict.error:
                status = 1
    return status


def main():
    try:
        return print_verdicts(*sys.argv[1:])
    except BrokenPipeError:
        os._exit(0)
    except UnicodeError:
        print("The data is not UTF-8 text: save it as UTF-8.", file=sys.stderr)
    except (OSError, TypeError) as error:
        print(f"usage: python verifier.py DATA.jsonl (or -): {error}", file=sys.stderr)
    return 2


class Finding(float):
    """A check's value, with what it read and expected, and in which part of the answer.

    `unproven` names the leniencies that no fitting row has settled. With any, it is not covered.
    """



def found(value, read, expected, where='', unproven=()):
    finding = Finding(value)
    finding.read, finding.expected, finding.where = read, expected, where
    finding.unproven = unproven
    return finding


# The kinds of mark, strongest first. A box or a tag that is never closed holds nothing.
MARKS = [
    r"\\(?:boxed|fbox) ?\{(?:\\boxed\{)?(?:(" + r"(?:[^{}\\]|\\.|\{" * 9 + r"\})*" * 9 + r")\})?",
    r"(?s)<answer>(?:((?:(?!<answer>).)*?)</answer>)?",
    r'"(?:final_)?answer": ?"?((?<=")[^"]*|\[[^"]{0,999}\]|[^,}\n]+)',
    r"""(?mx) (?: \#\#\#\#(?!.{0,80}[A-Za-z]{3}.{0,80}\n) | Final\ Answer(?=\**\n) | 答案[是为：]
        | answer\b | Answer\b | ANSWER | choice | option(?<!doption) | réponse | Antwort )
    (?: \**(?:\ (?:is|est|ist|lautet)\b|:) | (?<![a-zA-Z]) | (?<=l\ Answer) )
    [*:\s]{0,20} (?![:\s]|[Tt]he\ \w*\ ?answer)
    ( \$\$[^$]+\$\$ | \\\[[\s\S]{0,300}?\\\] | (?:.{0,200}:\n\s*)? .+? ) [*!]{0,3} (?=\.\s|。|$)""",
    r"\*\*([^*\s][^*\n]*)(?<!:)\*\*(?!:|.{0,200}\n.)",
]
# This and HEDGE open with all the signs that a match can start on, for speed.
TAKES_BACK = r"""(?x) \b(?=[A-Zabcdgikmnst])
    (?: Wait | Actually | Hmm | Oops | (?<=[\d$}]\.\ )No, | [Bb]ut\ wait
    | (?i: (?<!if\ )(?:that|this|answer)(?:\ is|\ was|'s)\ (?:wrong|incorrect|not\ correct)
        | (?:a|my)\ mistake | made\ an\ error | take\ \w+\ back | give\ up | kidding | correction:
        | (?:can)?not\ (?:be\ )?right\. | (?:scratch|ignore|disregard)\ (?:that|the\ above|what) )
    ) (?!.{0,200}\b(?:Yes|confirm))"""
# In these two, \0 stands where the answer ends.
HEDGE = r"""(?x) (?=[\d\0?}acimnpAMOP])
    (?: (?:not|n't)\ (?:think|believe|say|sure) | answer\ is\ not\b[^"]*\0
    | \?\s*\0 | \0\W{0,3}\? | \d\0\s[-\s]*\d+\W*(?:\n|\Z)
    | (?: (?<![,(])(?<!,\ )(?<!and\ )(?:not|n't|never)(?:\ be)? | is\ (?:\w+\ than|at\ least) )
      \W{1,4} (?:boxed|\d[\d.,]{0,30}\D*\0)
    | [\d}]\W{0,4} (?:is\ (?:the\ )?wrong|is\ not\ the\ answer|or\ more|or\ less) \D*$
    | \d\ (?:and|or)\ \W{1,3}boxed
    | \b(?: (?:[Mm]aybe|[Pp]erhaps|Or|Alternatively)\b [^.]{0,30} | (?:could|may)\ (?:also\ )?be )
      \W{1,4} (?:\d|boxed|[A-J]\b|[a-j]\)|True|False) )"""
# A box that is only a part of a value, or a reply that goes on to end with some number.
MOVES_ON = r"""(?x) (?:[\^/+]|than|is\ \d+\.)[\ $]{0,3}\\boxed | (?:\d|m\{)\\boxed
    | \0\ ?(?:[\^/+]|\\cdot|\\times) | \0 (?!.*\n?.*onfiden) [^=]* (?:[a-z]\ |:\ )\W?\d+\W*$"""
SENTENCE_BREAK = r"[\s。](?=[^\W\da-z]|\*\*)(?<!:\n)(?<![^.?!\]] )"


@lru_cache(maxsize=2)
def read_ending(reply):
    """The different marked answers that stand, the sentences that give them, and what follows.

    A reply with no mark has no answers, and its closing sentence. An answer that is hedged, taken
    back or cut off is "". There are None if what is marked may not be the answer.
    """
    marks = find_marks(reply)
    start = marks[0].start() if marks else -200
    *taken_back, standing = re.split(TAKES_BACK, reply[start:])
    if taken_back:
        if not find_marks(standing) and (marks or not re.search(r"\d|\bis\b", standing)):
            return [""], standing, ""
        reply, marks = standing, find_marks(standing)
    if marks:
        rivals = [mark for mark in marks[-20:-1] if not is_step(mark, marks[-1])] + marks[-1:]
        start, end = rivals[0].start(), marks[-1].end()
        given = re.sub(rf"(?s)^.*{SENTENCE_BREAK}", "", reply[:start][-300:]) + reply[start:end]
    else:
        rivals, given = [], closing_sentence(reply)
    rest = reply.rpartition(given or " ")[2]
    answers = list(dict.fromkeys((mark[1] or "").strip().rstrip(".") for mark in rivals))
    ending = f"{given[-70:]}\0{rest[:200]}"
    if re.search(HEDGE, ending[:130]):
        return [""], given, rest
    moves_on = answers and answers[-1] not in rest and re.search(MOVES_ON, ending)
    return None if moves_on else answers, given, rest


def find_marks(text):
    """The marks of the strongest kind that the text has."""
    return next(filter(None, (list(re.finditer(pattern, text)) for pattern in MARKS)), [])


def is_step(mark, last):
    """Whether a mark only leads up to the last one, or echoes the format, and is no rival to it."""
    lead = mark.string[: mark.start() + 6][-30:].lower()
    between = mark.string[mark.end() : last.start() + 6][-999:].lower()
    is_rival = "answer" in lead or re.search(r"\b(?:or|another)\b.{0,200}$", between)
    leads_on = re.search(r"(?s)answer|\n\n.{38}", between)
    return mark[1] in (None, "", " and ", "answer") or bool(leads_on and not is_rival)


def closing_sentence(text, content='[\\d\\\\]|\\b(?i:true|false)\\W*$'):
    """The last sentence, or the one before it if the last is a remark without such content."""
    *earlier, last = re.split(SENTENCE_BREAK, text.strip()[-500:])
    is_remark = not re.search(content, last) or re.match(r"Th(?:is|ese) [^=]{60}", last)
    return earlier[-1] if earlier and is_remark else last


def marked_texts(text):
    """Each different answer that is boxed, tagged, announced or bold. "" is one that falls."""
    return list(read_ending(text)[0] or [])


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
    # The same in Mistral's and DeepSeek's templates, and in Llama's, decoded without its tokens.
    r"""(?xs) (?: \[TOOL_RESULTS] | <｜tool▁outputs?▁begin｜> | (?<=[^\s`/-])ipython\n\n )
        .*? (?: \[/TOOL_RESULTS] | <｜tool▁outputs?▁end｜> | assistant\n\n | \Z )
    """: "<|tool|><|assistant|>",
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
NEXT_QUESTION = r"\n[#* ]{0,4}(?:(?:Q|Question|Problem):(?=.{0,999}\?)|User:|Human:)"
# Openings after which turns and questions are no run-on: a transcript, a dialogue, or a lead.
INTRODUCTION = r"""(?xs) (?:\s|<[^<>]+>)* (?:\Z|<\|assistant\|>) | \W{0,4}(?:Q|Question|User|Human):
    | .* (?::\**|---) \s*\Z | (?:Here|Let\b|Sure|\#{1,3}\ ) [^\d\n]* (?:\n\s*)?\Z"""


def reply_of(output, query=''):
    """The last assistant turn, without reasoning, tool results, control tokens or a run-on.

    It is empty if the reasoning never ends. An ordinary reply comes back as it is.
    """
    text = without_reasoning(output, query)
    if "<" in text:
        text = without_run_on(text, r"<\|(?:user|end_?of_?text)\|>")
        text = ["", *assistants_turns(text)][-1]
    text = without_run_on(text, NEXT_QUESTION)
    if text == output or not output.strip():
        return output
    return re.sub(r"\A(?:\s*\n)?(?: (?! ))?", "", text.rstrip())


def without_reasoning(output, query):
    """What is neither the query nor reasoning, whose first tag may be missing or in the query."""
    text, asked = output, query.strip()
    echo = re.match(ECHO, text.replace(asked, "\0", 1))
    if echo and len(asked) > 11 and not asked.endswith('"""'):
        text = text[echo.end() + len(asked) - 1 :]
    if re.match(TRANSCRIPT, text):
        text = "<|tool|><|assistant|>".join(re.findall(ASSISTANTS_TURN, text))
    if respelt(asked[-30:]).endswith("<|think|>"):
        text = "<|think|>" + text
    text = respelt(text)
    if text.rfind("<|think|>") > text.rfind("<|/think|>"):
        return ""
    return re.sub(r"(?s)<\|think\|>.*?<\|/think\|>", "", text).split("<|/think|>")[-1]


def respelt(text):
    """The text with every family's markup in one spelling."""
    signs = ("◁", "[T", "[/", "analysis", "```output", "\nAction", "ipython")
    if re.search(r"<\S{1,40}>", text) or any(sign in text for sign in signs):
        for pattern, spelling in SPELLINGS.items():
            text = re.sub(pattern, spelling, text)
    return text


def assistants_turns(text):
    """Those that say anything, without their control tokens."""
    turns = re.split(OTHERS_TURN, text)
    return list(filter(str.strip, [re.sub(CONTROL_TOKEN, "\n", turn) for turn in turns]))


def without_run_on(text, start):
    """The text up to a question that the model invented."""
    reply = re.split(start, text)[0]
    return text if reply == text or re.match(INTRODUCTION, reply.lstrip()) else reply


# The working before the last equals sign, and a reason or a denied number after the claim.
AROUND_CLAIM = r"(?s)^.*=|\b(?:since|because) .*|(?:, | and | \()not \W?\d.*"
# "1,250.5", "12 500", "-$3", "2,5", "1E+1" or "40%": sign, whole part, decimals, exponent, percent.
NUMBER = r"""(?x) ((?<![\w)])[-−])? [$€£]? (?<![A-Za-z\d^]) (?<!\^\{)
    ([1-9]\d{0,2}(?:[,\ \u00a0\u202f]\d{3}){1,9}(?!\d) | \d+ | (?=\.\d))
    (?:[.,](\d+))? ([eE][-+]?\d+)? (\ ?\\?%|\ percent\b)?"""
RIVAL_NUMBER = r"\d(?:[,;]?\s(?!\d{3}\b)|;| (?:and|or|/|\|) |\n- )\$?\d[\d.,]*\D*$"
# What is more than a number: "3/4", "2^5", "43_8", "\sqrt{2}", "1.234,5", "3 million".
MORE_THAN_A_NUMBER = r"""(?x) \d\ ?[-+*×/:^_]\ ?[\d{] | \d[!⁻²³⁴-⁹₀-₉√π] | \\(?:.?frac|sqrt|pi|over)
    | [.,]\d\d?,\d | \.\d+[.,]\d | \{, | \d\ \w{2,3}(?:llion|usand)
    | \d\ ?[kKMB]\b | \d[a-df-z]\b | (?:minus|negative)\ \d"""


class Percentage(float):
    """A number that was written with a percent sign."""


def last_number(reply, query=''):
    """The last number of the answer or conclusion, preferring one that the query did not give.

    NaN for a hedge or a withdrawn answer, and None if no plain number could be read.
    """
    answers, sentence, _ = read_ending(reply)
    if answers is None or not reply.strip():
        return None
    return number_claimed(answers or [sentence], query)


def number_claimed(phrases, query):
    found = set()
    for phrase in phrases:
        claim = re.sub(AROUND_CLAIM, "", phrase[-300:])
        if re.search(RIVAL_NUMBER, claim) or not phrase:
            return math.nan
        numbers = plain_numbers(claim)
        if not numbers or re.search(MORE_THAN_A_NUMBER, claim):
            return None
        new = set(numbers).difference(plain_numbers(query)) or numbers
        found.add([number for number in numbers if number in new][-1])
    return found.pop() if len(found) == 1 else math.nan


def plain_numbers(text):
    numbers = []
    for sign, whole, decimals, exponent, percent in re.findall(NUMBER, text):
        value = float(re.sub(r"\D", "", whole) + "." + decimals + exponent)
        kind = Percentage if percent else float
        numbers.append(kind(-value if sign else value))
    return numbers


def same_number(number, reference):
    """Whether a number is the one that the reference, or one in a list, ends on. 25% is 0.25.

    None if the reference is no plain number.
    """
    if isinstance(reference, list):
        results = [same_number(number, option) for option in reference]
        return any(results) or (None if None in results else False)
    expected = last_number(str(reference))
    if expected is None:
        return None
    return number == expected or as_share(number) == as_share(expected)


def as_share(number):
    """A percentage as a fraction of one, and anything else as it is."""
    return round(number / 100, 15) if isinstance(number, Percentage) else number


# A Thai or Chinese character, a word, a number, or a sign such as "?" or an emoji.
WORD_OR_SIGN = r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W\d]{2,}(?:['’]t)?|\d+|[?~]|[^\w\s -~‘-”–—]"
# The word right before a box or the last number. It must be known in that place, as "_is".
LEADS_TO_ANSWER = r"(?s) ([a-z]{2,})[^\w.=]{1,9}(?:boxed.*|\d[\d.,]*\D*)\Z"
# Digits, subscripts, names such as $ABC$, and commands that cannot undo a value.
MERE_MATHS = r"[\d_]|\b[A-Za-z]+(?=\$(?!\d)|\s?\\\))|\\(?!phantom|ne|.?cancel)[a-z]+"
SHORT_REMARK = r"[.\n]\s([^\d\\$]{1,60})\Z"
TOPIC_WORD = r"\b(?!no|never|but)[a-z]{3,}|[A-Z]{2,}"


def unknown_words(passage, given, known):
    """Words that start with the same five letters count as one. A query's "?" gives none."""
    new = re.findall(WORD_OR_SIGN, passage.lower())
    new = [word for word in new if word[:5] not in word_stems(known)]
    return [word for word in new if word[:5] not in word_stems(given) or word == "?"]


@lru_cache(maxsize=4)
def word_stems(text):
    return {word[:5] for word in re.findall(WORD_OR_SIGN, text.lower())}


def words_at_end(query, reply, given):
    """For a worked solution: all from its answer's sentence on, and a short remark before it.

    They may come from the working too, which names what the problem is about.
    """
    _, sentences, rest = read_ending(reply)
    working = reply[: -len(sentences + rest)].strip()
    remark = "".join(re.findall(SHORT_REMARK, f". {working}"[-70:]))
    placed = [f"_{word}" for word in re.findall(LEADS_TO_ANSWER, sentences[-100:])]
    said = " ".join([remark, re.sub(MERE_MATHS, " ", sentences), *placed, rest])
    working = working.removesuffix(remark)
    topic = [word for word in re.findall(TOPIC_WORD, said[:999]) if word in working]
    topic += [word for word in placed if len(word) > 3 and word.replace("_", " ") in query]
    return said, f"{query} {given} {topic}"


def number_finding(number, expected):
    is_same = same_number(number, expected)
    return None if is_same is None else found(is_same, shown_number(number), expected)


def shown_number(number):
    return "no one number" if math.isnan(number) else number


# Markup counts as words do, but anywhere in a reply. A script leaves out a kind that varied freely.
# Patterns that each start with one sign are much quicker than one with several starts.
TAGS = [r"<(?:[|｜/][^\s<>]+|[A-Za-z_][\w:.-]+)>", r"\[(?:/\w+|[A-Z_]{3,})\]", r"&#?\w{2,5};"]
SYMBOLS = [r"[^\t-\r -~\xa0-\u03ff\u2010-\u2027\u2070-\u22ff]"]  # And other writing systems.
OPENINGS = [r"\A(?:[^\w\s]|[A-Za-z ]{1,24}(?::|\n)|\w+\()"]
LAYOUT = [r"\n[-=_*#%~@+:<>]{3}", r"```\w*", r'"\w+":', r"\\n(?![a-z])"]
TEXT_SHAPE = r"""(?x) (?P<nothing>(?:None)?$) | (?P<no_items>\W\W$)
    | (?P<list>\[\s*["'{\[]) | (?P<object>\{\s*["'])
    | (?P<marked>.*?(?:\#\#|boxed|</|[Aa]nswer(?:\ is|:)) | ["'`*] | \(?[A-Za-z]+[):]\ )
    | (?P<placeholder>(?i:null|n/a|tbd|todo)$) | (?P<passage>.*\n|.{300}) | (?P<options>.*[|;])
    | (?P<prose>.*[^\W\d]{3}\ [^\W\d]{3}) | (?P<value>)"""


def markup_in(text, patterns):
    return {mark for pattern in patterns for mark in re.findall(pattern, text)}


def shape_of(value):
    """What kind of value this is, such as "list" or "prose"."""
    return re.match(TEXT_SHAPE, str(value).strip()).lastgroup


if __name__ == "__main__":
    sys.exit(main())
