"""One caller's questions, put in batches. A text that fails is found by halving, and never blocks the rest."""

from collections.abc import Sequence
from typing import Any

from jobs.engine.run import Run
from jobs.ledger.answers import ModelReply
from jobs.llm.client import Client, Send, known_window
from jobs.llm.failures import ModelFailure
from jobs.llm.lessons import Lessons
from jobs.llm.limits import back_off, count_requests, reason_to_wait, trouble
from jobs.llm.masking import Request, without_masks
from jobs.llm.providers.dsh import NOT_CARRIED, mark_waiting
from jobs.llm.questions import PARKED, Asked, Question, batched, distinct, estimate_tokens, is_confidential
from jobs.llm.replies import Completion, read_answers

# After twice this many lone entries in a row have failed, the model may be at fault, so the rest wait.
REJECTIONS_TO_GIVE_UP = 3
# These mostly pass by themselves, so the text is suspected only when the last run ended the same way.
_MOSTLY_PASSING = ("model_blank_reply", "model_bad_reply", "model_server_error", "model_timeout")


class _MustWait(Exception):
    pass


class Conversation:
    def __init__(self, run: Run, instructions: str, context: dict[str, str], batch_size: int) -> None:
        self._run, self._keeper, self._ledger = run, run.keeper, run.ledger
        self._instructions, self._context, self._batch_size = instructions, context, batch_size
        self._lessons = lessons = Lessons.load(run.keeper, run.ledger)
        window = lessons.window or known_window(run.keeper.settings)
        self._client = Client(run.keeper, self._metered, set(lessons.without), window, lessons.by_ollama)
        self._last_trouble = (trouble(run.keeper, run.ledger) or {}).get("reason")
        self._asked = Asked()
        self._batches: list[list[Question]] = []  # the first is being asked
        self._model_works = False
        self._lone_failures = 0
        self._to_retry: ModelFailure | None = None

    def ask(self, questions: Sequence[Question]) -> Asked:
        asked = self._asked
        asked.answers = self._ledger.answers.to(question.key for question in questions)
        fresh = []
        for question in distinct(q for q in questions if q.key not in asked.answers):
            if is_confidential(question.data):
                self._park(question, "secret")
            else:
                fresh.append(question)
        if not fresh:
            return asked
        self._batches = batched(fresh, self._batch_size, self._client.window)
        try:
            if is_confidential(self._context):
                raise _MustWait("model_secret")
            self._ask_all(len(fresh))
        except _MustWait as held:
            self._skip(str(held))
        except ModelFailure as failure:
            self._give_up(failure)
        finally:
            self._lessons.without, self._lessons.window = sorted(self._client.without), self._client.window
            self._lessons.by_ollama = self._client.by_ollama
            self._lessons.save(self._ledger)
        self._keeper.progress("model", len(fresh), len(fresh))
        return asked

    def _ask_all(self, total: int) -> None:
        while self._batches:
            self._keeper.progress("model", total - self._waiting(), total)
            window = self._client.window
            try:
                self._put(self._batches[0])
            except ModelFailure as failure:
                self._recover(self._batches[0], failure)
            else:
                del self._batches[0]
            if self._client.window != window:
                self._batches = [
                    part
                    for batch in self._batches
                    for part in batched(batch, self._batch_size, self._client.window)
                ]
        if self._to_retry:
            raise self._to_retry

    def _put(self, batch: list[Question]) -> None:
        # Numbered, because models shorten UUIDs.
        items = [{"n": number} | question.data for number, question in enumerate(batch, 1)]
        request = Request(self._instructions, {**self._context, "items": items})
        completion = self._client.complete(request)
        usable = []
        try:
            self._client.refuse_if_cut(completion, request)
            for number, reply in read_answers(completion, len(batch)).items():
                question = batch[number - 1]
                if answer := self._checked(question, reply, request):
                    usable.append((question, answer))
        except ModelFailure as failure:
            self._log_failure(failure, len(batch))
            raise
        finally:
            self._log_reply(completion, len(batch), len(usable))
        self._model_works, self._lone_failures = True, 0
        with self._ledger.transaction():
            self._ledger.meta.add("model_requests", {"ok": 1})
            self._ledger.meta.set("model_trouble", None)
            for question, answer in usable:
                self._keep(question, answer)

    def _recover(self, batch: list[Question], failure: ModelFailure) -> None:
        """Get past a failure that this batch's text may have caused. Any other is raised."""
        reason = self._client.reason_for(failure)
        repeated = failure.reason in _MOSTLY_PASSING and reason == self._last_trouble
        if not (failure.refusal or repeated or failure.reason == "model_cut_off"):
            raise failure
        if len(batch) == 1 or not self._model_works:
            found_a_fix = self._client.check(self._context)
            self._model_works = True
            if found_a_fix:
                return
        if len(batch) > 1:
            if failure.reason == "model_too_long" and failure.status:
                self._client.narrow(estimate_tokens([question.data for question in batch]))
            self._batches[:1] = batch[: len(batch) // 2], batch[len(batch) // 2 :]
            return
        (question,) = self._batches.pop(0)
        if failure.refusal or question.key in self._lessons.failed_alone:
            is_refused = failure.refusal and failure.reason != "model_too_long"
            (self._lessons.refused if is_refused else self._lessons.unanswerable).append(question.key)
            self._ledger.meta.set("model_trouble", None)
            self._park(question, "model_content_refused" if failure.status == 403 else reason)
        else:
            self._lessons.failed_alone.append(question.key)
            self._to_retry = failure
        self._lone_failures += 1
        if self._lone_failures >= 2 * REJECTIONS_TO_GIVE_UP and self._batches:
            raise ModelFailure("rejected") if failure.status == 403 else failure

    def _metered(self, send: Send, items: int) -> Completion:
        self._keeper.stop_if_asked()
        # A person who asks has often just fixed the key or the credit, so they need not wait.
        if reason := reason_to_wait(self._keeper, self._ledger, backs_off=self._run.trigger != "manual"):
            raise _MustWait(reason)
        count_requests(self._keeper, self._ledger, 1)  # first, so that a crash cannot hide it
        try:
            completion = send()
        except ModelFailure as failure:
            if failure.reason in NOT_CARRIED:
                count_requests(self._keeper, self._ledger, -1)
            if failure.reason in (*NOT_CARRIED, "model_interrupted"):
                mark_waiting(self._keeper)
                raise _MustWait(
                    failure.reason if failure.reason in NOT_CARRIED else "model_waiting"
                ) from None
            self._log_failure(failure, items)
            raise
        if not items:
            self._log_reply(completion, 0, 0)
        return completion

    def _log_reply(self, completion: Completion, entries: int, usable: int) -> None:
        read, written = completion.prompt_tokens, completion.completion_tokens
        self._ledger.meta.add("model_tokens", {"prompt": read, "completion": written})
        self._run.emit(
            "model.answered", entries=entries, usable=usable, prompt_tokens=read, completion_tokens=written
        )

    def _log_failure(self, failure: ModelFailure, entries: int) -> None:
        self._ledger.meta.add("model_requests", {"failed": 1})
        reason = self._client.reason_for(failure)
        self._run.emit("model.failed", "warning", reason=reason, status=failure.status, entries=entries)

    def _give_up(self, failure: ModelFailure) -> None:
        self._asked.stopped = self._client.reason_for(failure)
        back_off(self._keeper, self._ledger, self._asked.stopped, failure.retry_after)

    def _skip(self, reason: str) -> None:
        self._asked.stopped = reason
        self._run.emit("model.skipped", reason=reason, waiting=self._waiting())

    def _waiting(self) -> int:
        return sum(map(len, self._batches))

    def _park(self, question: Question, reason: str) -> None:
        self._keep(question, PARKED)
        self._run.emit("model.parked", "warning", memory=question.memory, reason=reason)

    def _keep(self, question: Question, answer: ModelReply) -> None:
        self._ledger.answers.keep(question.key, question.memory, answer, self._keeper.now())
        self._asked.answers[question.key] = answer

    def _checked(self, question: Question, reply: dict[str, Any], request: Request) -> ModelReply | None:
        try:
            if question.rewrites:
                return question.check(request.unmasked(reply, [self._context, question.data]))
            return question.check(without_masks(reply))
        except (TypeError, ValueError, LookupError, AttributeError, OverflowError, RecursionError):
            return None  # a reply can have any shape, and none may fail the job
