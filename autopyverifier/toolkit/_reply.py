"""The one definition of the reply: the part of an output that is graded.

Each family's markup is first rewritten to one spelling (`<|think|>`, `<|user|>`, `<|tool|>`,
`<|assistant|>`), so that the steps after it know no family.
"""

import re

__all__ = ["reply_of"]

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


def reply_of(output: str, query: str = "") -> str:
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


def without_reasoning(output: str, query: str) -> str:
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


def respelt(text: str) -> str:
    """The text with every family's markup in one spelling."""
    signs = ("◁", "[T", "[/", "analysis", "```output", "\nAction", "ipython")
    if re.search(r"<\S{1,40}>", text) or any(sign in text for sign in signs):
        for pattern, spelling in SPELLINGS.items():
            text = re.sub(pattern, spelling, text)
    return text


def assistants_turns(text: str) -> list[str]:
    """Those that say anything, without their control tokens."""
    turns = re.split(OTHERS_TURN, text)
    return list(filter(str.strip, [re.sub(CONTROL_TOKEN, "\n", turn) for turn in turns]))


def without_run_on(text: str, start: str) -> str:
    """The text up to a question that the model invented."""
    reply = re.split(start, text)[0]
    return text if reply == text or re.match(INTRODUCTION, reply.lstrip()) else reply
