"""The chat bot plays with a small real model: python -m tests.stacks.small_model [its flags]"""

import subprocess
import sys

import torch
import transformers

from tests.chat_server import completion, serving
from tests.support import ROOT

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


class SmallModel:
    """Answers with its likeliest tokens, and reads only what differs from the last request."""

    def __init__(self):
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
        is_quicker = torch.cpu._is_avx512_bf16_supported()
        dtype = torch.bfloat16 if is_quicker else torch.float32
        self._model = transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype=dtype)
        self._cache, self._read = transformers.DynamicCache(), []

    def __call__(self, request, body):
        given = self._tokenizer.apply_chat_template(
            body["messages"], add_generation_prompt=True, return_tensors="pt", return_dict=True
        )
        tokens = given["input_ids"][0].tolist()
        pairs = zip(tokens[:-1], self._read, strict=False)
        same = next((n for n, (a, b) in enumerate(pairs) if a != b), len(tokens) - 1)
        if (surplus := self._cache.get_seq_length() - same) > 0:
            self._cache.crop(-surplus)
        most = body["max_completion_tokens"]
        [written] = self._model.generate(
            **given, cache=self._cache, max_new_tokens=most, do_sample=False
        )
        self._read = written.tolist()
        text = self._tokenizer.decode(written[len(tokens) :], skip_special_tokens=True)
        return completion(text, "stop" if written[-1] == self._tokenizer.eos_token_id else "length")


def play(*flags):
    """What the example prints."""
    with serving(SmallModel()) as url:
        command = [
            sys.executable,
            ROOT / "examples" / "chat_bot.py",
            "--url",
            url,
            "--model",
            MODEL,
        ]
        command += ["--seconds", "600", *flags]
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


if __name__ == "__main__":
    print(play(*sys.argv[1:]), end="")
