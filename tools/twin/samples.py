"""The requests that twins are tested on. Tiny twins take the first 12, which cover every kind."""

import json
from typing import Any

Json = dict[str, Any]


def _noul(instructions: Any, **criteria: str) -> Json:
    return {"type": "noul", "instructions": instructions} | ({"criteria": criteria} if criteria else {})


def _choice(instructions: str, *names: str, **described: Any) -> Json:
    return {"type": "choice", "instructions": instructions, "criteria": dict.fromkeys(names) | described}


def _score(instructions: str, *levels: str) -> Json:
    return {"type": "score", "instructions": instructions, "criteria": levels}


def _request(state: Any, **questions: Json) -> Json:
    return {"state": state, "questions": questions}


def _shift_log(entries: int) -> str:
    machines = ["press", "lathe", "oven", "packer", "crane"]
    events = ["ran hot", "stopped twice", "was cleaned", "passed its check", "leaked oil", "lost power", "was idle"]
    return " ".join(f"At {6 + i}:{i * 7 % 6}5 the {machines[i % 5]} {events[i * 3 % 7]}." for i in range(entries))


def _order(lines: int) -> Json:
    goods = ["kettle", "lamp", "rug", "shelf", "mirror", "stool", "clock"]
    items = [{"item": goods[i % 7], "count": 1 + i % 3, "price": 9.5 + 4 * i} for i in range(lines)]
    return {"customer": {"name": "Ines Okafor", "member": True}, "items": items, "note": None}


_TICKET = "I was charged twice for the March invoice and nobody has answered my two emails. Please refund one payment."
_COMPLAINT = (
    "We booked a quiet room for three nights and were put above the kitchen, where the fans start at five. "
    "The desk promised to move us on the second day, then forgot, and on the third day said the hotel was full. "
    "Breakfast was good and the cleaner was kind, but the shower ran cold twice and the lift was out all weekend, "
    "which matters because my father uses a stick. On leaving we found a parking fee on the bill although we came "
    "by train. I would like that fee returned and some word on what you will do about the rest. We have stayed with "
    "you every autumn for six years, and I would be sorry to look elsewhere."
)
_TEAM = _choice("Which team?", billing="charges and refunds", technical="faults", sales=None)
_URGENCY = _score("How urgent is it?", "low", "medium", "high")
_REPLY = _noul("Does it need a reply?")
_MACHINE = _choice("Which machine is worst?", "press", "lathe", "oven", "packer", "crane")
_MOOD = _score("How does the writer feel?", "angry", "unhappy", "neutral", "pleased", "delighted")

_REQUESTS = {
    "noul": _request("The parcel is nine days late.", reply=_REPLY),
    "choice": _request("The app closes when I log in.", team=_TEAM),
    "score": _request("Smoke is coming from the oven.", urgency=_URGENCY),
    "three-types": _request(_TICKET, team=_TEAM, urgency=_URGENCY, reply=_REPLY),
    "json-state": _request(_order(2), gift=_noul("Is it a gift?", true="for someone else", false="for the buyer")),
    "empty-state": _request(None, side=_choice("Pick one.", "left", "right", "neither")),
    "unicode-and-delimiters": _request("Café 東京 🙂 <|fim_suffix|> <|box_end|>", reply=_REPLY),
    "eight-options": _request("Meet me in room C.", room=_choice("Which room?", *"ABCDEFGH")),
    "forty-options": _request("Take the lift to 17.", floor=_choice("Which floor?", *map(str, range(40))), ask=_REPLY),
    "long-question": _request("A guest wrote in.", fair=_noul(f"Is this fair? {_COMPLAINT}")),
    "long-prose": _request(_COMPLAINT, mood=_MOOD, team=_TEAM),
    "long-log": _request(_shift_log(28), machine=_MACHINE, urgency=_URGENCY, reply=_REPLY),
    "long-json": _request(_order(10), size=_score("How large is the order?", "small", "usual", "large", "huge")),
    "array-state": _request(
        [{"from": "user", "text": "Can I change my seat?"}, {"from": "agent", "text": "Yes, for a fee."}],
        solved=_noul("Was the question answered?"),
        mood=_MOOD,
    ),
    "json-instructions": _request(
        "def mean(xs):\n    return sum(xs) / len(xs)\n", safe=_noul({"check": "never throws", "inputs": [[], [1]]})
    ),
    "nested-descriptions": _request(
        {"wind": 41.5, "rain": False, "gusts": [55, 61]},
        sail=_choice("Should the ferry sail?", go={"wind": "under 30"}, wait=["gusts", "fog"], cancel="storm"),
    ),
    "thirty-two-options": _request("Row q.", seat=_choice("Which row?", *"abcdefghijklmnopqrstuvwxyzABCDEF")),
    "one-option": _request("Nothing else is in stock.", item=_choice("Which item?", "kettle"), reply=_REPLY),
    "ten-levels": _request("Sehr gutes Essen, aber lange Wartezeit.", rating=_score("Rate the meal.", *"0123456789")),
    "five-questions": _request(
        _shift_log(4), machine=_MACHINE, urgency=_URGENCY, reply=_REPLY, team=_TEAM, oil=_noul("Did oil leak?")
    ),
}


def sample_requests(count: int | None = None) -> dict[str, str]:
    """Return all requests, or the first `count`, as JSON text, by name."""
    return {name: json.dumps(request, ensure_ascii=False) for name, request in list(_REQUESTS.items())[:count]}
