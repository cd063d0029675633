"""What `init` finds, and what it asks. With --yes, each question takes its default."""

import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jobs.cli.console import print_line
from jobs.cli.keeper_console import KeeperConsole
from jobs.core.clock import to_ms
from jobs.core.errors import KeeperError, UsageError
from jobs.core.health import is_running, read_status
from jobs.core.install import expanded, settings_file, unquoted
from jobs.core.log import Log
from jobs.engine.keeper import Keeper
from jobs.reports.summary import harmless
from jobs.settings.load import PAGE_EDITABLE, refusals
from jobs.settings.mneme_folder import ALWAYS_SEARCHED, has_store, other_stores
from jobs.settings.parsing import NIGHTLY_DELETION
from jobs.setup import dsh_plugins, login
from jobs.wording.problems import describe_error

_ANSWERS = dict.fromkeys(("y", "yes", "是", "好", "要"), True) | dict.fromkeys(
    ("n", "no", "否", "不", "不要"), False
)
_NEVER_IMPORTED = (NIGHTLY_DELETION, "llmProvider")  # each needs a choice of its own
_OLD_PLACES = ("diaryDir", "stateFile")


@dataclass
class Interview:
    console: KeeperConsole
    keeper: Keeper
    takes_defaults: bool
    wanted: dict[str, Any] = field(default_factory=dict)  # settings, by their keys

    def tell(self, key: str, /, **values: object) -> None:
        self.print([self.console.say(key, **values)])

    def print(self, lines: Iterable[str]) -> None:
        if not self.console.as_json:
            print_line(harmless("\n".join(lines)))

    def ask(self, key: str, /, **values: object) -> str:
        if self.takes_defaults:
            return ""
        print("\n" + self.console.say(key, **values), end=" ", flush=True)
        if not (line := sys.stdin.readline()):
            print_line("")
            raise UsageError("init_unanswered")
        return unquoted(line)

    def agrees(self, key: str, default: bool, /, **values: object) -> bool:
        question = self.console.say(key, **values)
        while answer := self.ask(
            "init.yes_or_no", question=question, keys="Y/n" if default else "y/N"
        ).lower():
            if answer in _ANSWERS:
                return _ANSWERS[answer]
        return default

    def is_unset(self, key: str) -> bool:
        return self.keeper.configuration.sources[key] == "default" and key not in self.wanted

    def runner_is_up(self) -> bool:
        return is_running(read_status(self.keeper.volume), to_ms(self.keeper.clock()))

    def language(self) -> None:
        """An install that has run keeps the language that it has spoken so far."""
        if self.is_unset("language") and not self.keeper.volume.status.exists():
            self.wanted["language"] = self.keeper.settings.cli_language

    def store(self) -> None:
        found = self.keeper.settings.memory_dir
        named = dsh_plugins.mneme_folders()
        first = max([*named, found], key=has_store) if self.is_unset("memoryDir") else found
        others = dict.fromkeys([*filter(has_store, named), *other_stores(first)])
        folders = [first, *(folder for folder in others if folder.resolve() != first.resolve())]
        for folder in folders:
            self._describe_store(folder)
        if len(folders) > 1:
            self.tell("init.several_stores", path=first)
        if not self.is_unset("memoryDir"):
            return
        chosen = next(
            (path for path in folders[1:] if self.agrees("init.ask_store", False, path=path)), first
        )
        is_settled = len(folders) > 1 and (chosen in named or not self.takes_defaults)
        # Neither a service nor DSH need have the variables that led here.
        if is_settled or chosen != found or chosen not in map(expanded, ALWAYS_SEARCHED):
            self.wanted["memoryDir"] = str(chosen)

    def old_plugins(self) -> None:
        for name, source in dsh_plugins.old_plugins().items():
            self.tell("init.old_plugin", name=name, path=source)
        for path, found in dsh_plugins.old_settings().items():
            values = {key: value for key, value in _importable(found).items() if self.is_unset(key)}
            self.tell("init.old_settings", path=path)
            if values and self.agrees("init.ask_import", True, names=", ".join(values)):
                self.wanted |= values

    def folder(self, key: str, given: str | None) -> None:
        present = self.wanted.get(key) or self.keeper.configuration.shown(key)
        if given is None:
            hint = self.console.say("init.enter_keeps" if present else "init.enter_skips", path=present)
            given = self.ask(f"init.ask_{key}", hint=hint)
        if given.strip():
            # A Chinese input method types a full-width tilde.
            self.wanted[key] = str(expanded("~" + given[1:] if given.startswith("～") else given))

    def model(self, given: str | None) -> None:
        """A "no" is saved too, so that nobody asks again."""
        settings = self.keeper.settings
        is_open = self.is_unset("llmProvider") and not settings.has_model
        if given is None and is_open and not self.takes_defaults:
            sends = self.console.say("note.model_sends")
            given = "dsh" if self.agrees("init.ask_model", False, sends=sends) else "none"
        elif given == "dsh":
            self.tell("note.model_sends")
        if given:
            self.wanted["llmProvider"] = "dsh" if given == "dsh" else "endpoint"
        if given == "none" and settings.has_endpoint:
            self.tell("init.endpoint_stays")

    def service(self, given: bool | None) -> login.Service | None:
        service = login.service()
        if given is False:
            return None
        if service.is_hand_written():
            self.tell("init.login_hand_written", path=service.file)
            return None
        if not service.is_available():
            self.tell("init.login_unavailable")
            return None
        # A runner that something else has started would keep ours from starting.
        if not (given or service.file.exists() or self.agrees("init.ask_login", not self.runner_is_up())):
            return None
        if names := login.withheld_variables():
            self.tell("init.login_without", names=", ".join(names), path=settings_file())
        return service

    def _describe_store(self, folder: Path) -> None:
        if not has_store(folder):
            self.tell("init.no_store", path=folder)
            return
        try:
            with Keeper(self.keeper.configuration.with_memory_dir(folder), Log()).store(
                stale_ok=True
            ) as store:
                counts = store.counts()
        except KeeperError as error:
            self.tell("init.store_unread", path=folder, problem=describe_error(error, self.console.language))
        else:
            self.tell(
                "init.store",
                path=folder,
                visible=counts["visible"],
                others=sum(counts.values()) - counts["visible"],
            )


def _importable(found: dict[str, Any]) -> dict[str, Any]:
    """Of an old plugin's settings, the valid ones, and the places that exist here."""
    values = {
        key: value for key, value in found.items() if key in PAGE_EDITABLE and key not in _NEVER_IMPORTED
    }
    refused = refusals(values)
    places = {key: expanded(str(found[key])) for key in _OLD_PLACES if key in found}
    return {key: value for key, value in values.items() if key not in refused} | {
        key: str(path) for key, path in places.items() if os.access(path, os.F_OK)
    }
