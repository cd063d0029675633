"""What the rules find."""

from typing import Literal, NamedTuple

Kind = Literal["token", "private_key", "connection_string", "password", "identity_number", "card_number"]


class Secret(NamedTuple):
    """Where a secret is: `text[start:end]`. One that is not `certain` is kept from models, but not flagged."""

    kind: Kind
    start: int
    end: int
    certain: bool = True
