"""Play the engine against the reference model, and print how often each rule was reached."""

import argparse
import sys
import time
from collections import Counter

from .agreement import DisagreementError, play_on_both
from .coverage import missing


def main():
    parser = argparse.ArgumentParser("python -m tests.games.future_energy.reference", None, __doc__)
    parser.add_argument("--games", type=int, default=20_000, help="how many games to play")
    parser.add_argument("--first", type=int, default=0, help="the first game's number and seed")
    arguments = parser.parse_args()
    if arguments.games < 1 or arguments.first < 0:
        parser.error("--games must be at least 1, and --first at least 0")

    events, disagreements = Counter(), 0
    began = time.process_time()
    for done in range(1, arguments.games + 1):
        try:
            events += play_on_both(arguments.first + done - 1)
        except DisagreementError as error:
            disagreements += 1
            print(error, end="\n\n", flush=True)
        if done % 1000 == 0:
            print(f"{done} games, {disagreements} disagreements", file=sys.stderr)

    for event, count in sorted(events.items()):
        print(f"{count:>10,}  {event}")
    for event in missing(events):
        print(f"{'never':>10}  {event}")
    seconds = time.process_time() - began
    print(f"{arguments.games:,} games, {disagreements} disagreements, {seconds:.0f} s of CPU time")
    return 1 if disagreements or missing(events) else 0


if __name__ == "__main__":
    sys.exit(main())
