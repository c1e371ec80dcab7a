"""Tournaments: a fair ranking of agents and bots. Start with `run.py`.

Playing:    `run`, `admission` (late entries, withdrawals), `rounds`, `checking` (one entrant,
            whose games `kept_games` writes out).
Figures:    `standings` computes them, with the help of `counted_games`, `ratings` and
            `dealings` (payments and offers between entrants).
Pages:      `leaderboard` has the columns and tables that all of them show. `report` is for the
            organiser, `site` for the public, `feedback` for each entrant; `publishing` serves both.
            They go into a `generated_folder`. `grade_book` writes the standings as CSV,
            and `check_command` tells an entrant how to try its bot as the tournament did.
`results.TournamentResults` offers all of this to the user.
"""
