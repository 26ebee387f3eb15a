"""Print the model card's cases as JSON lines, for bench/starter-accuracy.mjs to put to the product."""

import argparse
import json
from pathlib import Path

from tools.starter import contrasts, real_text
from tools.starter.benchmarks import benchmarks
from tools.starter.reader.lesson import is_yes_no

REAL_ROWS = 100
CONTRASTS = Path(__file__).parents[2] / "test/fixtures/reading/cases.json"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder of labelled sets")
    parser.add_argument("--repositories", type=Path, required=True, help="folder of cloned repositories")
    parser.add_argument("--rows", type=int, default=300, help="most rows of each set of topics or tone")
    arguments = parser.parse_args()
    real = list(real_text.benchmarks(arguments.repositories, "test", REAL_ROWS))
    tables = {
        "Real text, yes or no": [one for one in real if is_yes_no(one.cases[0].options)],
        "Real text, choices": [one for one in real if not is_yes_no(one.cases[0].options)],
        "Reading": list(contrasts.held_out(CONTRASTS)),
        "Topics and tone": [one for one in benchmarks(arguments.data, "test", arguments.rows) if one.held_out],
        "Probes": list(contrasts.probes()),
    }
    for table, group in tables.items():
        for benchmark in group:
            for case in benchmark.cases:
                print(json.dumps({"table": table, "task": benchmark.name, **case._asdict()}))


if __name__ == "__main__":
    main()
