"""For each token count on standard input, print the milliseconds of one fp32 eager pass of a Kev 0.5B-sized decoder."""

import os
import sys
import time

import torch

from tools.twin.presets import PRESETS
from tools.twin.weights import seeded_decoder


def main() -> None:
    torch.set_num_threads(int(os.environ["PEER_THREADS"]))
    shape = PRESETS["kev-0.5b"].decoder
    decoder = seeded_decoder(shape, torch.Generator().manual_seed(0)).eval()
    for line in sys.stdin:
        ids = torch.randint(shape.vocab_size, (1, int(line)))
        start = time.perf_counter()
        with torch.inference_mode():
            decoder(ids, use_cache=False)
        print(1000 * (time.perf_counter() - start), flush=True)


if __name__ == "__main__":
    main()
