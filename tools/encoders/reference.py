"""Freezes sentence-transformers' own vectors for a few texts, which the tests compare kev-serve's with."""

import base64
import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import snapshot_download
from sentence_transformers import SentenceTransformer

TARGET = Path("test/fixtures/embedders/reference.json")
TEXTS = [
    "I was charged twice for order #4417, and nobody answers my e-mails!",
    "Me cobraron dos veces. Können Sie mir das Geld zurückzahlen? Cảm ơn 🙏",
    "Приложение вылетает сразу после запуска.",
    "Το δέμα μου δεν έφτασε ποτέ.",  # noqa: RUF001
    "لم يصل طلبي حتى الآن، أين هو؟",
    "חויבתי פעמיים על אותה הזמנה.",
    "मेरा ऑर्डर अभी तक नहीं आया है।",
    "แอปค้างทุกครั้งที่เปิดกล้อง",
    "我的包裹还没有到\uff0c请帮我查一下。",
    "ログインできません。パスワードを再設定したいです。",
    "결제가 두 번 되었습니다. 환불해 주세요.",
    "The parcel left the depot on Monday.\n\n\tNobody has seen it since, and the tracking page is blank. " * 4
    + "Help?",
]
SMALL = "sentence-transformers/all-MiniLM-L6-v2"
REPOS = [
    "intfloat/e5-small-v2",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    SMALL,
    "FacebookAI/roberta-base",
]
POOLING, PROMPTS = "1_Pooling/config.json", "config_sentence_transformers.json"
PROMPTED = {"prompts": {"task": "Classify this support ticket: "}, "default_prompt_name": "task"}
# The small model with other settings in place of its own.
VARIANTS: dict[str, dict[str, dict[str, Any]]] = {
    "first token": {POOLING: {"pooling_mode_mean_tokens": False, "pooling_mode_cls_token": True}},
    "maximum": {POOLING: {"pooling_mode_mean_tokens": False, "pooling_mode_max_tokens": True}},
    "prompt": {PROMPTS: PROMPTED},
    "prompt left out of the mean": {PROMPTS: PROMPTED, POOLING: {"include_prompt": False}},
}


def packed(vectors: Any) -> list[str]:
    return [base64.b64encode(np.asarray(vector, "<f2").tobytes()).decode() for vector in vectors]


@torch.no_grad()
def middle_layer(model: Any, text: str) -> Any:
    states = model[0].auto_model(**model.tokenizer(text, return_tensors="pt"), output_hidden_states=True).hidden_states
    return states[(len(states) - 1) * 2 // 3][0].mean(0).numpy()


def snapshot(repo: str) -> Path:
    files = ["*.json", "*.txt", "model.safetensors"]
    return Path(snapshot_download(repo, allow_patterns=files, ignore_patterns=["onnx/*", "openvino/*"]))


def main() -> None:
    models, variants = {}, {}
    for repo in REPOS:
        folder = snapshot(repo)
        model = SentenceTransformer(str(folder), device="cpu")
        middle = [middle_layer(model, text) for text in TEXTS]
        models[repo] = {"commit": folder.name, "last": packed(model.encode(TEXTS)), "middle": packed(middle)}
    for name, changes in VARIANTS.items():
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(shutil.copytree(snapshot(SMALL), Path(scratch) / "model"))
            for file, change in changes.items():
                (folder / file).write_text(json.dumps(json.loads((folder / file).read_text()) | change))
            vectors = SentenceTransformer(str(folder), device="cpu").encode(TEXTS[:2])
        variants[name] = {"changes": changes, "last": packed(vectors)}
    reference = {"texts": TEXTS, "models": models, "variants": variants}
    TARGET.write_text(json.dumps(reference, indent=2, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    main()
