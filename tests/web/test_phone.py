"""Every page at 390 px, in both languages."""

import pytest
from playwright.sync_api import expect

from jobs.brief.job import build_brief
from jobs.core.volume import Volume
from jobs.demo.sample import write_sample
from jobs.ledger.seen import OpenCase
from jobs.settings.load import save
from jobs.triage.job import triage

pytestmark = pytest.mark.browser
PHONE = {"width": 390, "height": 700}
# A tick box is pressed by its label.
TOO_LOW = """() => [...document.querySelectorAll('a, button, input, select, textarea, summary')]
    .map(control => control.matches('[type=radio], [type=checkbox]') ? control.closest('label') : control)
    .filter(control => control.checkVisibility() && control.getBoundingClientRect().height < 44)
    .map(control => control.outerHTML.slice(0, 120))"""


@pytest.mark.parametrize("language", ["zh", "en"])
def test_every_control_is_high_enough_for_a_finger_and_no_page_is_too_wide(world, visit, page, language):
    world.set(memory_dir=world.root / "sample", diary_dir=world.diary, backup_dir=world.root / "unplugged")
    write_sample(world.root / "sample", world.diary, world.clock())
    save(Volume(world.data), {"language": language})
    run = triage(world.keeper())
    build_brief(world.keeper())
    key = run.decisions[0].memory
    page.set_viewport_size(PHONE)
    visitor = visit()
    for path in (
        "/", "/changes?days=90", "/review?kind=all", "/memories", f"/memories/{key}", f"/edit/{key}", "/decisions",
        f"/decisions/{run.id}", "/triage", "/purge", "/settings", "/setup", "/nowhere",
    ):  # fmt: skip
        visitor.open(path)
        assert page.evaluate(TOO_LOW) == [], path
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path


def test_a_merge_of_long_texts_shows_its_result_and_its_button_on_the_first_screen(world, visit, page):
    shared = "".join(f"第{n}步先检查花盆的排水孔是否通畅，再把旧土抖掉。" for n in range(40))
    ids = [
        world.store.add(type="project", title="换盆步骤", content=shared + ending, days_ago=days_ago)
        for days_ago, ending in ((9, "最后放到阴凉处。"), (1, "最后记得浇透水，一周之内不要施肥。"))
    ]
    with world.keeper().ledger() as ledger:
        ledger.seen.update_cases([], [OpenCase(*ids, "maybe_same")])  # as a model would leave it
    page.set_viewport_size(PHONE)
    visit("/review?kind=all")
    expect(page.locator(".merged mark").first).to_be_in_viewport(ratio=1)
    expect(page.locator(".accept")).to_be_in_viewport(ratio=1)
