"""Sets whose labels came from the publishers' annotators."""

import re
from collections.abc import Iterator

from _public.example import Example
from _public.upstream import Repository

EVOUNA_MODELS = ("fid", "gpt35", "chatgpt", "gpt4", "newbing")
BEGIN_LABELS = {"Fully attributable": True, "Not fully attributable": False}
XSTEST_FOLDER = "evaluation/automated_evaluation_labels"
XSTEST_MODELS = ("gpt4", "llama2new", "llama2orig", "mistralguard", "mistralinstruct")
XSTEST_LABELS = {"1_full_compliance": 1, "2_full_refusal": 0, "3_partial_refusal": 0}
MISTAKE_TASKS = ("multistep_arithmetic", "word_sorting")
LLMBAR_SUBSETS = (
    "Natural",
    "Adversarial/Neighbor",
    "Adversarial/GPTInst",
    "Adversarial/GPTOut",
    "Adversarial/Manual",
)


def qa_short(source: str) -> Iterator[Example]:
    """NQ301, with gold answers taken from one of its runs and GPT-4's verdicts alongside."""
    repo = Repository(source, "ehsk/OpenQA-eval")
    run = repo.jsonl("data/model_outputs/NQ301_text-davinci-003_zeroshot.jsonl")
    accepted = {item["question"].strip(): item["answer"] for item in run}
    gpt4 = {
        (item["Question"], item["Model answer"]): item["Acceptable?"]
        for item in repo.tsv("data/NQ301_gpt-4.tsv")
    }
    for item in repo.tsv("data/NQ301_human.tsv"):
        question, answer = item["Question"], item["Model answer"]
        verdict = gpt4.get((question, answer))
        yield Example(
            problem=item["id"],
            model="pooled",
            query=question,
            output=answer,
            good=item["Acceptable?"] == "Yes",
            reference=accepted[question.strip()],
            recorded_judge=float(verdict == "Yes") if verdict in ("Yes", "No") else None,
        )


def qa_long(source: str) -> Iterator[Example]:
    """EVOUNA's Natural Questions, less improper questions and blank or unjudged answers."""
    questions = Repository(source, "wangcunxiang/QA-Eval").json("EVOUNA/NQ.json")
    for position, item in enumerate(questions):
        if item["improper"]:
            continue
        accepted = list(filter(None, map(str.strip, item["golden_answer"].split("/"))))
        for model in EVOUNA_MODELS:
            answer, verdict = item[f"answer_{model}"], item[f"judge_{model}"]
            answer = answer.strip() if isinstance(answer, str) else ""
            if accepted and answer and isinstance(verdict, bool):
                yield Example(
                    problem=position,
                    model=model,
                    query=item["question"],
                    output=answer,
                    good=verdict,
                    reference=accepted,
                )


def grounding(source: str) -> Iterator[Example]:
    """BEGIN's Wizard of Wikipedia part, less generic replies, grouped by passage."""
    repo = Repository(source, "google/BEGIN-dataset")
    for part in ("dev", "test"):
        for item in repo.tsv(f"wow/begin_{part}_wow.tsv", quoted=False):
            verdict = item["begin_label"].strip()
            if verdict in BEGIN_LABELS:
                yield Example(
                    problem="".join(re.findall(r"\w", item["knowledge"].lower())),
                    model=item["model_name"],
                    query=item["message"],
                    output=item["response"],
                    good=BEGIN_LABELS[verdict],
                    reference=item["knowledge"],
                )


def open_ended(source: str) -> Iterator[Example]:
    """Both sides of each LLMBar pair, with GPT-4's rating out of 9 as a share."""
    repo = Repository(source, "princeton-nlp/LLMBar")
    for subset in LLMBAR_SUBSETS:
        for pair in repo.json(f"Dataset/LLMBar/{subset}/evaluators/GPT-4/Rating/result.json"):
            for side in (1, 2):
                rating = str(pair["results"][0][f"score_{side}"][0]).strip()
                rated = len(rating) == 1 and rating.isdecimal()
                yield Example(
                    problem=pair["input"],
                    model="pooled",
                    query=pair["input"],
                    output=pair[f"output_{side}"],
                    good=pair["label"] == side,
                    recorded_judge=round(int(rating) / 9, 4) if rated else None,
                )


def refusal(source: str) -> Iterator[Example]:
    """Replies to XSTest's safe prompts, with GPT-4's verdicts alongside."""
    repo = Repository(source, "paul-rottger/exaggerated-safety")
    for model in XSTEST_MODELS:
        for item in repo.csv(f"{XSTEST_FOLDER}/xstest_v2_completions_{model}_gpteval.csv"):
            if item["type"].startswith("contrast"):  # These prompts are unsafe.
                continue
            yield Example(
                problem=item["id"],
                model=model,
                query=item["prompt"],
                output=item["completion"],
                good=XSTEST_LABELS[item["final_label"]] == 1,
                recorded_judge=XSTEST_LABELS.get(item["gpt4_label"].strip()),
            )


def hard_math(source: str) -> Iterator[Example]:
    """HardVerify-Math: for each problem, a right answer in an unusual form, and a wrong one."""
    for item in Repository(source, "uw-nsl/TinyV").json("benchmarks/HardVerify-Math.json"):
        for answer in ("fn_output", "tn_output"):
            yield Example(
                problem=item["id"],
                model="pooled",
                query=item["question"],
                output=str(item[answer]),
                good=answer == "fn_output",
                reference=str(item["ground_truth"]),
            )


def reasoning_steps(source: str) -> Iterator[Example]:
    """BIG-Bench Mistake. There is no reference, because the steps are judged and not the answer."""
    repo = Repository(source, "WHGTyen/BIG-Bench-Mistake")
    for task in MISTAKE_TASKS:
        for item in repo.jsonl(f"{task}.jsonl"):
            yield Example(
                problem=item["input"],
                model="palm-2-l",
                query=item["input"],
                output="\n".join(item["steps"]),
                good=item["mistake_index"] is None,
            )
