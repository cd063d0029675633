from contextlib import closing

import pytest

from jobs.reports.status.warnings import ledger_warnings
from jobs.runner.ping import pinged
from jobs.triage.job import triage
from tests.support.model_server import Loopback


@pytest.mark.parametrize(
    ("answer", "reason", "warns"),
    [
        ((200, b"OK (not found)"), "not_found", True),
        ((404, b"not found"), "not_found", True),
        ((200, b"OK (rate limited)"), "rate_limited", False),
    ],
)
def test_a_ping_that_the_service_ignored_is_not_taken_for_delivered(world, answer, reason, warns):
    def warnings_after_a_run():
        pinged(keeper, "triage", keeper.settings.triage_ping_url, lambda: triage(keeper))
        with keeper.ledger() as ledger:
            return ledger_warnings(keeper, ledger)

    with closing(Loopback()) as service:
        keeper = world.keeper(triage_ping_url=f"{service.url}/check")
        service.respond = lambda path, body: answer
        assert bool(warnings_after_a_run()) == warns
        service.respond = lambda path, body: (200, b'{"ok": true}')
        assert not warnings_after_a_run()
    assert [line["reason"] for line in world.logged("ping.failed")] == [reason] * 2
