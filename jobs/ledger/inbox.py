"""What has come in from DSH: requests already taken, and past verdicts."""

from typing import Any

from jobs.ledger.tables import Tables


class Inbox(Tables):
    def claim(self, request: str, ts: str) -> bool:
        """True only the first time."""
        return bool(self.run("INSERT OR IGNORE INTO requests VALUES (?, ?)", request, ts).rowcount)

    def expire(self, ts: str) -> None:
        self.run("DELETE FROM requests WHERE ts < ?", ts)

    def add_verdict(self, request: str, ts: str, verdict: str, reason: str, label: str | None) -> None:
        self.run("INSERT OR IGNORE INTO verdicts VALUES (?, ?, ?, ?, ?)", request, ts, verdict, reason, label)

    def has_verdict(self, request: str) -> bool:
        return bool(self.value("SELECT 1 FROM verdicts WHERE request = ?", request))

    def verdicts(self, limit: int, offset: int = 0) -> list[dict[str, Any]]:
        sql = "SELECT ts, verdict, reason, label FROM verdicts ORDER BY rowid DESC LIMIT ? OFFSET ?"
        return self.rows(sql, limit, offset)
