"""The model's answers, kept by the digest of their question so that none is paid for twice."""

import json
from collections.abc import Iterable
from typing import Any

from jobs.ledger.tables import AMONG, Tables, listed

ModelReply = dict[str, Any]


class Answers(Tables):
    def to(self, questions: Iterable[str]) -> dict[str, ModelReply]:
        found = self.run(f"SELECT question, answer FROM answers WHERE question {AMONG}", listed(questions))
        return {question: json.loads(answer) for question, answer in found}

    def everything(self) -> dict[str, ModelReply]:
        """Oldest first."""
        found = self.run("SELECT question, answer FROM answers ORDER BY rowid")
        return {question: json.loads(answer) for question, answer in found}

    def version(self) -> object:
        """Changes when an answer is kept or dropped."""
        return self.run("SELECT count(*), max(rowid), max(ts) FROM answers").fetchone()

    def topics(self) -> dict[str, list[str]]:
        """Each entry's topic words, as it was last read."""
        sql = "SELECT memory, json_extract(answer, '$.topic') AS words FROM answers WHERE words NOT NULL ORDER BY rowid"
        return {memory: json.loads(words) for memory, words in self.run(sql)}

    def keep(self, question: str, memory: str, answer: ModelReply, ts: str) -> None:
        self.run("REPLACE INTO answers VALUES (?, ?, ?, ?)", question, memory, json.dumps(answer), ts)

    def drop(self, questions: Iterable[str]) -> None:
        self.run(f"DELETE FROM answers WHERE question {AMONG}", listed(questions))
