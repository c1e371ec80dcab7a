"""A language model plays, through any chat endpoint that is compatible with OpenAI's.

python examples/chat_bot.py --url http://HOST:PORT/v1 --model NAME

It needs the extra `chat`. If the endpoint wants a key, put it in the variable CHAT_API_KEY.
"""

import argparse
import collections
import concurrent.futures
import functools
import json
import os
import re
import sys
import threading
import warnings

import openai

import future_energy_env as fe
from future_energy_env.arena import evaluate

TASK = "You play a board game to win."
ASK = 'Which legal move do you play? End your answer with "MOVE:" and that move, as listed.'
AGAIN = 'That does not name one legal move. Answer only with "MOVE:" and a move from the list.'
MOST_FAILURES = 6  # of requests in a row, before the bot gives up


class EndpointError(Exception):
    pass


class ChatBot(fe.Agent):
    """After `tries` bad answers it plays at random. `counts` tells how often that was."""

    retries = 2  # by the client, within one request. It waits as long as Retry-After says.

    def __init__(self, url, model, tries=3, seconds=120, max_tokens=1024, rules=True):
        if not re.match(r"https?://[^/\s]+", str(url)):
            raise fe.OptionError(f"url must look like http://HOST:PORT/v1, not {url!r}")
        for name, number in ("tries", tries), ("seconds", seconds), ("max_tokens", max_tokens):
            if not isinstance(number, float | int if name == "seconds" else int) or not number > 0:
                raise fe.OptionError(f"{name} must be a positive number, not {number!r}")
        self.url = url.rstrip("/").removesuffix("/chat/completions")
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
            if (action := read_move(answer, view)) is not None:
                self.counts["legal answers"] += 1
                return action
            messages.append({"role": "assistant", "content": answer})
            messages.append({"role": "user", "content": AGAIN})
        self.counts["random moves"] += 1
        return self.rng.choice(view.legal_actions)

    def answer_to(self, messages):
        """None if the request fails, or if the model did not get to finish."""
        try:
            answer, ending = within(self.seconds, lambda: self.request(messages))
        except EndpointError as error:
            self.counts["failed requests"] += 1
            self.failures_in_a_row += 1
            if self.failures_in_a_row >= MOST_FAILURES:
                problem = f"{self.url} failed {MOST_FAILURES} times in a row: {error}"
                raise fe.AgentError(problem) from None
            warnings.warn(f"{self.url}: {error}", stacklevel=1)
            return None
        self.failures_in_a_row = 0
        self.counts["answers"] += 1
        if ending in ("length", "content_filter"):
            self.counts["cut-off answers"] += 1
            tokens = f"at {self.max_tokens} tokens; raise max_tokens"
            cause = tokens if ending == "length" else "by the endpoint's filter"
            warnings.warn(f"{self.url}: an answer was cut off {cause}", stacklevel=1)
            return None
        return answer

    def request(self, messages):
        """The reply's text, and why it ended."""
        chat = client(self.url, os.environ.get("CHAT_API_KEY", "").strip(), self.retries).chat
        try:
            reply = chat.completions.create(
                model=self.model,
                messages=messages,
                max_completion_tokens=self.max_tokens,
                timeout=self.seconds + 1,
            )
            choice = reply.choices[0]
            return "" + (choice.message.content or ""), choice.finish_reason
        except openai.APIStatusError as error:
            raise EndpointError(f"refused with {error.status_code}: {error.body!r:.200}") from None
        except openai.APIConnectionError as error:
            raise EndpointError(f"cannot be reached: {error.__cause__}") from None
        except (AttributeError, LookupError, TypeError, ValueError):
            raise EndpointError("its reply is no chat completion") from None


@functools.cache
def client(url, key, retries):
    """A client that sends only to `url`, and no secret but `key`.

    OpenAI's client fills its headers from variables such as OPENAI_ORG_ID and
    OPENAI_CUSTOM_HEADERS, whatever the endpoint. So every request's headers are replaced.
    """
    key = key or "none"

    def replace_headers(request):
        request.headers.clear()
        request.headers.update(
            {
                "Host": request.url.netloc.decode(),
                "User-Agent": "future-energy-env",
                "Content-Type": "application/json",
                "Content-Length": str(len(request.content)),
                "Authorization": f"Bearer {key}",
            }
        )

    hooks = {"request": [replace_headers]}
    http = openai.DefaultHttpxClient(event_hooks=hooks, follow_redirects=False)
    return openai.OpenAI(base_url=url, api_key=key, max_retries=retries, http_client=http)


def within(seconds, request):
    """The client's timeout is not enough, since each byte that trickles in starts it anew."""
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


def read_move(answer, view):
    """The legal move that follows the last "MOVE:", or that is the whole answer. Else None."""
    names = {view.game.action_name(a).casefold(): a for a in range(view.game.num_actions)}
    for name, action in list(names.items()):  # a link may be named from either end
        names.setdefault(re.sub(r"(\S+)-(\S+)$", r"\2-\1", name), action)
    # The longest first, and illegal ones too, so that "raise 10" is never read as "raise 1".
    any_name = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    # Some templates put <think> in the prompt, so that a reply has only the closing tag.
    text = answer.casefold().rpartition("</think>")[2].partition("<think>")[0]
    text = " ".join(re.sub(r"[*`\"]", "", text).split())
    *before, last = re.split(r"\bmove ?: ?", text)
    ending = r"(?!\w| or\b|\?)" if before else r"[.!]?$"
    declared = re.match(rf"(?>({any_name})){ending}", last)
    action = names[declared[1]] if declared else None
    return action if action in view.legal_actions else None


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
    print(f"Answers that were cut off: {counts['cut-off answers']}.")
    print(f"Failed requests: {counts['failed requests']}.")
    print(f"Random moves instead: {counts['random moves']} of {counts['decisions']}.")


if __name__ == "__main__":
    main()
