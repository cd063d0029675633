from jobs.brief.index import read_index
from jobs.brief.job import build_brief
from jobs.brief.telling import brief_of, recall_of
from jobs.demo.sample import write_sample
from jobs.review.backlog import backlog
from jobs.triage.job import triage


def test_the_sample_shows_what_triage_can_do_with_no_model(world):
    write_sample(world.root / "sample", world.diary, world.clock())
    keeper = world.keeper(memory_dir=world.root / "sample")
    run = triage(keeper, "activity")
    assert {"expired", "junk", "secret", "duplicate", "project"} <= {d.reason for d in run.decisions}
    assert [case.suggestion.verb for case in backlog(keeper, kind="conflict").cases] == ["supersede"] * 2
    build_brief(keeper)
    assert "猕猴桃过敏" in brief_of(read_index(keeper.volume)).items[0].line
    assert "manner" in [item.group for item in read_index(keeper.volume).items if "小禾" in item.line]
    assert "少用感叹号" in brief_of(read_index(keeper.volume)).text
    assert "民宿" in recall_of(read_index(keeper.volume), "帮我挑一家酒店").text
