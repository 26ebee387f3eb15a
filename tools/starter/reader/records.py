"""Lessons whose state is JSON, rendered as the product renders it."""

import random
from typing import Any

from tools.kev_encoding import render
from tools.starter.reader.lesson import Lesson
from tools.starter.reader.material import EVENTS, PROPERTIES, choose, fill, verb, yes_no
from tools.starter.wording import READING

Fields = dict[str, Any]


def _key(words: str) -> str:
    return words.replace(" ", "_")


def _flag(rng: random.Random, value: bool) -> object:
    return rng.choices([value, "yes" if value else "no", int(value)], [10, 2, 1])[0]


def among_others(rng: random.Random, fields: Fields, thing: str = "") -> str:
    """Put the deciding fields among some that do not matter."""
    entries = [
        (key, rng.choice(values)) for key, values in rng.sample(list(READING["metadata"].items()), rng.randint(0, 3))
    ]
    entries = [(key, value) for key, value in entries if key not in fields] + list(fields.items())
    record: Fields = dict(rng.sample(entries, len(entries)))
    if thing:
        forms = [record, {_key(thing): record}, {_key(f"{thing} id"): rng.randint(1, 9999), **record}]
        record = rng.choice([*forms, {"type": thing, **record}])
    return render(record)


def attribute(rng: random.Random) -> Lesson:
    group = rng.choice(PROPERTIES)
    thing, other = rng.sample(group.things, 2)
    right, *wrong = rng.sample(group.values, len(group.values))

    def field(holds: list[str], fails: list[str]) -> Fields:
        if rng.random() < 0.55:
            return {_key(rng.choice([group.key, group.key, "status"])): _key(rng.choice(holds))}
        stated = len(wrong) > 1 or rng.random() < 0.4
        return {_key(rng.choice(["", "is "]) + rng.choice(holds if stated else fails)): _flag(rng, stated)}

    form = rng.random()
    if form < 0.2:
        pair = [(_key(thing), field(right, wrong[0])), (_key(other), field(wrong[0], right))]
        state = among_others(rng, dict(pair))
    elif form < 0.27:
        items = [{"name": thing, **field(right, wrong[0])}, {"name": other, **field(wrong[0], right)}]
        state = render({"items": rng.sample(items, 2)})
    elif form < 0.33:
        before, now = rng.choice([("previous", "current"), ("old", "new"), ("expected", "actual")])
        values = {f"{before} {group.key}": rng.choice(wrong[0]), f"{now} {group.key}": rng.choice(right)}
        state = among_others(rng, {_key(key): value for key, value in values.items()}, thing)
    else:
        second = rng.choice([one for one in PROPERTIES if not {*one.things} & {*group.things}])
        extra = {_key(rng.choice(second.values)[0]): rng.random() < 0.5} if rng.random() < 0.5 else {}
        state = among_others(rng, extra | field(right, wrong[0]), thing)
    frames = READING["properties"]
    if rng.random() < 0.2:
        names = [rng.choice(value) for value in (right, *wrong)]
        instruction = fill(rng, frames["choose"], s=f"the {thing}", k=group.key, list=" or ".join(sorted(names)))
        return choose(rng, state, instruction, names[0], names[1:])
    truth = rng.random() < 0.5
    value = rng.choice(right if truth else wrong[0])
    return yes_no(rng, state, fill(rng, frames["ask"], s=f"the {thing}", x=value), f"the {thing} is {value}", truth)


def event(rng: random.Random) -> Lesson:
    group, truth = rng.choice(EVENTS), rng.random() < 0.5
    thing = rng.choice(group.things)
    act, other_act = rng.sample(group.acts, 2)
    side, *opposed = rng.sample(act, len(act))
    told, second = rng.choice(side).p, rng.choice(other_act[0]).p
    undone = [f"not {told}", f"to be {told}", "pending", *(one.p for others in opposed for one in 3 * others)]
    flag, other_flag = _flag(rng, truth), rng.random() < 0.5
    forms: list[Fields] = [
        {told: flag, second: other_flag},
        {f"{rng.choice(['is', 'was', thing])} {told}": flag},
        {f"{told} {rng.choice(['at', 'on', 'date'])}": "2024-05-17" if truth else None, second: other_flag},
        {f"{told} by": rng.choice(READING["names"]) if truth else None},
        {"status": _key(told if truth else rng.choice(undone))},
        {
            "done": [told if truth else second],
            rng.choice(["pending", "to do", "remaining"]): [second if truth else told],
        },
    ]
    fields = rng.choices(forms, [4, 2, 2, 1, 3, 1])[0]
    state = among_others(rng, {_key(key): value for key, value in fields.items()}, thing)
    frames, about = READING["events"], {"s": f"the {thing}", **rng.choice(side)._asdict()}
    if rng.random() < 0.08:
        return yes_no(rng, state, fill(rng, frames["ask_not"], **about), "", not truth)
    return yes_no(rng, state, fill(rng, frames["ask"], **about), fill(rng, frames["state"], **about), truth)


def role(rng: random.Random) -> Lesson:
    first, second = rng.sample(READING["names"], 2)
    truth, group = rng.random() < 0.5, rng.choice(EVENTS)
    thing, asked = rng.choice(group.things), first if truth else second
    act, other = (rng.choice(one[0]) for one in rng.sample(group.acts, 2))
    keys = _key(f"{act.p} by"), _key(f"{other.p} by")
    if rng.random() < 0.4:
        keys, doing = rng.choice(
            [
                (("from", "to"), "send sent sent"),
                (("to", "from"), "receive"),
                (("sender", "recipient"), "send sent sent"),
                (("buyer", "seller"), "buy bought bought"),
                (("seller", "buyer"), "sell sold sold"),
                (("author", "reviewer"), "write wrote written"),
                (("reporter", "assignee"), "report"),
                (("winner", "runner_up"), "win won won"),
            ]
        )
        act = verb(doing)
    state = among_others(rng, dict(zip(keys, (first, second), strict=True)), thing)
    if rng.random() < 0.25:
        return choose(rng, state, f"Who {act.d} the {thing}?", first, [second])
    return yes_no(
        rng, state, fill(rng, READING["roles"]["ask_actor"], a=asked, s=f"the {thing}", **act._asdict()), "", truth
    )


def count(rng: random.Random) -> Lesson:
    frames, truth = READING["counts"], rng.random() < 0.5
    if rng.random() < 0.5:
        things, others = rng.sample(frames["things"], 2)
        number = rng.choice([1, 2, 3, 7, 12, 40]) if truth else 0
        forms: list[Fields] = [
            {_key(things): number},
            {_key(f"{things} count"): number},
            {_key(f"has {things}"): truth},
            {_key(things): [f"#{rng.randint(1, 99)}"] if truth else rng.choice([[], None, "none"])},
        ]
        state = among_others(rng, rng.choice(forms) | {_key(others): rng.choice([0, 4])})
        question = fill(rng, ["Are there any {x}?", "Does it have {x}?", "Were there {x}?"], x=things)
        return yes_no(rng, state, question, f"there are {things}", truth)
    measure, limit = rng.choice(frames["measures"]), rng.choice([5, 10, 18, 20, 30, 50, 100, 200, 500, 1000])
    above = rng.random() < 0.5
    value = round(limit * rng.uniform(1.2, 5)) if above == truth else round(limit * rng.uniform(0.1, 0.8))
    state = among_others(rng, {measure: value}) if rng.random() < 0.5 else f"The {measure} is {value}."
    comparison = f"{rng.choice(frames['above' if above else 'below'])} {limit}"
    return yes_no(rng, state, f"Is the {measure} {comparison}?", f"the {measure} is {comparison}", truth)
