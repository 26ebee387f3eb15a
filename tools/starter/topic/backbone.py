"""The pretrained sentence encoder's files, with the row delimiters added to its vocabulary."""

import json
from pathlib import Path

from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor

from tools.kev_encoding import Delimiters, RowEncoder

REPOSITORY = "sentence-transformers/all-MiniLM-L6-v2"
DELIMITERS = Delimiters(
    state="<|state|>",
    question="<|question|>",
    open="<|option|>",
    close="<|option_end|>",
    decide="<|decide|>",
    pad="<|pad|>",
)
# Each delimiter takes over a spare vocabulary slot and the embedding of the marker whose job it does.
_SLOT_AND_MARKER = {
    DELIMITERS.pad: ("[PAD]", "[PAD]"),
    DELIMITERS.state: ("[unused0]", "[CLS]"),
    DELIMITERS.question: ("[unused1]", "[CLS]"),
    DELIMITERS.open: ("[unused2]", "[CLS]"),
    DELIMITERS.close: ("[unused3]", "[SEP]"),
    DELIMITERS.decide: ("[unused4]", "[SEP]"),
}


def _download(name: str) -> Path:
    return Path(hf_hub_download(REPOSITORY, name))


def tokenizer_json() -> str:
    tokenizer = json.loads(_download("tokenizer.json").read_text(encoding="utf-8"))
    spellings = {slot: delimiter for delimiter, (slot, _) in _SLOT_AND_MARKER.items()}
    vocabulary = {spellings.get(token, token): index for token, index in tokenizer["model"]["vocab"].items()}
    flags = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False, "special": True}
    tokenizer["model"]["vocab"] = vocabulary
    # BERT's own markers are left out, so typing "[SEP]" is plain text.
    tokenizer["added_tokens"] = [{"id": vocabulary[token], "content": token, **flags} for token in _SLOT_AND_MARKER]
    # transformers.js also looks for delimiters after normalising, where "<|st\u00e1te|>" would have become one.
    # The space changes no ids, as punctuation is split anyway. It also lower-cases a final sigma differently.
    respellings = {"<|": "< |", "\N{GREEK SMALL LETTER FINAL SIGMA}": "\N{GREEK SMALL LETTER SIGMA}"}
    steps = [{"type": "Replace", "pattern": {"String": old}, "content": new} for old, new in respellings.items()]
    tokenizer["normalizer"] = {"type": "Sequence", "normalizers": [tokenizer["normalizer"], *steps]}
    tokenizer.update(post_processor=None, padding=None, truncation=None)
    return json.dumps(tokenizer, ensure_ascii=False, separators=(",", ":"))


def row_encoder() -> RowEncoder:
    return RowEncoder(Tokenizer.from_str(tokenizer_json()), DELIMITERS)


def pretrained_weights() -> dict[str, Tensor]:
    weights = load_file(_download("model.safetensors"))
    vocabulary = Tokenizer.from_file(str(_download("tokenizer.json"))).get_vocab()
    words = weights["embeddings.word_embeddings.weight"]
    for slot, marker in _SLOT_AND_MARKER.values():
        words[vocabulary[slot]] = words[vocabulary[marker]]
    return weights
