import re
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest

from jobs.web.app import create_app
from jobs.web.context import Live
from tests.support.stores import TRIVIA
from tests.support.world import free_port


def signed_in(address, link):
    client = httpx.Client(base_url=address, follow_redirects=True)
    return client, re.search('name="form_key" value="(.*?)"', client.get(link).text)[1]


def test_every_route_but_monitoring_needs_the_token_and_every_change_the_form_key(world, open_page):
    address, link = open_page()
    client, key = signed_in(address, link)
    for rule in create_app(Live(world.keeper(), None, None, None)).url_map.iter_rules():
        path = re.sub("<.*?>", "x", rule.rule)
        if rule.endpoint.startswith(("monitoring.", "static")):
            continue
        method = "POST" if "POST" in rule.methods else "GET"
        assert httpx.request(method, address + path, data={"form_key": key}).status_code == 401, path
        if method == "POST" and path != "/sign-in":
            assert (
                client.post(path).status_code == client.post(path, data={"form_key": "错"}).status_code == 403
            )
            for origin in "http://127.0.0.1:1", "null":
                assert (
                    client.post(path, data={"form_key": key}, headers={"Origin": origin}).status_code == 403
                )
    assert httpx.get(f"{address}/sign-in?token=错").status_code == 401
    assert httpx.get(f"{address}/healthz").status_code == httpx.get(f"{address}/metrics").status_code == 200


def test_unknown_hosts_are_refused(world, open_page):
    world.set(http_allowed_hosts="Keeper")
    address, _ = open_page()
    hosts = {
        "localhost:1": 200,
        "[::1]": 200,
        "keeper:8770": 200,
        "other.example": 400,
        "localhost.example": 400,
        "[": 400,
    }
    assert {
        host: httpx.get(f"{address}/healthz", headers={"Host": host}).status_code for host in hosts
    } == hosts


def test_the_page_shows_no_key_and_changes_no_path_or_locked_value(world, open_page):
    world.set(llm_api_key="sk-hush", person="甲")
    client, key = signed_in(*open_page())
    assert "hush" not in client.get("/settings").text and "KEEPER_PERSON" in client.get("/settings").text
    for name in "llmBaseUrl", "diaryDir", "initFileName", "person":
        assert client.post("/settings", data={"form_key": key, name: "http://127.0.0.1:1"}).status_code == 400
    assert not (world.data / "settings.json").exists()


def test_purge_deletes_only_what_was_previewed(world, open_page):
    world.store.add(TRIVIA, archived=1, days_ago=40)
    client, key = signed_in(*open_page())
    plan = re.search('name="plan" value="(.*?)"', client.get("/purge").text)[1]
    world.store.add(TRIVIA, archived=1, days_ago=40)
    assert client.post("/purge", data={"form_key": key, "plan": plan}).status_code == 409
    assert len(world.store.rows()) == 2


def test_odd_addresses_and_a_missing_store_give_plain_pages(world, open_page):
    client, _ = signed_in(*open_page())
    for path in "/?page=-1", f"/review?page={10**30}", "/decisions?text=%27%25%00&action=x&page=z", "/setup":
        assert client.get(path).status_code == 200
    assert client.get("/decisions/none").status_code == 404
    world.store.path.unlink()
    assert "没有 memory.db" in client.get("/").text and "没有 memory.db" in client.get("/review").text


def test_stalled_visitors_hold_up_no_job(world, open_page):
    address, _ = open_page()
    stalled = [socket.create_connection(("127.0.0.1", httpx.URL(address).port)) for _ in range(20)]
    for connection in stalled:
        connection.sendall(b"GET / HTTP/1.1\r\n")
    world.store.add_all([TRIVIA | {"type": "history"}] * 999)
    world.servers[0].wait("job.finished", job="triage")
    assert httpx.get(f"{address}/healthz").status_code == 200
    for connection in stalled:
        connection.close()


def test_a_copied_cookie_is_dead_after_sign_out_even_across_a_restart(site):
    address, link = site()
    client, key = signed_in(address, link)
    other, _ = signed_in(address, link)
    copied = dict(client.cookies)
    client.post("/sign-out", data={"form_key": key})
    assert httpx.get(address, cookies=copied).status_code == 401
    assert httpx.get(site()[0], cookies=copied).status_code == 401
    assert other.get("/").status_code == 200


def test_a_form_sent_twice_at_once_acts_once_and_shows_one_result(world, site):
    world.store.add(TRIVIA, archived=1, days_ago=40)
    client, _ = signed_in(*site())
    form = dict(re.findall('type="hidden" name="(.*?)" value="(.*?)"', client.get("/purge").text))

    def send(_):
        with httpx.Client(base_url=client.base_url, cookies=dict(client.cookies), timeout=30) as browser:
            return browser.post("/purge", data=form).headers["location"]

    with ThreadPoolExecutor() as pool:
        assert len(set(pool.map(send, range(3)))) == 1
    assert (
        "删除 1"
        in re.search('role="status">(.*?)</div>', client.post("/purge", data=form).text, re.DOTALL)[1]
    )
    assert len(world.logged("job.started", job="purge")) == 1


@pytest.mark.parametrize(
    "back", ["//127.0.0.1:1/", "/\\127.0.0.1:1", "http://127.0.0.1:1/", "/\t/127.0.0.1:1"]
)
def test_a_form_leads_back_only_to_our_own_pages(site, back):
    client, key = signed_in(*site())
    response = client.post("/settings", data={"form_key": key, "back": back}, follow_redirects=False)
    assert re.fullmatch(r"/\w+|/%\S+", response.headers["location"])


def test_http_errors_are_in_the_users_language(site):
    client, key = signed_in(*site())
    assert "不能这样打开" in client.get("/entry").text
    assert "请求不完整" in client.post("/review", data={"form_key": key, "case": "a", "answer-a": "[1"}).text


def test_the_native_demo_says_where_its_token_is(world):
    world.set(http_port=(port := free_port()))
    world.start("demo").wait("http.listening")
    address = f"http://127.0.0.1:{port}"
    token = Path(re.search("<pre>(.*?)</pre>", httpx.get(address).text)[1]).read_text()
    assert httpx.post(f"{address}/sign-in", data={"token": token}).status_code == 303
    world.servers[0].stop()


def test_a_diary_only_user_meets_no_error_and_no_button_that_must_fail(world, site, monkeypatch):
    monkeypatch.delenv("KEEPER_MEMORY_DIR")
    monkeypatch.setenv("HOME", str(world.root))
    world.write_diary("购物清单.md")
    client, _ = signed_in(*site())
    for path in "/", "/review", "/memories", "/decisions", "/purge", "/triage", "/settings":
        assert client.get(path).status_code == 200, path
    assert "只在使用日记" in client.get("/review").text
    assert "创建文件" not in client.get("/setup").text
