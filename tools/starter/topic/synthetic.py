"""Model-written texts for what the public sets lack: tickets, urgency, email spam and product reviews."""

import random

from tools.kev_encoding import render
from tools.starter.corpus import Example
from tools.starter.wording import FRAMES, MESSAGES

_SEVERITIES = {"minor": 0.12, "normal": 0.45, "severe": 0.92}
_DEADLINES = {"urgent": 0.9, "soon": 0.5, "relaxed": 0.06}
_TONES = {
    "furious": {"anger": 0.93, "sentiment": 0.05},
    "annoyed": {"anger": 0.58, "sentiment": 0.26},
    "friendly": {"anger": 0.03, "sentiment": 0.74, "politeness": 0.9, "abuse": 0.03},
}


def ticket(rng: random.Random, department: str) -> Example:
    sentences, clauses = MESSAGES["departments"][department], MESSAGES["clauses"]
    present = [severity for severity in _SEVERITIES if severity in sentences]
    severity = rng.choices(present, [len(sentences[severity]) for severity in present])[0]
    parts = [rng.choice(sentences[severity])]
    traits = {"urgency": _SEVERITIES[severity], "anger": 0.1 if severity == "minor" else 0.25, "spam": 0.05}
    if severity != "minor":
        traits["sentiment"] = 0.33
    if department in ("technical", "feature", "sales", "people", "legal", "cancellation", "shipping"):
        traits["broken"] = 0.95 if department == "technical" else 0.05

    if rng.random() < 0.5:
        deadline = "urgent" if severity == "severe" else rng.choices(list(_DEADLINES), [3, 1, 2])[0]
        parts.append(rng.choice(clauses[deadline]))
        traits["urgency"] = 0.97 if severity == "severe" else _DEADLINES[deadline]
    if rng.random() < 0.45:
        tone = rng.choice(list(_TONES))
        parts.append(rng.choice(clauses[tone]))
        traits |= _TONES[tone]
        if tone == "furious":
            traits["urgency"] = max(traits["urgency"], 0.6)
        elif tone == "friendly" and severity != "minor":
            traits["sentiment"] = 0.52
    for wish in ("refund", "leaving", "human"):
        wanted = severity != "minor" and rng.random() < 0.2
        traits[wish] = 0.95 if wanted else 0.05
        if wanted:
            parts.append(rng.choice(clauses[wish]))
    if traits["refund"] < 0.5 and rng.random() < 0.04:
        parts.append(rng.choice(clauses["no_refund"]))
    if department == "cancellation":
        traits["leaving"] = 0.95
    if rng.random() < 0.4:
        rng.shuffle(parts)
    return Example(" ".join(parts), department, traits=traits)


def with_deadline(rng: random.Random, text: str) -> Example:
    """Put time pressure on a real request, so that urgency is not tied to the few written tickets."""
    deadline = rng.choices(list(_DEADLINES), [3, 1, 3])[0]
    parts = [text if text[-1] in ".?!" else f"{text}.", rng.choice(MESSAGES["clauses"][deadline])]
    rng.shuffle(parts)
    return Example(" ".join(parts), traits={"urgency": _DEADLINES[deadline], "spam": 0.05})


def notice(rng: random.Random) -> Example:
    kind, urgency = rng.choice([("emergencies", 0.97), ("routine", 0.1)])
    return Example(rng.choice(MESSAGES["standalone"][kind]), traits={"urgency": urgency, "spam": 0.05})


def spam(rng: random.Random) -> Example:
    pieces = MESSAGES["standalone"]
    call = rng.choice(pieces["spam_calls"]) if rng.random() < 0.7 else ""
    return Example(f"{rng.choice(pieces['spam_hooks'])} {call}", traits={"spam": 0.95})


def remark(rng: random.Random) -> Example:
    kind, abuse = rng.choice([("insults", 0.85), ("objections", 0.1)])
    return Example(rng.choice(MESSAGES["standalone"][kind]), traits={"abuse": abuse})


def review(rng: random.Random) -> Example:
    opinion, sentiment = rng.choices([("positive", 0.88), ("negative", 0.12), ("neutral", 0.5)], [3, 3, 1])[0]
    text = " ".join(rng.sample(MESSAGES["reviews"][opinion], rng.randint(1, 2)))
    return Example(text.format(x=rng.choice(MESSAGES["reviews"]["things"])), traits={"sentiment": sentiment})


def kinds(rng: random.Random) -> dict[str, list[Example]]:
    departments, clauses = MESSAGES["departments"], MESSAGES["clauses"]
    routine = [text for name in departments if name != "feature" for text in departments[name]["minor"]]
    reviews = [review(rng) for _ in range(400)]
    texts = {
        "bug": [text for severity in _SEVERITIES for text in departments["technical"][severity]],
        "feature": departments["feature"]["minor"],
        "question": [text for text in routine + MESSAGES["standalone"]["routine"] if text.endswith("?")],
        "complaint": [one.text for one in reviews if one.traits["sentiment"] < 0.5] + clauses["furious"],
        "praise": [one.text for one in reviews if one.traits["sentiment"] > 0.5] + clauses["friendly"],
        "spam": [spam(rng).text for _ in range(200)],
    }
    return {kind: [Example(text, kind) for text in group] for kind, group in texts.items()}


def dress(rng: random.Random, text: str) -> str:
    """Sometimes present a text as callers do: as a letter, or inside JSON among fields that do not matter."""
    if rng.random() < 0.06:
        text = f"{rng.choice(FRAMES['openings'])} {text} {rng.choice(FRAMES['closings'])}"
    if rng.random() < 0.8:
        return text
    if rng.random() < 0.1:
        return render([{"role": "user", "content": text}])
    fields = [
        (key, rng.choice(values)) for key, values in rng.sample(list(FRAMES["metadata"].items()), rng.randint(0, 2))
    ]
    fields.insert(rng.randint(0, len(fields)), (rng.choice(FRAMES["text_keys"]), text))
    return render(dict(fields) if rng.random() < 0.8 else {rng.choice(FRAMES["text_keys"]): dict(fields)})
