from tests.golden.playthroughs import CASES, FOLDER, playthrough

for case in CASES:
    (FOLDER / f"{case}.txt").write_text(playthrough(case), encoding="utf-8", newline="\n")
