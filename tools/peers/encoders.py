"""The Python side of bench/classify.mjs: it writes the peers' int8 models, and runs sentence-transformers."""

import json
import sys
import time
from pathlib import Path

# The imports are inside the functions, since the start of a peer is timed.


def export(repo: str, folder: str) -> None:
    """As sentence-transformers and transformers.js publish their own int8 copies, with the layers fused."""
    import torch
    from onnxruntime.quantization import QuantType, quantize_dynamic
    from optimum.exporters.onnx import main_export

    is_encoder = "zeroshot" not in repo
    target = Path(folder)
    if is_encoder:
        from sentence_transformers import SentenceTransformer

        SentenceTransformer(repo).save(folder)
    task = "feature-extraction" if is_encoder else "text-classification"
    main_export(repo, target, task=task, library_name="transformers", optimize="O2" if is_encoder else None)
    (target / "onnx").mkdir(exist_ok=True)
    quantize_dynamic(
        target / "model.onnx",
        target / "onnx/model_quantized.onnx",
        per_channel=True,
        # Without VNNI, sums of full-range weights overflow.
        reduce_range=torch.backends.cpu.get_cpu_capability() == "AVX2",
        weight_type=QuantType.QInt8,
        extra_options={"DefaultTensorType": 1},
    )
    (target / "model.onnx").rename(target / "onnx/model.onnx")


def run(job_path: str) -> None:
    """Prints what bench/peers/contender.mjs does."""
    from sentence_transformers import SentenceTransformer

    job = json.loads(Path(job_path).read_text("utf-8"))
    texts, batch = job["texts"], job["batch"]
    model = SentenceTransformer(job["folder"], backend="onnx", model_kwargs={"file_name": "onnx/model_quantized.onnx"})
    if "labels" in job:
        from sklearn.linear_model import LogisticRegressionCV

        vectors = model.encode(texts, batch_size=batch, normalize_embeddings=True)
        fitted = LogisticRegressionCV(Cs=[1, 10, 100], max_iter=1000).fit(vectors, job["labels"])
        print(json.dumps({"doneAt": time.time() * 1000}), flush=True)
        answers = fitted.predict(model.encode(job["tests"], batch_size=batch, normalize_embeddings=True))
        print(json.dumps({"answers": answers.tolist()}))
        return

    def milliseconds(some: list[str]) -> float:
        start = time.perf_counter()
        model.encode(some, batch_size=batch)
        return (time.perf_counter() - start) * 1000

    milliseconds(texts[:1])
    first_at = time.time() * 1000
    singles = [milliseconds([text]) for text in texts[1:12]]
    print(json.dumps({"firstAt": first_at, "singles": singles, "allMs": milliseconds(texts)}))


if __name__ == "__main__":
    if sys.argv[1] == "export":
        export(sys.argv[2], sys.argv[3])
    else:
        run(sys.argv[2])
