"""Freezes the multilingual model's answers to a few requests, from sentence-transformers and the PyTorch head."""

import json
from pathlib import Path

import torch
from safetensors.torch import load_file
from sentence_transformers import SentenceTransformer

from tools.encoders.head import Head, Question
from tools.encoders.reference import REPOS, packed

CASES = [
    ("Me cobraron dos veces.", "choice", "Which team?", ["billing", "delivery", "technical"]),
    ("Das Paket kam nie an.", "choice", "", ["Rechnung", "Lieferung", "Technik"]),
    ("Отличный сервис, спасибо!", "score", "How positive is it?", ["negative", "neutral", "positive"]),
    ("昨日の試合は延長戦で決まった。", "noul", "Is this about sports?", ["no", "yes"]),
    ("Le colis n'est pas arrivé.", "noul", "Did the parcel arrive?", ["no", "yes"]),
]


@torch.no_grad()
def main() -> None:
    encoder, head = SentenceTransformer(REPOS[1], device="cpu"), Head().eval()
    head.load_state_dict(load_file("models/multilingual/head.safetensors"))
    lines = []
    for state, kind, instruction, options in CASES:
        vectors = encoder.encode([state, instruction, *options], convert_to_tensor=True, normalize_embeddings=True)
        logits = head.answer(vectors[:1], Question(vectors[1] * bool(instruction), vectors[2:], kind == "noul"))
        case = {"state": state, "type": kind, "instructions": instruction, "options": options}
        expected = {"probabilities": logits[0].softmax(0).tolist(), "vectors": packed(vectors)}
        lines.append(json.dumps(case | expected, ensure_ascii=False) + "\n")
    Path("test/fixtures/embedders/multilingual.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    main()
