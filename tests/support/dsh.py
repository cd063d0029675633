"""The real DeepSeek Harness, talking to a loopback model, with every upload off."""

import json
import os
import re
import subprocess
import sys
import uuid
from contextlib import contextmanager
from pathlib import Path

import httpx
from deepseek_harness import DeepSeekHarness

from tests.support.model_server import Loopback, ModelServer
from tests.support.world import wait_for

NETWORK_PLUGINS = (
    "session-log-deepseek", "plugin-package-inventory-deepseek", "web-search-deepseek", "web-deepseek-api",
    "web-fetch-http", "tool-web",
)  # fmt: skip
TURN_WATCHER = """
import { writeFileSync } from "node:fs";
export function apply(ctx, { path }) {
  ctx.on("session/event", (_, event) => void (event.type === "turn/end" && writeFileSync(path, "")));
}
"""


def items_of(body):
    """The items of one of the runner's requests, and None for any other request."""
    try:
        return json.loads(body["messages"][0]["content"][0]["text"])["items"]
    except (ValueError, LookupError, TypeError):
        return None


class ChatServer(Loopback):
    """Each step takes the next item of `script`: a tool call's name and arguments, or a function that gives them.

    The runner's own requests go to `answer`, item by item, or to `reply`, as in ModelServer.
    """

    content_type = "text/event-stream"

    def __init__(self):
        super().__init__()
        self.script = []
        self.scripts = {}  # for subagents, by their task
        self.stop_reason = "end_turn"

    answer = ModelServer.answer
    reply = ModelServer.reply

    def respond(self, path, body):
        text = "done" if (items := items_of(body)) is None else self.reply(items)
        if not isinstance(text, str):
            return text
        script = next(
            (own for task, own in self.scripts.items() if task in str(body["messages"][0])), self.script
        )
        call = script.pop(0) if script and body.get("tools") else None
        if call := call() if callable(call) else call:
            block = {"type": "tool_use", "id": f"call_{uuid.uuid4().hex}", "name": call[0], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
        usage = {"input_tokens": 1, "output_tokens": 1}
        events = {
            "message_start": {
                "message": {
                    "id": "m",
                    "role": "assistant",
                    "content": [],
                    "model": body["model"],
                    "usage": usage,
                }
            },
            "content_block_start": {"index": 0, "content_block": block},
            "content_block_delta": {"index": 0, "delta": delta},
            "content_block_stop": {"index": 0},
            "message_delta": {
                "delta": {"stop_reason": "tool_use" if call else self.stop_reason},
                "usage": usage,
            },
            "message_stop": {},
        }
        return 200, "".join(
            f"event: {k}\ndata: {json.dumps({'type': k} | v)}\n\n" for k, v in events.items()
        ).encode()

    def heard(self, index=-1):
        return json.dumps(self.steps[index], ensure_ascii=False)

    def results(self, count):
        """What the model was given for its last tool calls: each text, and whether it was an error."""
        blocks = [block for message in self.steps[-1]["messages"] for block in message["content"]]
        return [
            ("".join(part["text"] for part in block["content"]), bool(block.get("is_error")))
            for block in blocks
            if isinstance(block, dict) and block["type"] == "tool_result"
        ][-count:]

    @property
    def steps(self):
        return [request["body"] for request in self.requests if request["body"].get("tools")]

    @property
    def questions(self):
        return [request["body"] for request in self.requests if items_of(request["body"]) is not None]


class Dsh:
    def __init__(self, world, home):
        self.chat, self._world = ChatServer(), world
        self.workspace = world.root / "workspace"
        self.workspace.mkdir()
        # Installed exactly as `dsh-keeper plugin` says.
        self._rows = [{"id": name, "disabled": True} for name in NETWORK_PLUGINS]
        self.patch = world.root / "patch.yml"
        self.add_rows(*json.loads(world.cli("plugin", "--json"))["patch"])
        self._turn_ended = world.root / "turn-ended"
        self.add_plugin("turn-watcher", TURN_WATCHER, path=str(self._turn_ended))
        self.env = {
            "HOME": str(home), "DSH_HOME": str(world.root / ".dsh"), "DSH_TELEMETRY_DISABLED": "1",
            "DEEPSEEK_BASE_URL": self.chat.url, "DEEPSEEK_API_KEY": "dummy",
        }  # fmt: skip

    def add_rows(self, *rows):
        self._rows += rows
        self.patch.write_text(json.dumps(self._rows), "utf-8")

    def add_plugin(self, name, source, **config):
        path = self._world.root / f"{name}.mjs"
        path.write_text(source, "utf-8")
        self.add_rows({"insert": [{"id": name, "name": str(path), "config": config}]})

    def add_mneme(self):
        source = Path(__file__).with_name("mneme_stand_in.mjs").read_text("utf-8")
        self.add_plugin("mneme", source, path=str(self._world.store.path))

    @contextmanager
    def turns(self):
        """Yields a function that runs one turn, and returns the last request that the model got."""
        options = {"model": "deepseek-flash", "request_timeout_seconds": 90}
        with DeepSeekHarness(
            cwd=str(self.workspace), env=self.env, patches=(str(self.patch),), **options
        ) as harness:

            def turn(session, *script, text="hi"):
                self.chat.script = list(script)
                assert harness.run(text, session_id=session).final_response == "done"
                assert "record_verdict" in self.chat.heard(), "the plugin did not load"
                return self.chat.heard()

            yield turn

    @contextmanager
    def commands(self, session=None):
        """Yields a function that runs one slash command through the web profile. Its `turn` runs a turn."""
        output = self._world.root / "dsh.out"
        command = [
            Path(sys.executable).with_name("dsh"),
            "--profile",
            "web",
            "--patch",
            self.patch,
            "--no-open",
            "--port",
            "0",
        ]
        with output.open("wb") as out:
            process = subprocess.Popen(
                command, env=os.environ | self.env, cwd=self.workspace, stdout=out, stderr=out
            )
        try:
            link = wait_for(lambda: re.search(r"(http://127\.0\.0\.1:\d+)\S*\s", output.read_text()), 90)
            with httpx.Client(base_url=link[1], follow_redirects=True, timeout=60) as client:
                client.get(link[0].strip())

                def call(method, **arguments):
                    message = {
                        "type": "client-request",
                        "rpcId": uuid.uuid4().hex,
                        "method": method,
                        "payload": {"args": arguments},
                    }
                    return client.post(f"/api/{method}", json=message).json()["result"]["value"]

                session = session or call("session/create", request={"cwd": str(self.workspace)})["sessionId"]

                def run(line, kind="success"):
                    result = call("commands/execute", agentId=session, line=line, submittedAttachments=[])[
                        "result"
                    ]
                    assert result["kind"] == kind, result
                    return result["text"]

                def turn(text, *script):
                    self.chat.script = list(script)
                    content = [{"type": "text", "text": text}]
                    request = {
                        "requestId": uuid.uuid4().hex,
                        "sessionId": session,
                        "mode": "queue",
                        "content": content,
                    }
                    self._turn_ended.unlink(missing_ok=True)
                    call("session/prompt", request=request)
                    wait_for(self._turn_ended.exists)
                    return self.chat.heard()

                run.turn, run.session = turn, session
                yield run
        finally:
            process.terminate()
            process.wait(30)
