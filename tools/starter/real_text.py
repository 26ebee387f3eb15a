"""Benchmarks on real text that its publishers labelled. Training takes nothing from these sources.

Each task's rows are halved by a hash of the text: `validation` is for choices and calibration, `test` for the card.
"""

import csv
import email
import email.policy
import random
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from tools.starter.benchmarks import Benchmark, Case
from tools.starter.corpus import Split
from tools.starter.reader.lesson import YES_NO

ROWS = 60
ISSUE_KINDS = {
    "bug": "something is broken or behaves wrongly",
    "feature": "a request for something new or improved",
    "question": "someone asks for help or an explanation",
}
REVIEW_KINDS = {
    "problem discovery": "problem: reports a bug or a fault",
    "feature request": "request: asks for a new feature",
    "user experience": "experience: describes using the app",
    "rating": "rating: only praises or condemns it",
}
Labelled = list[tuple[str, str]]


def _table(path: Path, delimiter: str = ",") -> list[dict[str, str]]:
    csv.field_size_limit(1 << 30)
    with path.open(encoding="utf-8", errors="replace", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def _lines(path: Path) -> list[str]:
    return path.read_text("latin-1").strip().split("\n")


def issues(repositories: Path) -> Labelled:
    rows = _table(repositories / "issue-report-classification/data/issues_test.csv")
    return [(f"{row['title']}\n\n{row['body']}"[:4000], row["label"]) for row in rows]


def app_reviews(repositories: Path) -> Labelled:
    rows = _table(repositories / "classification_of_app_reviews/data/app_reviews.csv")
    return [(row["review"], row["class"]) for row in rows]


def mail(repositories: Path) -> Labelled:
    rows = []
    for path in sorted((repositories / "datasets-spam-assassin/data").glob("*/*.txt"))[::3]:
        message = email.message_from_bytes(path.read_bytes(), policy=email.policy.compat32)
        if message.get_content_type() == "text/plain" and "base64" not in message.get("content-transfer-encoding", ""):
            text = f"{message['subject']}\n\n{message.get_payload()}".encode("ascii", "ignore").decode()
            rows.append((text[:3000], path.parent.name))
    return rows


def _sample(name: str, cases: Iterable[Case], split: Split, rows: int) -> Benchmark:
    """As many rows of each answer as of any other."""
    by_answer: dict[int, list[Case]] = {}
    for case in dict.fromkeys(cases):
        if (zlib.crc32(case.state.encode()) % 2 == 0) == (split == "test"):
            by_answer.setdefault(case.answer, []).append(case)
    count, rng = min(rows // len(by_answer), *map(len, by_answer.values())), random.Random(name)
    return Benchmark(name, True, [case for group in by_answer.values() for case in rng.sample(group, count)])


def _asked(rows: Labelled, question: str, *yes: str) -> list[Case]:
    return [Case(text, question, YES_NO, int(label in yes)) for text, label in rows]


def _chosen(rows: Labelled, question: str, labels: Sequence[str], options: Iterable[str]) -> list[Case]:
    shown = tuple(options)
    return [Case(text, question, shown, labels.index(label)) for text, label in rows if label in labels]


def _legal(repositories: Path, pattern: str) -> Iterator[Case]:
    """LegalBench's few open rows of many tasks, each with its publisher's question."""
    for folder in sorted((repositories / "legalbench/tasks").glob(pattern)):
        question = (folder / "base_prompt.txt").read_text("utf-8").split("\n")[0].strip()
        for row in _table(folder / "train.tsv", "\t"):
            yield Case(row["text"][:3000], question, YES_NO, int(row["answer"] == "Yes"))


def _log(repositories: Path, system: str, column: str) -> Labelled:
    """At most four lines of one template, since a few templates fill a log."""
    by_template: dict[str, Labelled] = {}
    for row in _table(repositories / f"loghub/{system}/{system}_2k.log_structured.csv"):
        by_template.setdefault(row["EventId"], []).append((row["Content"], row[column]))
    return [row for rows in by_template.values() for row in list(dict.fromkeys(rows))[:4]]


def benchmarks(repositories: Path, split: Split, rows: int = ROWS) -> Iterator[Benchmark]:
    reports, reviews = issues(repositories), app_reviews(repositories)
    requests = [
        line.split("\t", 1) for line in _lines(repositories / "EmailIntentDataSet/src/resources/Ask0729-fixed.txt")
    ]
    requested = [(text.strip(), label) for label, text in requests]
    phrases = [
        line.strip().rsplit("@", 1)
        for line in _lines(repositories / "NLP-financial-text-processing-dataset/Sentences_AllAgree.txt")
    ]
    company = [(text, label) for text, label in phrases]
    with (repositories / "CharCnn_Keras/data/ag_news_csv/test.csv").open(encoding="utf-8") as file:
        news = [(f"{title}. {text}".replace("\\", " "), label) for label, title, text in csv.reader(file)]
    answers = [line.split("\t") for line in _lines(repositories / "WikiQA-CNN/data/wiki/WikiQA-dev.tsv")[1:]]
    logs = _log(repositories, "Hadoop", "Level") + _log(repositories, "Zookeeper", "Level")
    chats = _table(repositories / "HINT3/dataset/v2/train/sofmattress_train.csv")
    wishes = [(row["sentence"], row["label"].lower().replace("_", " ")) for row in chats]
    intents = sorted({label for _, label in wishes})
    tasks: dict[str, Iterable[Case]] = {
        "App reviews: a problem?": _asked(reviews, "Does the review report a bug or problem?", "problem discovery"),
        "App reviews: a request?": _asked(reviews, "Does the reviewer ask for a new feature?", "feature request"),
        "Mail: a request?": _asked(requested, "Does the sender ask the reader to do something?", "Yes"),
        "Mail: spam?": _asked(mail(repositories), "Is this email spam?", "spam-1"),
        "Bug reports: a bug?": _asked(reports, "Does this issue report a bug?", "bug"),
        "Bug reports: a request?": _asked(reports, "Is this a feature request?", "feature"),
        "Log lines: a fault?": _asked(
            logs, "Does this log line show that something went wrong?", "WARN", "ERROR", "FATAL"
        ),
        "Contract clauses": _legal(repositories, "cuad_*"),
        "Privacy policies": _legal(repositories, "opp115_*"),
        "Legal advice posts": _legal(repositories, "learned_hands_*"),
        "Company news: good?": _asked(company, "Is this good news for the company?", "positive"),
        "Company news: bad?": _asked(company, "Does the sentence say that the business is doing worse?", "negative"),
        "News: business?": _asked(news, "Is this article about business or the economy?", "3"),
        "Sentences: an answer?": (
            Case(row[5], f'Does this sentence answer the question "{row[1]}"?', YES_NO, int(row[6])) for row in answers
        ),
        "Bug reports, 3 kinds": _chosen(
            reports, "What kind of issue is this?", [*ISSUE_KINDS], map(": ".join, ISSUE_KINDS.items())
        ),
        "App reviews, 4 kinds": _chosen(
            reviews, "What kind of review is this?", [*REVIEW_KINDS], REVIEW_KINDS.values()
        ),
        "News, 4 topics": _chosen(
            news, "What is the topic?", "1234", ["world", "sports", "business", "science and technology"]
        ),
        "Company news, 3 outlooks": _chosen(
            company,
            "What does this mean for investors?",
            ["negative", "neutral", "positive"],
            ["bad", "neutral", "good"],
        ),
        "Shop chats, 21 intents": _chosen(wishes, "What does the customer want?", intents, intents),
    }
    for name, cases in tasks.items():
        yield _sample(name, cases, split, rows)
