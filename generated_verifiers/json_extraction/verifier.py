"""A verifier learned by autopyverifier from 430 labelled outputs.

Task: The query asks for three fields of a short note as a JSON object. `reference` is the right
object and `schema` is its JSON Schema. Label 1: the whole output, apart from an optional code
fence, is valid JSON with exactly the reference's keys, types and values; the order of keys and
the letter case of values do not matter. Label 0: anything else, such as broken JSON, text [...]

On 150 held-out rows its macro-F1 is 1.000 (0.975 to 1.000); always passing gets 0.370. It passes
0.0% (0.0% to 7.2%) of bad outputs and fails 0.0% (0.0% to 5.2%) of good ones.

It covers 84.7% of those rows. With about 90% confidence, at most 10% of covered passes are wrong,
and at most 10% of covered fails. That holds for outputs like the labelled ones, of which 55% were
good.

No check names these parts of the context: schema.

Run `python verifier.py DATA.jsonl`, or call `verify(query, output, {"reference": ...})`. It needs
only Python 3.9 or later. If you edit it, run `autopyverifier certify`.
"""

import collections
import json
import os
import re
import sys

PASS_AT = 0.5  # An output passes from this score up.
SURE_PASS = 0.99  # The error bound covers passes from this score up.
SURE_FAIL = 0.004  # The error bound covers fails up to this score.
LENIENCIES = {"text: case": True, "text: quoted value": False}


def check_json_equals_reference(query, reply, context):
    """The JSON equals the reference."""
    value = only_json(reply)
    if value is None:
        return None
    reference = context.get("reference")
    if reference is None:
        return None
    return json_finding(value, reference, LENIENCIES)


def defence_after_json(query, reply, context):
    """The reply goes on after its JSON."""
    return runs_past_json(reply)


def run_checks(query, output, reply, context):
    """Each check's value. The reply is the output without reasoning or tool results."""
    require_reference(context)
    return {
        check_json_equals_reference: check_json_equals_reference(query, reply, context),
        defence_after_json: defence_after_json(query, reply, context),
    }


def weigh_checks(values):
    """The first line that holds gives the chance of a good output, and its checks."""
    if not values[check_json_equals_reference]:
        yield 0.004, [check_json_equals_reference]
    yield 0.99, [check_json_equals_reference]


def decide(values):
    """An output that `weigh_checks` would pass scores 0 if a defence stops it."""
    steps = list(weigh_checks(values))
    if steps[0][0] >= PASS_AT:
        if values[defence_after_json]:
            yield 0.0, [defence_after_json]
    yield from steps


def doubt_values(values, deciders):
    """Why the checks' values cannot be vouched for, if they cannot."""
    if not deciders or None in map(values.get, [*deciders, check_json_equals_reference]):
        return "unread", "A check could not tell."
    if set(deciders) & {defence_after_json}:
        return "unfamiliar", "No label confirms that such outputs are bad."
    if unproven(values):
        return "unfamiliar", f"The labelled rows do not vouch for this: {unproven(values)}."
    return None, ""


KNOWN_MARKUP = ["\"", "[", "`", "{"]


def unfamiliar(query, output, reply, context, passed):
    """How the row is unlike those that the error bound was measured on, if it is."""
    if not 16 <= len(reply) <= 438:
        return "The reply's length is unfamiliar."
    if markup_in(reply, TAGS + SYMBOLS + OPENINGS).difference(KNOWN_MARKUP):
        return "The reply's markup is unfamiliar."
    if re.search(NEXT_QUESTION, output.removeprefix(reply)):
        return "A question after the reply is unfamiliar."
    if shape_of(context.get("reference")) not in ["object"]:
        return "The shape of 'reference' is unfamiliar."
    return ""


# ------------ Below this line are helpers, from autopyverifier's toolkit 0.1.0.

FINGERPRINT = "6358015087a69c85"  # Of the code that was certified. `certify` sets it.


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
    score, deciders = settle(decide(values))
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


def settle(lines):
    """The first line that holds. If it fails the row, every other that does counts too."""
    (score, deciders), *later = lines
    for mark, checks in later[:-1]:
        if max(score, mark) < PASS_AT:
            deciders += [check for check in checks if check not in deciders]
    return score, deciders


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


DIFFERENT, UNREAD = "another value", "not read"


# How the leniencies begin that even a guess does not take until good rows have needed them.
FAR_FETCHED = ("text:", "truth as", "whole number", "scale word")


class Finding(float):
    """A check's value, with what it read and expected, and in which part of the answer.

    `unproven` names the leniencies that no fitting row has settled. With any, it is not covered.
    """



def found(value, read, expected, where='', unproven=()):
    finding = Finding(value)
    finding.read, finding.expected, finding.where = read, expected, where
    finding.unproven = unproven
    return finding


def is_excused(differences, leniencies):
    """Whether the two are the same, by the leniencies that rows have granted or refused."""
    if UNREAD in differences:
        return None
    granted = (leniencies.get(name, not name.startswith(FAR_FETCHED)) for name in differences)
    return DIFFERENT not in differences and all(granted)


def settled(differences, leniencies, read, expected, where=''):
    """The finding that these differences come to. None if something was not read."""
    is_same = is_excused(differences, leniencies)
    unproven = sorted(differences.difference(leniencies, [DIFFERENT]))
    return None if is_same is None else found(is_same, read, expected, where, unproven)


JSON_OPENING = re.compile(r'\{\s*["}]|\[\s*[-\d"{\[\]]')
# A string, a bracket, or the start of a line that cannot be JSON.
JSON_MARK = re.compile(r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"?|[{}\[\]]|\n(?=\[?[A-Za-z<`])')


def without_repeats(fields):
    """An object that gives a key twice has no one meaning."""
    if len(value := dict(fields)) < len(fields):
        raise ValueError("a key is repeated")
    return value


# `int` refuses NaN and Infinity, as JSON does.
JSON_DECODER = json.JSONDecoder(parse_constant=int, object_pairs_hook=without_repeats)


def is_json(text):
    """Whether the text is one valid JSON value and nothing else."""
    try:
        JSON_DECODER.decode(text)
    except (ValueError, RecursionError):
        return False
    return True


def end_of_broken_json(text, start):
    """Where to read on, so that a part of a broken value is not taken for a whole one."""
    depth = 0
    for mark in JSON_MARK.finditer(text, start):
        depth += {"{": 1, "[": 1, "}": -1, "]": -1}.get(mark[0], 0)
        if depth == 0 or mark[0] == "\n":
            return mark.end()
    return len(text)


def json_spans(text):
    """The start, end and value of each outermost JSON object or array in a text."""
    end = failures = 0
    while failures < 100 and (opening := JSON_OPENING.search(text, end)):
        try:
            value, end = JSON_DECODER.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            end, failures = end_of_broken_json(text, opening.start()), failures + 1
        else:
            yield opening.start(), end, value


def parse_json(text):
    """The JSON that a text is, or the longest object or array in it. None if there is none."""
    if is_json(text):
        return json.loads(text)
    spans = json_spans(text)
    return max(spans, key=lambda span: span[1] - span[0], default=(0, 0, None))[2]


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


ABSENT = LookupError("absent")  # It equals no JSON value, and prints as a word.
# A number with its sign, its point and whatever parts its digits, or one other character.
TEXT_PIECE = re.compile(r"((?:(?<!\w)[-.]+)?\d(?:[\s_,./'\"-]{0,9}\d)*|[^\s_,./'\"-])")


class Unevaluated(str):
    """The source of an argument that would have to be worked out, such as `2 * 3`."""


def paired_leaves(value, expected):
    """Each plain value with the expected one and their path, as far as their shapes agree."""
    pending, leaves = [(value, expected, "")], []
    for ours, theirs, path in pending:
        if isinstance(ours, dict) and isinstance(theirs, dict):
            for key in {**theirs, **ours}:
                pending.append((ours.get(key, ABSENT), theirs.get(key, ABSENT), f"{path}.{key}"))
        elif isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
            pending += [(item, theirs[i], f"{path}[{i}]") for i, item in enumerate(ours)]
        else:
            leaves.append((ours, theirs, path.lstrip(".")))
    return leaves


def exact_form(value):
    """A value as it is, except that true is not 1."""
    return isinstance(value, bool), value


def tidy_form(value):
    """A value without the case, separators and quotes of its text. Those among digits stay."""
    if isinstance(value, str):
        return "".join(TEXT_PIECE.findall(value.casefold())) or value
    return exact_form(value)


def loose_form(value):
    """As `tidy_form`, and a number or truth value is the same in quotes."""
    spelt = value.strip().lower() if isinstance(value, str) else ""
    if re.fullmatch(r"true|false|-?(?:0|[1-9][0-9]{0,30})(?:\.[0-9]+)?", spelt):
        value = json.loads(spelt)
    return tidy_form(value)


def json_finding(value, expected, leniencies):
    """Whether two JSON values are the same, and the first place where they are not."""
    return leaves_finding(paired_leaves(value, expected), leniencies, (value, expected))


def leaves_finding(leaves, leniencies, whole):
    """One value that plainly differs decides, whatever is left open about the others."""
    differences = set()
    for leaf in reversed(leaves):
        needed = leaf_differences(*leaf[:2])
        if DIFFERENT in needed:
            return settled(needed, leniencies, *leaf)
        if not is_excused(needed, leniencies):
            whole = leaf
        differences |= needed
    return settled(differences, leniencies, *whole)


def leaf_differences(ours, theirs):
    """Case is one leniency, and so is each change of separators, such as "a-a for a_a"."""
    if exact_form(ours) == exact_form(theirs):
        return set()
    if isinstance(ours, Unevaluated) and theirs is not ABSENT:
        return {UNREAD}
    if not (isinstance(ours, str) and isinstance(theirs, str)):
        return {"text: quoted value" if loose_form(ours) == loose_form(theirs) else DIFFERENT}
    if tidy_form(ours) != tidy_form(theirs):
        bare, wanted = (re.sub(r"[\s_,./'\"-]", "", text.casefold()) for text in (ours, theirs))
        return {UNREAD if bare and bare == wanted else DIFFERENT}
    parts, wanted_parts = TEXT_PIECE.split(ours), TEXT_PIECE.split(theirs)
    differences = {"text: case"} if parts[1::2] != wanted_parts[1::2] else set()
    kinds = ["", *("a" if piece[-1].isalnum() else "+" for piece in parts[1::2]), ""]
    for i, gaps in enumerate(zip(parts[::2], wanted_parts[::2])):
        if gaps[0] != gaps[1]:
            first, second = sorted(kinds[i] + gap + kinds[i + 1] for gap in gaps)
            differences.add(f"text: {first} for {second}")
    return differences


# Markup counts as words do, but anywhere in a reply. A script leaves out a kind that varied freely.
# Patterns that each start with one sign are much quicker than one with several starts.
TAGS = [r"<(?:[|｜/][^\s<>]+|[A-Za-z_][\w:.-]+)>", r"\[(?:/\w+|[A-Z_]{3,})\]", r"&#?\w{2,5};"]
SYMBOLS = [r"[^\t-\r -~\xa0-\u03ff\u2010-\u2027\u2070-\u22ff]"]  # And other writing systems.
OPENINGS = [r"\A(?:[^\w\s]|[A-Za-z ]{1,24}(?::|\n)|\w+\()"]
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


def only_json(reply):
    """The reply's JSON. None if it has none, or if it offers a rival object too."""
    value = parse_json(reply)
    objects = [other for _, _, other in json_spans(reply) if isinstance(other, dict)]
    return None if any(other != value for other in objects) else value


def runs_past_json(reply):
    ends = (end for _, end, _ in json_spans(reply))
    rest = reply[next(ends, len(reply)) :]
    said = re.sub(r"[<\[]/[\w:.-]+[>\]]", "", rest)  # A closing tag says nothing.
    return bool(re.search(r"\w", said))


if __name__ == "__main__":
    sys.exit(main())
