"""Partial credit for dense rewards: the share of the task's parts that are right.

It decides no verdict. Delete this file to grade failed outputs by the verifier's score.
"""

import re

import json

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

def share_of_fields(value, expected, form=exact_form):
    """The share of the expected values, nested ones too, that are in their place."""
    leaves = paired_leaves(value, expected)
    alike = [form(ours) == form(theirs) for ours, theirs, _ in leaves if theirs is not ABSENT]
    return sum(alike) / len(alike) if alike else 1

def only_json(reply):
    """The reply's JSON. None if it has none, or if it offers a rival object too."""
    value = parse_json(reply)
    objects = [other for _, _, other in json_spans(reply) if isinstance(other, dict)]
    return None if any(other != value for other in objects) else value

def check_share_of_parts_in_reference(query, reply, context):
    """The share of the fields in the reference that match."""
    value = only_json(reply)
    if value is None:
        return None
    reference = context.get("reference")
    if reference is None:
        return None
    return share_of_fields(value, reference, tidy_form)


def verify(query, output, context=None):
    share = check_share_of_parts_in_reference(query, reply_of(output, query), context or {}) or 0.0
    return share == 1, share, False, "The share of parts that are right.", "code", None
