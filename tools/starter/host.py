"""Asks the TypeScript host what is left of messy states, so that the rules for boilerplate exist only once."""

import json
import subprocess
from pathlib import Path

from tools.starter.benchmarks import Benchmark

_SCRIPT = """
import { json } from 'node:stream/consumers';
import { tellingWords } from './dist/families/starter/cues.js';
import { sentencesOf } from './dist/families/starter/sentences.js';

const seen = (await json(process.stdin)).map(([state, instruction]) => {
  const words = tellingWords(instruction);
  const kept = [...sentencesOf(state, state)].filter(({ cues }) => cues?.some((cue) => words.includes(cue)) ?? true);
  return kept.map(({ text }) => text).join(' ');
});
console.log(JSON.stringify(seen));
"""


def without_boilerplate(benchmark: Benchmark) -> Benchmark:
    """Needs `npm run build`."""
    printed = subprocess.run(
        ["node", "--input-type=module", "--eval", _SCRIPT],
        input=json.dumps(benchmark.cases),
        stdout=subprocess.PIPE,
        encoding="utf-8",
        cwd=Path(__file__).parents[2],
        check=True,
    )
    pairs = zip(benchmark.cases, json.loads(printed.stdout), strict=True)
    return Benchmark(benchmark.name, benchmark.held_out, [case._replace(state=state) for case, state in pairs])
