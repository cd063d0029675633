"""Keys, tokens and connection strings that their own form gives away."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module

from jobs.confidential.secret import Kind, Secret
from jobs.confidential.values import (
    UUID,
    is_called_something_else,
    is_harmless,
    is_hash,
    is_placeholder,
    looks_chosen,
    looks_random,
)

_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?P<key>(?:\s|\\n){0,8}(?:[\w-]{1,20}: .{0,80}\s{1,4}){0,3}[A-Za-z\d+/=]{16,}(?:(?:\s|\\n)+[A-Za-z\d+/=]{16,})*"
    r"(?:[A-Za-z\d+/=\s\\.]{0,80}-----END [A-Z\d ]{0,40}-----)?)?"
)
# The first group is the secret.
_IN_CONTEXT: tuple[tuple[Kind, re.Pattern[str]], ...] = (
    ("connection_string", re.compile(r"://[^\s:/@]{0,64}:(?!\d+/)([!-.0-~]{1,128})@[\w\[]")),
    ("connection_string", re.compile(r"\w:([!-9;-~]{1,128})@tcp\(")),
    ("password", re.compile(r"(?:mysql\w*\s[ -~]{0,80}?(?<= )-p|sshpass -p ?)['\"]?([!#-&(-~]{4,128})")),
    ("password", re.compile(r"curl\s[ -~]{0,120}?(?:-u|--user) ['\"]?[\w.@-]{1,64}:([!#-&(-~]{4,128})")),
    ("token", re.compile(r"(?<![\da-f])([\da-f]{32}\.[A-Za-z\d]{16})(?![A-Za-z\d])")),  # Zhipu's
    ("token", re.compile(r"/(?:bot/v2/hook|api/webhooks/\d+|services/T\w+/B\w+)/([\w-]{20,})", re.ASCII)),
)
_WORD = re.compile(r"[!#-&*+\--9=?-Z^_a-z~]{8,}")
_RUN = re.compile(r"[A-Za-z\d_+-]{16,}(?:[.:][A-Za-z\d_-]{6,}){0,3}|SG\.[\w.-]{40,}", re.ASCII)
# Formats that detect-secrets lacks, or knows at one length only. `sk-` is that of most model providers.
_PREFIXED = re.compile(
    r"(?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|gsk_|xai-|npm_|whsec_|tvly-|dop_v1_|shpat_|ntn_"
    r"|AIza|LTAI|AKID|AGE-SECRET-KEY-)(?:[a-z\d]{1,8}[-_]){0,2}(?P<rest>[\w.-]{16,})"
)
_DETECTORS = {
    "artifactory": "ArtifactoryDetector",
    "aws": "AWSKeyDetector",
    "discord": "DiscordBotTokenDetector",
    "github_token": "GitHubTokenDetector",
    "gitlab_token": "GitLabTokenDetector",
    "jwt": "JwtTokenDetector",
    "mailchimp": "MailchimpDetector",
    "pypi_token": "PypiTokenDetector",
    "sendgrid": "SendGridDetector",
    "slack": "SlackDetector",
    "square_oauth": "SquareOAuthDetector",
    "stripe": "StripeDetector",
    "telegram_token": "TelegramBotTokenDetector",
    "twilio": "TwilioKeyDetector",
}
_TELEGRAM_ID = re.compile(r"\d{8,10}:\Z")
_LONGEST_FORMAT = 400


@cache
def _library_patterns() -> list[re.Pattern[str]]:
    """Loaded late, for the memory that it takes. Only patterns are used: a detector can also verify a key online."""
    return [
        pattern
        for module, detector in _DETECTORS.items()
        for pattern in getattr(import_module(f"detect_secrets.plugins.{module}"), detector).denylist
    ]


def find_formats(text: str, known: Iterable[Secret]) -> list[Secret]:
    found = [
        Secret("private_key", *match.span(), bool(match["key"])) for match in _PRIVATE_KEY.finditer(text)
    ]
    for kind, pattern in _IN_CONTEXT:
        found += (
            Secret(kind, *match.span(1), match[1].lower() not in ("password", "pass", "pwd", "secret"))
            for match in pattern.finditer(text)
            if not is_placeholder(match[1])
        )
    covered = bytearray(len(text))
    for secret in (*known, *found):
        if secret.certain:
            covered[secret.start : secret.end] = b"x" * (secret.end - secret.start)
    for run in _RUN.finditer(text):
        if covered[run.start()]:  # a long value goes on past what its label reached
            found.append(Secret("token", *run.span()))
        else:
            found += _as_token(text, run)
    found += (
        Secret("password", *word.span(), certain=False)
        for word in _WORD.finditer(text)
        if looks_chosen(word[0]) and not is_harmless(word[0].rstrip("."))
    )
    return found


def _as_token(text: str, run: re.Match[str]) -> Iterator[Secret]:
    start, end = run.span()
    value = run[0]
    if is_placeholder(value) or re.fullmatch(UUID, value, re.IGNORECASE):
        return
    if (prefixed := _PREFIXED.match(value)) and (
        looks_random(prefixed["rest"]) or re.search(r"[A-Za-z\d]{16}", prefixed["rest"])
    ):
        yield Secret("token", start, end)
    elif is_hash(value):
        # Forty digits are a commit. Other lengths are as often a key as a checksum.
        if len(value) >= 32 and len(value) != 40 and not is_called_something_else(text, start):
            yield Secret("token", start, end, certain=False)
    elif looks_random(value) or re.search(r"[A-Z\d]{16}|[A-Za-z\d]{28}", value):
        if bot := _TELEGRAM_ID.search(text, max(0, start - 11), start):
            start = bot.start()
        head = text[start : min(end, start + _LONGEST_FORMAT)]
        yield Secret("token", start, end, any(pattern.match(head) for pattern in _library_patterns()))
