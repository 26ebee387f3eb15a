"""The reader's tokenizer: a lower-case third of the backbone's pieces, matched greedily.

WordPiece loads far faster in JavaScript than the backbone's Unigram model, and has no scores to round differently.
"""

import json
import re
from functools import cache
from pathlib import Path

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

REPOSITORY = "MoritzLaurer/deberta-v3-xsmall-zeroshot-v1.1-all-33"
SIZE = 40_000
PAD, OPEN, CLOSE, UNKNOWN = range(4)
_MARKERS = ("[PAD]", "[CLS]", "[SEP]", "[UNK]")
_SPACE = "\N{LOWER ONE EIGHTH BLOCK}"
_LINE_BREAK = "\N{PILCROW SIGN}"
# Letters and punctuation never share a word, so no text can spell a marker.
_WORD = f"{_SPACE}?(?:[a-z0-9]+|[!-/:-@\\[-`{{-~]+|[^{_SPACE}])"
# Matched greedily, these would turn "unshipped" into "uns", "hip", "ped".
_HIDES_NEGATION = f"{_SPACE}un(?!i|do$|to$)[a-z]{{1,2}}"


def download(name: str) -> Path:
    return Path(hf_hub_download(REPOSITORY, name))


@cache
def sources() -> dict[str, int]:
    """Each piece in id order, with the row of the backbone's embedding that it takes: its commonest spelling's."""
    pieces = [piece for piece, _ in json.loads(download("tokenizer.json").read_text("utf-8"))["model"]["vocab"]]
    rows = {piece: row for row, piece in enumerate(pieces)}
    chosen = {marker: rows[marker] for marker in _MARKERS} | {_SPACE + _LINE_BREAK: rows[";"]}
    for piece in sorted(pieces, key=lambda piece: rows[piece] * _rarity(piece)):
        word = piece.lower()
        usable = re.fullmatch(_WORD, word) and re.fullmatch(f"[ -~{_SPACE}£€¥°]+", word)
        if len(chosen) < SIZE and usable and not re.fullmatch(_HIDES_NEGATION, word):
            lower = rows.get(word, len(pieces))
            chosen.setdefault(word, rows[piece] if 4 * rows[piece] < lower else lower)
    return chosen | {_SPACE: rows[_SPACE]}


def _rarity(piece: str) -> float:
    """Pieces come commonest first. Names matter less to a fact than that suggests, and negated words more."""
    if len(piece.lstrip(_SPACE)) == 1:
        return 0.01
    if not piece.islower():
        return 3
    return 0.4 if re.match(f"{_SPACE}(un|non|dis|mis|in|de|re|over)", piece) else 1


def tokenizer_json() -> str:
    def replace(pattern: str, content: str) -> dict[str, object]:
        return {"type": "Replace", "pattern": {"Regex": pattern}, "content": content}

    steps = [
        {"type": "NFKD"},
        replace("[\u0300-\u036f\u200b-\u200f\ufe0f\ufeff]", ""),
        replace("[\u2018\u2019]", "'"),
        replace("[\u201c\u201d]", '"'),
        replace("[\u2010-\u2015]", "-"),
        # Keys in camelCase and snake_case read as words.
        replace("(?<=[a-z])(?=[A-Z][a-z])", " "),
        {"type": "Lowercase"},
        replace("\n[\t-\r ]*", f" {_LINE_BREAK} "),
        {"type": "Prepend", "prepend": " "},
        replace(f"[\t-\r _{_SPACE}]+", _SPACE),
    ]
    tokenizer: dict[str, object] = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Sequence", "normalizers": steps},
        "pre_tokenizer": {"type": "Split", "pattern": {"Regex": _WORD}, "behavior": "Removed", "invert": True},
        "post_processor": None,
        "decoder": None,
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "",
            "max_input_chars_per_word": 100,
            "vocab": {piece: index for index, piece in enumerate(sources())},
        },
    }
    return json.dumps(tokenizer, ensure_ascii=False, separators=(",", ":"))


@cache
def _tokenizer() -> Tokenizer:
    return Tokenizer.from_str(tokenizer_json())


def tokenize(text: str) -> list[int]:
    return list(_tokenizer().encode(text).ids)
