"""Time and memory of large tournaments of greedy players, from the command to its report.

python benchmarks/tournament_scale.py 100000 1000000
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ENTRANTS = [f"{name}=greedy" for name in "ABCD"]


def run(games):
    with tempfile.TemporaryDirectory() as out:
        flags = ["--deals", str(games // len(ENTRANTS)), "--seed", "0", "--workers", "2"]
        command = [sys.executable, "-m", "future_energy_env.cli", "tournament", *ENTRANTS, *flags]
        began = time.perf_counter()
        process = subprocess.Popen([*command, "--out", out], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        if status:
            sys.exit("the tournament failed")
        return seconds, usage.ru_maxrss / 1024, Path(out, "results.sqlite").stat().st_size / 2**20


if __name__ == "__main__":
    run(8)  # fills the compile cache
    print("| Games | Seconds | Largest process, MB | File, MB |\n|--:|--:|--:|--:|")
    for games in map(int, sys.argv[1:] or ["100000"]):
        print("| {:,} | {:.0f} | {:.0f} | {:.0f} |".format(games, *run(games)), flush=True)
