"""A starter bot that needs only Python. It plays at random: make `choose` cleverer."""

import json
import random
import sys
from pathlib import Path


def choose(message, player, rng):
    return rng.choice(message["legal"])


# In a debugger, name a transcript from `future-energy check --out`: python bot.py game-0.in.jsonl
for line in Path(sys.argv[1]).read_bytes().splitlines() if sys.argv[1:] else sys.stdin.buffer:
    message = json.loads(line)
    if message["type"] == "start":
        player, rng = message["player"], random.Random(message["seed"])
        print("{}", flush=True)
    elif message["type"] == "act":
        print(json.dumps({"action": choose(message, player, rng)}), flush=True)
    elif message["type"] == "end":
        # Standard output is for answers only; standard error is the log.
        print("I scored", message["scores"][player], file=sys.stderr)
