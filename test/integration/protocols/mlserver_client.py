"""Runs `mlserver infer` once for each list of arguments in a JSON list, in one process, as its import is slow."""

import json
import sys

from mlserver.cli.main import root

for arguments in json.loads(sys.argv[1]):
    root.main(["infer", *arguments], standalone_mode=False)
