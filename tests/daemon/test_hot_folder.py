"""The inbox, as scanners really fill it."""

import json
import re
import signal
import stat
import subprocess
import time
from pathlib import Path

import httpx
import numpy as np
import pytest
from daemon.rig import Daemon, drop, encoded, files_in, page, stored, until
from PIL import Image, TiffImagePlugin
from support import COMMAND, lines, run

import samehand
from samehand.pipeline.intake.hot_folder import SeenFile, stamp_of
from samehand.pipeline.run.daemon.collector import _remove_unchanged
from samehand.pipeline.store import writers
from samehand.pipeline.store.ledger import Ledger


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    """One daemon for most tests here, each of which is a writer of its own."""
    with Daemon(tmp_path_factory.mktemp("hot"), writer_from="folder", patience=3, max_file_mib=1) as running:
        yield running


def results(daemon, writer, count):
    """Waits until the writer has at least this many results and their files have left the inbox."""

    def own():
        return [result for result in daemon.results(1) if result["writer"] == writer]

    until(lambda: len(own()) >= count and not files_in(daemon.inbox / writer))
    until(lambda: len([sent for sent in daemon.sent() if sent["writer"] == writer]) == len(own()))
    return own()


def archived(daemon, name):
    return [path.read_bytes() for path in files_in(daemon.state / "archive") if path.name == name]


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF", "PDF"])
def test_a_file_written_slowly_is_read_once_and_whole(daemon, kind):
    data, path = encoded(page(1), kind=kind), drop(daemon.inbox / kind / "slow.scan", b"")
    for part in (data[: len(data) // 2], data[len(data) // 2 :]):
        time.sleep(0.6)
        with path.open("ab") as file:
            file.write(part)
    assert [result["status"] for result in results(daemon, kind, 1)] == ["ok"]
    assert data in archived(daemon, "slow.scan")


def test_pages_appended_by_name_are_each_read_once(daemon):
    path = drop(daemon.inbox / "feeder" / "batch.tif", encoded(page(1), kind="TIFF"))
    for number in (2, 3):
        until(lambda: sum(sent["writer"] == "feeder" for sent in daemon.sent()) == number - 1)  # noqa: B023
        with TiffImagePlugin.AppendingTiffWriter(str(path)) as file:
            Image.fromarray(page(number)).save(file, "TIFF")
            file.newFrame()
    whole = path.read_bytes()
    found = [(result["page"], result["status"], result["profile"]) for result in results(daemon, "feeder", 3)]
    assert found == [(1, "ok", 0), (2, "ok", 1), (3, "ok", 2)]
    assert archived(daemon, "batch.tif") == [whole]


def test_a_file_that_is_held_open_stays_through_a_long_pause(daemon):
    (daemon.inbox / "jam").mkdir()
    with TiffImagePlugin.AppendingTiffWriter(str(daemon.inbox / "jam" / "jam.tif"), new=True) as file:
        for number in (1, 2):
            Image.fromarray(page(number)).save(file, "TIFF")
            file.newFrame()
            file.f.flush()
            time.sleep(5 if number == 1 else 0)
    assert [result["status"] for result in results(daemon, "jam", 2)] == ["ok", "ok"]


def test_temporary_names_wait_for_their_renaming(daemon):
    folder = daemon.inbox / "deep" / "er" / "temp"
    names = [
        drop(folder / name, encoded(page(n))) for n, name in enumerate(["a.png.part", "~b.png", ".c.png", "d.TMP"])
    ]
    drop(folder / "e.png", encoded(page(9)))
    assert [Path(result["source"]).name for result in results(daemon, "temp", 1)] == ["e.png"]
    for number, path in enumerate(names):
        path.rename(folder / f"{number}.png")
    assert len(results(daemon, "temp", 5)) == 5


def test_a_reused_name_is_a_new_scan_and_a_repeated_page_a_duplicate(daemon):
    files = [encoded(page(number)) for number in (1, 2, 1)]
    for count, data in enumerate(files, 1):
        drop(daemon.inbox / "reuse" / "scan.png", data)
        found = results(daemon, "reuse", count)
    assert [result["status"] for result in found] == ["ok", "ok", "duplicate"]
    assert found[2]["fields"] == found[0]["fields"]
    assert archived(daemon, "scan.png") == files
    with Ledger(daemon.state) as ledger:
        assert ledger.profile("reuse", found[0]["model"]).version == 2


def test_a_scan_that_takes_a_name_at_the_last_moment_is_not_removed(tmp_path):
    path = drop(tmp_path / "scan.png", b"first")
    taken = SeenFile(str(path), stamp_of(str(path)), 0)
    drop(path, b"the second")
    assert not _remove_unchanged(taken)
    assert [file.read_bytes() for file in files_in(tmp_path)] == [b"the second"]


def test_a_broken_file_is_quarantined_with_its_reason(daemon):
    data = encoded(page(1))[:-200]
    drop(daemon.inbox / "broken" / "cut \udce9.png", data)
    (result,) = results(daemon, "broken", 1)
    (copy,) = (daemon.state / "quarantine").glob("*/cut*")
    assert result["status"] == "error" and copy.read_bytes() == data
    assert result["message"].encode() in copy.with_name("reason.txt").read_bytes()


def test_a_file_past_the_limit_is_refused_and_left_alone(daemon):
    path = drop(daemon.inbox / "huge" / "huge.png", b"x" * (2**20 + 1))
    (sent,) = until(lambda: [sent for sent in daemon.sent() if sent["writer"] == "huge"])
    time.sleep(4.5)
    assert "max_file_mib" in sent["message"] and path.exists()


def test_revisions_by_other_processes_reach_the_outbox(daemon, tmp_path):
    drop(daemon.inbox / "revised" / "a.png", encoded(page(1)))
    (first,) = results(daemon, "revised", 1)
    drop(tmp_path / "truth.csv", f"source,page,field,value\n{first['id']},1,text,42\n".encode())
    run("correct", "--state", daemon.state, tmp_path / "truth.csv")
    (sent,) = until(lambda: [s for s in daemon.sent() if s["writer"] == "revised" and s["revision"] == 2])
    assert (sent["fields"]["text"]["value"], sent["fields"]["text"]["status"]) == ("42", "verified")
    assert sent in lines(run("export", "--state", daemon.state))


def test_forget_leaves_no_trace_of_the_writer(daemon):
    drop(daemon.inbox / "Wilhelmina" / "good.png", encoded(page(77)))
    drop(daemon.inbox / "Wilhelmina" / "bad.png", b"Wilhelmina's broken scan")
    drop(daemon.inbox / "stays" / "kept.png", encoded(page(78)))
    results(daemon, "Wilhelmina", 2), results(daemon, "stays", 1)
    time.sleep(0.2)
    with Ledger(daemon.state) as ledger:
        writers.forget(ledger, "Wilhelmina")
    for path in files_in(daemon.state) + files_in(daemon.outbox):
        if path.name != ".status.json.partial":  # the status, for an instant
            assert b"Wilhelmina" not in path.read_bytes() and path.name not in ("good.png", "bad.png"), path
    assert archived(daemon, "kept.png") and results(daemon, "stays", 1)


def test_read_joins_the_daemon_unless_its_options_conflict(daemon, tmp_path):
    scan = drop(tmp_path / "joined" / "a.png", encoded(page(5)))
    (result,) = samehand.read(scan, state=daemon.state, max_error=0.005, model="default", type="digits")
    assert results(daemon, "joined", 1) == [result.to_dict()]
    for conflict in ({"model": "chaincode"}, {"adapt": False}, {"max_error": 0.1}, {"type": "upper"}):
        with pytest.raises(samehand.UsageError, match=next(iter(conflict)).replace("_", "-")):
            samehand.read(scan, state=daemon.state, **conflict)


def test_a_second_daemon_is_refused(daemon, tmp_path):
    until(daemon.status)
    assert b"already running" in run("serve", "--inbox", tmp_path, "--state", daemon.state, status=2).stderr


def test_state_is_for_its_owner_alone(daemon):
    drop(daemon.inbox / "private" / "bad.png", b"not an image at all")
    results(daemon, "private", 1)
    for path in [daemon.state, *daemon.state.glob("[!.]*"), *daemon.state.glob("*/**/*")]:
        assert not stat.S_IMODE(path.stat().st_mode) & 0o077, path


def test_the_health_check_fails_while_the_daemon_is_frozen(daemon):
    drop(daemon.inbox / 'say "hi"' / "a.png", encoded(page(1)))
    results(daemon, 'say "hi"', 1)
    command = [*COMMAND, "monitor", "--state", daemon.state, "--metrics", "0", "--stuck-after", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as monitor:
        try:
            address = monitor.stderr.readline().split()[1].removesuffix("/metrics")
            assert address.startswith("http://127.0.0.1:")
            with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
                until(lambda: client.get("/health").status_code == 200)
                metrics = client.get("/metrics").text
                assert 'samehand_writer_pages{writer="say \\"hi\\""} 1.0' in metrics
                assert 'samehand_stage_seconds_count{stage="field"}' in metrics
                for name in re.findall(r"samehand_\w+", (Path(__file__).parents[2] / "deploy/alerts.yaml").read_text()):
                    assert f"# TYPE {name} " in metrics
                assert client.get("/metrics", headers={"Host": "elsewhere.example"}).status_code == 400
                daemon.process.send_signal(signal.SIGSTOP)
                until(lambda: client.get("/health").status_code == 503, pause=0.3)
                assert (
                    b"silent" in run("monitor", "--state", daemon.state, "--check", "--stuck-after", 2, status=1).stdout
                )
        finally:
            daemon.process.send_signal(signal.SIGCONT)
            monitor.kill()


def test_failures_are_retried_and_old_pages_purged(tmp_path, survey):
    scans = [np.asarray(Image.open(path)) for path in list(survey.truth)[:2]]
    daemon = Daemon(tmp_path, writer="w", form=str(survey.form), patience=0.2)
    other = np.ascontiguousarray(scans[1].T)
    drop(daemon.inbox / "mixed.tif", encoded(scans[0], other, np.full_like(other, 255), kind="TIFF"))
    with daemon:
        assert [result["status"] for result in daemon.results(3)] == ["ok", "unmatched", "blank"]
    assert [path.name for path in files_in(daemon.state / "quarantine")] == ["mixed.tif", "reason.txt"]

    drop(tmp_path / "other.png", encoded(other))
    drop(tmp_path / "other.toml", b'name="b"\nblank="other.png"\n[[field]]\nname="a"\ntype="digits"\nbox=[10,10,90,40]')
    assert run("retry", "--state", daemon.state).stdout == b"queued 1 files\n"
    with Daemon(tmp_path, writer="w", form=[str(survey.form), "other.toml"]) as daemon:
        until(lambda: daemon.results(3)[-1]["page"] == 2)
    assert [(sent["page"], sent["status"]) for sent in daemon.sent()] == [(1, "ok"), (3, "blank"), (2, "ok")]
    assert not files_in(daemon.state / "quarantine") and len(files_in(daemon.state / "archive")) == 1

    assert b"erased 0 results" in run("purge", "--state", daemon.state, "--older-than", "1d").stdout
    assert b"not an age" in run("purge", "--state", daemon.state, "--older-than", "6m", status=2).stderr
    assert b"3 results and 1 archived" in run("purge", "--state", daemon.state, "--older-than", "0s").stdout
    left, profiles = stored(daemon.state)
    assert not left and list(profiles) == ["w"]
    assert not files_in(daemon.state / "archive") + files_in(daemon.outbox)
    assert json.loads(run("monitor", "--state", daemon.state, "--status").stdout)["running"] is False


def test_a_state_folder_inside_the_inbox_is_refused(tmp_path):
    assert b"inside the inbox" in run("serve", "--inbox", tmp_path, "--state", tmp_path / "s", status=2).stderr
