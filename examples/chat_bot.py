"""A language model plays, through any chat endpoint that is compatible with OpenAI's.

python examples/chat_bot.py --url http://HOST:PORT/v1 --model NAME

If the endpoint wants a key, put it in the environment variable CHAT_API_KEY.
"""

import argparse
import collections
import concurrent.futures
import http.client
import json
import os
import re
import sys
import threading
import urllib.error
import urllib.request
import warnings

import future_energy_env as fe
from future_energy_env.arena import evaluate

TASK = "You play a board game to win."
ASK = 'Which legal move do you play? End your answer with "MOVE:" and that move, as listed.'
AGAIN = 'That does not name one legal move. Answer only with "MOVE:" and a move from the list.'
MOST_FAILURES = 6  # of requests in a row, before the bot gives up
MOST_BYTES = 1 << 20


class EndpointError(Exception):
    pass


class ChatBot(fe.Agent):
    """After `tries` bad answers it plays at random. `counts` tells how often that was."""

    def __init__(self, url, model, tries=3, seconds=120, max_tokens=1024, rules=True):
        if not re.match(r"https?://[^/\s]+", str(url)):
            raise fe.OptionError(f"url must look like http://HOST:PORT/v1, not {url!r}")
        for name, number in ("tries", tries), ("seconds", seconds), ("max_tokens", max_tokens):
            if not isinstance(number, float | int if name == "seconds" else int) or not number > 0:
                raise fe.OptionError(f"{name} must be a positive number, not {number!r}")
        self.url = url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self.model, self.tries, self.seconds = str(model), tries, seconds
        self.max_tokens, self.rules = max_tokens, rules
        self.counts = collections.Counter()
        self.failures_in_a_row = 0

    def act(self, view):
        briefing = f"{TASK}\n\n{self.game.rules_text()}" if self.rules else TASK
        messages = [
            {"role": "system", "content": briefing},
            {"role": "user", "content": f"{view.prompt()}\n\n{ASK}"},
        ]
        self.counts["decisions"] += 1
        for _ in range(self.tries):
            if (answer := self.answer_to(messages)) is None:
                continue
            self.counts["answers"] += 1
            if (action := read_move(answer, view)) is not None:
                self.counts["legal answers"] += 1
                return action
            messages.append({"role": "assistant", "content": answer})
            messages.append({"role": "user", "content": AGAIN})
        self.counts["random moves"] += 1
        return self.rng.choice(view.legal_actions)

    def answer_to(self, messages):
        """None if the request fails."""
        body = {"model": self.model, "messages": messages, "max_tokens": self.max_tokens}
        try:
            answer = within(self.seconds, lambda: post(self.url, body, self.seconds))
        except EndpointError as error:
            self.counts["failed requests"] += 1
            self.failures_in_a_row += 1
            if self.failures_in_a_row >= MOST_FAILURES:
                problem = f"{self.url} failed {MOST_FAILURES} times in a row: {error}"
                raise fe.AgentError(problem) from None
            warnings.warn(f"{self.url}: {error}", stacklevel=1)
            return None
        self.failures_in_a_row = 0
        return answer


def within(seconds, request):
    """A socket's timeout is not enough, since each byte that trickles in starts it anew."""
    future = concurrent.futures.Future()

    def run():
        try:
            future.set_result(request())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    try:
        return future.result(seconds)
    except TimeoutError:
        raise EndpointError(f"no answer within {seconds} seconds") from None


def post(url, body, seconds):
    request = urllib.request.Request(
        url, json.dumps(body).encode(), {"Content-Type": "application/json"}
    )
    if key := os.environ.get("CHAT_API_KEY", "").strip():
        request.add_unredirected_header("Authorization", f"Bearer {key}")
    try:
        try:
            with urllib.request.urlopen(request, timeout=seconds + 1) as response:
                raw = response.read(MOST_BYTES)
        except urllib.error.HTTPError as error:
            with error:
                raise EndpointError(f"refused with {error.code}: {error.read(200)!r}") from None
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise EndpointError(f"cannot be reached: {error}") from None
    try:
        # A model that has thought until its tokens ran out gives no text.
        answer = json.loads(raw)["choices"][0]["message"]["content"] or ""
    except (ValueError, LookupError, TypeError, RecursionError):
        answer = None
    if not isinstance(answer, str):
        raise EndpointError(f"its reply is no chat completion: {raw[:200]!r}")
    return answer


def read_move(answer, view):
    """The move after the last "MOVE:", or else the only legal one named. None if unclear."""
    names = {view.game.action_name(a).casefold(): a for a in range(view.game.num_actions)}
    for name, action in list(names.items()):  # a link may be named from either end
        names.setdefault(re.sub(r"(\S+)-(\S+)$", r"\2-\1", name), action)
    # The longest first, and illegal ones too, so that "raise 10" is never read as "raise 1".
    any_name = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    text = re.sub(r"(?s)<think>.*?(</think>|$)", "", answer.casefold())
    text = " ".join(re.sub(r"[*`\"]", "", text).split())
    *before, last = re.split(r"\bmove ?:", text)
    named = [names[name] for name in re.findall(rf"(?<!\w)(?:{any_name})(?!\w)", last)]
    legal = set(named[:1] if before else named).intersection(view.legal_actions)
    return legal.pop() if len(legal) == 1 else None


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--url", required=True, help="such as http://HOST:PORT/v1")
    parser.add_argument("--model", required=True)
    parser.add_argument("--game", default="future_energy")
    parser.add_argument("--options", type=json.loads, default={}, help="of the game, as JSON")
    parser.add_argument("--against", default="random")
    parser.add_argument("--deals", type=int, default=1, help="each is played from every seat")
    parser.add_argument("--tries", type=int, default=3, help="for each decision")
    parser.add_argument("--seconds", type=float, default=120, help="for each request")
    parser.add_argument("--max-tokens", type=int, default=1024, help="of each answer")
    parser.add_argument("--no-rules", action="store_true", help="leave the rules text out")
    given = parser.parse_args()
    if not isinstance(given.options, dict):
        parser.error('--options must look like {"num_players": 2}')
    try:
        limits = given.tries, given.seconds, given.max_tokens
        bot = ChatBot(given.url, given.model, *limits, rules=not given.no_rules)
        game = fe.load_game(given.game, **given.options)
        result = evaluate(game, bot, against=given.against, deals=given.deals)
    except fe.InputError as error:
        sys.exit(f"Error: {error}")
    counts = bot.counts
    print(f"Games finished: {result.games}, with a mean score of {result.score.mean:.1f}.")
    print(f"Legal answers: {counts['legal answers']} of {counts['answers']}.")
    print(f"Failed requests: {counts['failed requests']}.")
    print(f"Random moves instead: {counts['random moves']} of {counts['decisions']}.")


if __name__ == "__main__":
    main()
