"""Lessons in prose: written out whole, or composed from templates."""

import random

from tools.starter.reader.lesson import Lesson
from tools.starter.reader.material import EVENTS, PROPERTIES, Choice, Fact, choose, fill, split, verb, yes_no
from tools.starter.wording import READING


def fact(rng: random.Random, facts: list[Fact]) -> Lesson:
    one = rng.choice(facts)
    if one.unsaid and rng.random() < 0.1:
        return yes_no(rng, rng.choice(one.unsaid), rng.choice(one.questions), one.true[0], None)
    opposite = bool(one.opposites) and rng.random() < 0.4
    holds = rng.random() < 0.5
    # The plain statement is the easiest, so it is drawn least.
    states = one.true + 2 * one.true[1:] if holds else one.false
    if opposite:
        return yes_no(rng, rng.choice(states), rng.choice(one.opposites), "", not holds)
    if rng.random() < 0.06:
        names = rng.choice([("yes", "no"), ("true", "false")])
        return choose(rng, rng.choice(states), rng.choice(one.questions), names[not holds], [names[holds]])
    return yes_no(rng, rng.choice(states), rng.choice(one.questions), one.true[0], holds)


def choice(rng: random.Random, choices: list[Choice]) -> Lesson:
    one = rng.choice(choices)
    right, *wrong = rng.sample(one.options, len(one.options))
    state, instruction = rng.choice(right.states), rng.choice(one.instructions) if rng.random() < 0.9 else ""
    names = [rng.choice(option.names) for option in (right, *wrong)]
    form = rng.random()
    if form < 0.15:
        names = [": ".join(rng.sample(option.names, min(2, len(option.names)))) for option in (right, *wrong)]
    elif form < 0.22:
        names.append(rng.choice(READING["unknown"]))
    elif form < 0.27 and instruction:
        return choose(rng, rng.choice(READING["fillers"]), instruction, rng.choice(READING["unknown"]), names)
    return choose(rng, state, instruction, names[0], names[1:])


def event(rng: random.Random) -> Lesson:
    frames, group = READING["events"], rng.choice(EVENTS)
    thing, other = (f"the {name}" for name in rng.sample(group.things, 2))
    act, other_act = rng.sample(group.acts, 2)
    side, *opposed = rng.sample(act, len(act))
    told, asked, asked_thing = rng.choice(side), rng.choice(side), thing
    second = rng.choice(other_act[0])
    slots = {"s": thing, "o": other, "q": second.p, "w": second.v, **told._asdict()}
    truth: bool | None = rng.random() < 0.5
    kind = rng.choices(["plain", "opposed", "acts", "things", "pair", "unsaid"], [10, 8 * len(opposed), 3, 3, 1, 1])[0]
    if kind == "plain":
        frame = "done" if truth else "not_done"
    elif kind == "opposed":
        frame, asked = "done", asked if truth else rng.choice(opposed[0])
    elif kind == "acts":
        frame, asked = "one_of_two_acts", asked if truth else second
    elif kind == "things":
        frame, asked_thing = "one_of_two_things", thing if truth else other
    elif kind == "pair":
        frame = "both" if truth else "neither"
    else:
        frame, truth = "unsaid", None
    state = fill(rng, frames[frame], **slots)
    about = {"s": asked_thing, **asked._asdict()}
    if kind == "plain" and rng.random() < 0.1:
        return yes_no(rng, state, fill(rng, frames["ask_not"], **about), "", not truth)
    if kind == "plain" and rng.random() < 0.12:
        names = [f"not {asked.p}", asked.p]
        instruction = fill(rng, ["What is the status of {s}?", "Has {s} been {p}?", "Status"], **about)
        return choose(rng, state, instruction, names[bool(truth)], [names[not truth]])
    if kind == "opposed" and rng.random() < 0.3:
        return choose(rng, state, f"What happened to {thing}?", rng.choice(side).p, [rng.choice(opposed[0]).p])
    return yes_no(rng, state, fill(rng, frames["ask"], **about), fill(rng, frames["state"], **about), truth)


def quantity(rng: random.Random) -> Lesson:
    group = rng.choice(EVENTS)
    things = rng.choice([name for name in group.things if name[-1] not in "syh"]) + "s"
    act, share = rng.choice(rng.choice(group.acts)[0]), rng.choice(["all", "some", "none"])
    state = fill(rng, READING["events"][share], s=things, **act._asdict())
    if rng.random() < 0.25:
        others = [name for name in ("all", "some", "none") if name != share]
        return choose(rng, state, f"How many of the {things} were {act.p}?", share, others)
    question, truth = rng.choice(
        [(f"Were all the {things} {act.p}?", share == "all"), (f"Were any {things} {act.p}?", share != "none")]
    )
    return yes_no(rng, state, question, "", truth)


def attribute(rng: random.Random) -> Lesson:
    frames, group = READING["properties"], rng.choice(PROPERTIES)
    thing, other = (f"the {name}" for name in rng.sample(group.things, 2))
    right, *wrong = rng.sample(group.values, len(group.values))
    frame = rng.choices(["holds", "holds_not_other", "fails", "two_things"], [3, 3, 3, 2])[0]
    state = fill(rng, frames[frame], s=thing, o=other, x=rng.choice(right), y=rng.choice(wrong[0]))
    # Only with two values does denying one give the other, and only by a plain denial.
    settled = frame != "fails" or (len(wrong) == 1 and " yet" not in state)
    if settled and rng.random() < 0.3:
        names = [rng.choice(value) for value in (right, *wrong)]
        instruction = fill(rng, frames["choose"], s=thing, k=group.key, list=" or ".join(sorted(names)))
        if rng.random() < 0.2:
            names = [
                f"{name}: {thing} is {rng.choice(value)}" for name, value in zip(names, (right, *wrong), strict=True)
            ]
        return choose(rng, state, instruction, names[0], names[1:])
    truth = settled and rng.random() < 0.53
    value = rng.choice(right if truth else wrong[0])
    return yes_no(rng, state, fill(rng, frames["ask"], s=thing, x=value), f"{thing} is {value}", truth)


def role(rng: random.Random) -> Lesson:
    frames, truth = READING["roles"], rng.random() < 0.5
    first, second = rng.sample(READING[rng.choice(["names", "parties"])], 2)
    asked = {"a": first, "b": second} if truth else {"a": second, "b": first}
    kind = rng.random()
    if kind < 0.33:
        questions, states = (split(side, " / ") for side in rng.choice(frames["relations"]).split(" > "))
        return yes_no(rng, fill(rng, states, a=first, b=second), fill(rng, questions, **asked), "", truth)
    if kind < 0.68:
        act = verb(rng.choice(frames["verbs"]))
        state = fill(rng, frames["told"], a=first, b=second, **act._asdict())
        if rng.random() < 0.2:
            if truth:
                return choose(rng, state, f"Who was {act.p}?", second, [first])
            return choose(rng, state, f"Who {act.d} the other?", first, [second])
        question = fill(rng, frames["ask"], **asked, **act._asdict())
        return yes_no(rng, state, question, f"{asked['a']} {act.d} {asked['b']}", truth)
    group = rng.choice(EVENTS)
    act, thing = rng.choice(rng.choice(group.acts)[0]), f"the {rng.choice(group.things)}"
    state = fill(rng, frames["actor"], a=first, b=second, s=thing, **act._asdict())
    if rng.random() < 0.25:
        return choose(rng, state, f"Who {act.d} {thing}?", first, [second])
    question = fill(rng, frames["ask_actor"], a=asked["a"], s=thing, **act._asdict())
    return yes_no(rng, state, question, f"{asked['a']} {act.d} {thing}", truth)


def wish(rng: random.Random) -> Lesson:
    frames, who = READING["wishes"], rng.choice(READING["wishes"]["who"])
    wishes = dict(split(one, " / ") for one in rng.sample(frames["wanted"], 4))
    (noun, act), (other_noun, other_act), *_ = wishes.items()
    frame = rng.choices(["yes", "no", "instead"], [4, 2, 4])[0]
    state = fill(rng, frames[frame], n=noun, v=act, m=other_noun, w=other_act)
    if frame != "no" and rng.random() < 0.2:
        return choose(rng, state, fill(rng, frames["choose"], who=who), noun, [other_noun])
    truth: bool | None = frame != "no"
    if rng.random() < {"yes": 0.2, "no": 0, "instead": 0.5}[frame]:
        noun, act, truth = other_noun, other_act, None if frame == "yes" else False
    return yes_no(rng, state, fill(rng, frames["ask"], who=who, n=noun, v=act), f"{who} wants {noun}", truth)
