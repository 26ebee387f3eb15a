"""A byte-level BPE tokenizer small enough to commit, with Kev's delimiters as its last tokens."""

import json
from dataclasses import astuple
from pathlib import Path

from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers

from tools.kev_encoding import KEV_DELIMITERS, render_request
from tools.twin.presets import TINY_VOCABULARY
from tools.twin.samples import sample_requests


def write_tiny_tokenizer(folder: Path) -> None:
    delimiters = list(astuple(KEV_DELIMITERS))
    tokenizer = Tokenizer(models.BPE())
    tokenizer.normalizer = normalizers.NFC()
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=TINY_VOCABULARY - len(delimiters),
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(_sample_texts(), trainer)
    tokenizer.add_special_tokens(delimiters)

    folder.mkdir(parents=True, exist_ok=True)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    config = {"tokenizer_class": "PreTrainedTokenizerFast", "pad_token": KEV_DELIMITERS.pad}
    (folder / "tokenizer_config.json").write_text(json.dumps(config, indent=2) + "\n")


def _sample_texts() -> list[str]:
    """Learning merges from the samples keeps their questions short enough for a 64-token package."""
    texts = []
    for request in map(render_request, sample_requests().values()):
        texts.append(request.state_text)
        for question in request.questions:
            texts += [question.instruction_text, *question.option_texts]
    return texts
