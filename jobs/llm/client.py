"""Requests to either provider, adapted to what its server turns out to accept."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from jobs.engine.keeper import Keeper
from jobs.llm.failures import ModelFailure
from jobs.llm.masking import Request
from jobs.llm.providers import dsh
from jobs.llm.questions import estimate_tokens
from jobs.llm.replies import Completion, read_answers
from jobs.settings.schema import DEEPSEEK_URL, Settings

OLLAMA_PORT = 11434
OLLAMA_WINDOW_TOKENS = 4096
SMALLEST_WINDOW_TOKENS = 1000
# No tokenizer needs less than this share of our estimate.
FEWEST_TOKENS_SHARE = 0.45
_OPTIONAL_FIELDS = {
    "dsh": {"temperature"},
    "endpoint": {"temperature", "response_format", "reasoning_effort"},
}
# The advice for these names our own settings, which DSH's model does not use.
_FOR_DSH = {
    "model_bad_key": "model_dsh_bad_key", "model_missing": "model_dsh_missing",
    "model_bad_url": "model_dsh_failed", "model_rejected": "model_dsh_failed",
    "model_server_error": "model_dsh_failed", "model_unreachable": "model_dsh_failed",
}  # fmt: skip

Send = Callable[[], Completion]


def prompt(name: str) -> str:
    return Path(__file__).with_name("prompts").joinpath(f"{name}.md").read_text("utf-8")


def is_ollamas_address(settings: Settings) -> bool:
    return settings.llm_provider == "endpoint" and urlsplit(settings.llm_base_url).port == OLLAMA_PORT


def known_window(settings: Settings) -> int | None:
    return OLLAMA_WINDOW_TOKENS if is_ollamas_address(settings) else None


@dataclass
class Client:
    keeper: Keeper
    # Wraps each request, with its number of items, so that a caller can count and log it.
    metered: Callable[[Send, int], Completion] = lambda send, items: send()
    without: set[str] = field(default_factory=set)  # optional fields that the server rejects
    window: int | None = None  # how many tokens the model can take, if that is known to be few
    by_ollama: bool = False  # whether a reply has shown the server to be Ollama

    def complete(self, request: Request) -> Completion:
        while True:
            try:
                completion = self.metered(lambda: self._send(request), len(request.data["items"]))
            except ModelFailure as failure:
                if not (rejected := failure.fields & self._optional_fields()):
                    raise
                self.without |= rejected
            else:
                left_out = self._left_out()
                if completion.by_ollama:
                    self.by_ollama = True
                    self.narrow(OLLAMA_WINDOW_TOKENS)
                # A reply that was all reasoning is worth another try, once we know how to turn that off.
                if completion.text.strip() or left_out == self._left_out():
                    return completion

    def check(self, context: dict[str, str]) -> bool:
        """Ask about no items, which tells a refused text from a failing model. True if that taught us a fix."""
        before = set(self.without)
        try:
            self._ask_nothing(context)
        except ModelFailure as failure:
            if failure.reason not in ("model_rejected", "model_server_error") or not self._optional_fields():
                raise
            # Not every server says which field it objects to.
            self.without |= self._optional_fields()
            try:
                self._ask_nothing(context)
            except Exception:
                self.without = before
                raise
        return self.without != before

    def refuse_if_cut(self, completion: Completion, request: Request) -> None:
        """Some servers drop what does not fit and answer anyway. Only their count of tokens shows it."""
        settings, read = self.keeper.settings, completion.prompt_tokens
        estimate = estimate_tokens([request.instructions, request.data])
        if settings.llm_provider == "dsh" or settings.llm_base_url.startswith(DEEPSEEK_URL):
            return
        fills_a_window = any(abs(read - 2**power) <= 2 for power in range(11, 16))
        if SMALLEST_WINDOW_TOKENS <= read < estimate * (1 if fills_a_window else FEWEST_TOKENS_SHARE):
            self.narrow(read)
            raise ModelFailure("too_long")

    def narrow(self, window: int) -> None:
        self.window = max(SMALLEST_WINDOW_TOKENS, min(window, self.window or window))

    def reason_for(self, failure: ModelFailure) -> str:
        through_dsh = self.keeper.settings.llm_provider == "dsh"
        return _FOR_DSH.get(failure.reason, failure.reason) if through_dsh else failure.reason

    def _ask_nothing(self, context: dict[str, str]) -> None:
        read_answers(self.complete(Request(prompt("check"), {**context, "items": []})), 0)

    def _optional_fields(self) -> set[str]:
        return _OPTIONAL_FIELDS[self.keeper.settings.llm_provider] - self._left_out()

    def _left_out(self) -> set[str]:
        """Only Ollama is told not to reason: other servers reject that value, or take it for another."""
        is_ollama = self.by_ollama or is_ollamas_address(self.keeper.settings)
        return self.without if is_ollama else self.without | {"reasoning_effort"}

    def _send(self, request: Request) -> Completion:
        if self.keeper.settings.llm_provider == "dsh":
            return dsh.complete(self.keeper, request.instructions, request.data, self.without)
        from jobs.llm.providers import endpoint  # httpx is slow to import, and most runs ask no endpoint

        return endpoint.complete(self.keeper.settings, request.instructions, request.data, self._left_out())
