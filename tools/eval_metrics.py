"""Writes seeded predictions with scikit-learn's metrics for them, which `kev-serve eval` must reproduce."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import sklearn
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import softmax
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.dummy import DummyClassifier

FIXTURE = Path("test/fixtures/eval-metrics.json")
BINS = 10
MAX_ERRORS = (0.0, 0.05, 0.2, 0.5)

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Booleans = NDArray[np.bool_]


def calibration_error(is_right: Booleans, top: Floats) -> float:
    share_right, mean_top = calibration_curve(is_right, top, n_bins=BINS)
    counts = np.bincount(np.searchsorted(np.linspace(0, 1, BINS + 1)[1:-1], top))
    return float(np.average(np.abs(share_right - mean_top), weights=counts[counts > 0]))


def automation(is_right: Booleans, top: Floats, max_error: float) -> dict[str, float]:
    """The lowest threshold at which Wilson's one-sided bound on the error rate is within the maximum."""
    printed = np.round(top, 4)
    for threshold in np.unique(printed):
        chosen = is_right[printed >= threshold]
        rows, errors = chosen.size, int((~chosen).sum())
        bound = binomtest(errors, rows, alternative="less").proportion_ci(method="wilson").high
        if bound <= max_error:
            found = {"threshold": threshold, "rows": rows, "errors": errors, "error_bound": bound}
            return {"max_error": max_error, **found}
    return {"max_error": max_error}


def case(name: str, logits: Floats, labels: Integers) -> dict[str, Any]:
    options = np.arange(logits.shape[1])
    probabilities = softmax(logits, axis=1)
    answers, top = probabilities.argmax(axis=1), probabilities.max(axis=1)
    best = minimize_scalar(
        lambda temperature: metrics.log_loss(labels, softmax(logits / temperature, axis=1), labels=options),
        bounds=(0.2, 20),
    )
    return {
        "name": name,
        "logits": logits.tolist(),
        "labels": labels.tolist(),
        "accuracy": metrics.accuracy_score(labels, answers),
        "baseline": DummyClassifier(strategy="most_frequent").fit(logits, labels).score(logits, labels),
        "brier": metrics.brier_score_loss(labels, probabilities, labels=options),
        "log_loss": metrics.log_loss(labels, probabilities, labels=options),
        "ece": calibration_error(answers == labels, top),
        "mean_absolute_error": metrics.mean_absolute_error(labels, probabilities @ options),
        "confusion_matrix": metrics.confusion_matrix(labels, answers, labels=options).tolist(),
        "automation": [automation(answers == labels, top, rate) for rate in MAX_ERRORS],
        "temperature": best.x,
    }


def main() -> None:
    random = np.random.default_rng(5)
    cases = []
    # Whole logits give tied probabilities, and exactly 0.5 on the edge of a bin.
    for name, options, temperature, decimals in [
        ("two options", 2, 1.0, 2),
        ("overconfident", 5, 2.5, 2),
        ("underconfident", 3, 0.5, 2),
        ("ties", 2, 1.5, 0),
    ]:
        logits = np.round(random.normal(scale=2, size=(150, options)), decimals)
        labels = np.array([random.choice(options, p=row) for row in softmax(logits / temperature, axis=1)])
        cases.append(case(name, logits, labels))
    FIXTURE.write_text(json.dumps({"scikit_learn": sklearn.__version__, "cases": cases}) + "\n")


if __name__ == "__main__":
    main()
