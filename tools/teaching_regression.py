"""Writes seeded regression problems with scikit-learn's answers, which the learner's optimiser must reproduce."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import sklearn
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

FIXTURE = Path("test/fixtures/teaching-regression.json")
ROWS = 40
COLUMNS = 7


def case(name: str, options: int, variance: float) -> dict[str, Any]:
    random = np.random.default_rng(options)
    vectors = np.round(random.normal(size=(ROWS, COLUMNS)) * (random.random((ROWS, COLUMNS)) < 0.7), 2)
    truth = softmax(vectors @ random.normal(size=(COLUMNS, options)), axis=1)
    labels = [int(random.choice(options, p=row)) for row in truth]
    labels[:options] = range(options)
    # For two classes scikit-learn fits the difference of their weights, which has twice the variance.
    strength = variance * (2 if options == 2 else 1)
    model = LogisticRegression(C=strength, fit_intercept=False, solver="newton-cg", tol=1e-10).fit(vectors, labels)
    return {
        "name": name,
        "variance": variance,
        "vectors": vectors.tolist(),
        "labels": labels,
        "probabilities": np.round(model.predict_proba(vectors), 6).tolist(),
    }


def main() -> None:
    cases = [case("two options", 2, 1), case("a weak prior", 3, 15), case("a strong prior", 5, 0.2)]
    FIXTURE.write_text(json.dumps({"scikit_learn": sklearn.__version__, "cases": cases}) + "\n")


if __name__ == "__main__":
    main()
