"""Time, in the two spellings that our files use: mneme's ISO text and JavaScript's milliseconds."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta

Clock = Callable[[], datetime]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MILLISECOND = timedelta(milliseconds=1)


def system_clock() -> datetime:
    return datetime.now(UTC)


def to_iso(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def from_iso(text: object) -> datetime | None:
    """None for anything that is not an unambiguous moment, a time without a zone included."""
    try:
        moment = datetime.fromisoformat(text) if isinstance(text, str) else None
    except ValueError:
        return None
    return moment if moment and moment.tzinfo else None


def to_ms(moment: datetime) -> int:
    return (moment - _EPOCH) // MILLISECOND


def from_ms(milliseconds: float) -> datetime:
    return _EPOCH + milliseconds * MILLISECOND
