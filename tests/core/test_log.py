import json

from jobs.core import log
from jobs.core.volume import Volume


def test_the_log_file_rotates_and_stays_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(log, "LOG_FILE_BYTES", 1000)
    (volume := Volume(tmp_path)).prepare()
    writer = log.Log(log.file_sink(volume))
    for number in range(200):
        writer.emit("decision", memory=number)
    files = list(volume.log.parent.iterdir())
    assert len(files) == 4 and max(path.stat().st_size for path in files) <= 1000
    assert json.loads(volume.log.read_text().splitlines()[-1])["memory"] == 199


def test_a_log_file_that_cannot_be_written_is_reported_once(tmp_path):
    (volume := Volume(tmp_path)).prepare()
    volume.log.mkdir()
    lines = []
    writer = log.Log(lines.append, log.file_sink(volume))
    writer.emit("a"), writer.emit("b")
    assert [json.loads(line)["event"] for line in lines] == ["a", "log.failed", "b"]
