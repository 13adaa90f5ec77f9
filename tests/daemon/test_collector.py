"""The inbox and the queue behind it, stepped by hand."""

import io
import struct
import time
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from daemon.rig import drop, encoded, files_in, page

from samehand.pipeline.intake import hot_folder
from samehand.pipeline.run.again import read_again
from samehand.pipeline.run.coordinator import Coordinator
from samehand.pipeline.run.daemon.backlog import Backlog
from samehand.pipeline.run.daemon.collector import Collector
from samehand.pipeline.run.engine import Engine
from samehand.pipeline.run.executors.serial import SerialExecutor
from samehand.pipeline.run.order import Order
from samehand.pipeline.run.recorders import LedgerRecorder
from samehand.pipeline.run.settings import make_settings
from samehand.pipeline.store import arrivals, writers
from samehand.pipeline.store.ledger import Ledger


class Site:
    def __init__(self, folder, **options):
        self.inbox, self.ledger = folder / "inbox", Ledger(folder / "state", create=True)
        self.inbox.mkdir(exist_ok=True)
        self.settings = make_settings(state=folder / "state", model="chaincode", settle=0, patience=0, **options)
        self.collector = Collector(self.ledger, self.settings, self.inbox)

    def step(self):
        """Takes and reads what is ready, and returns every result's name and status."""
        for _ in range(2):
            self.collector.inbox.cost = 0
            time.sleep(0.02)
            self.collector.look()
        self.collector.take(99)
        engine = Engine(self.settings)
        recorder = LedgerRecorder(self.ledger, engine)
        backlog = Backlog(recorder, self.settings)
        with closing(SerialExecutor(engine)) as executor:
            coordinator = Coordinator(executor, Order(recorder, backlog.keep))
            for job, arrival in backlog.next(99):
                coordinator.window.add(job, arrival)
            list(coordinator.run([]))
        return [(Path(result.source).name, result.status) for result in self.ledger.results()]


@pytest.fixture(autouse=True)
def no_pause(monkeypatch):
    monkeypatch.setattr(hot_folder, "POLL", 0)


def test_a_reused_name_leaves_the_earlier_failure(tmp_path):
    site = Site(tmp_path)
    drop(site.inbox / "scan.png", encoded(page(1))[:-200])
    assert site.step() == [("scan.png", "error")]
    drop(site.inbox / "scan.png", encoded(page(2)))
    assert site.step() == [("scan.png", "error"), ("scan.png", "ok")]
    assert len(files_in(tmp_path / "state" / "quarantine")) == 2 and arrivals.retry(site.ledger) == 1


def test_a_file_that_is_finished_late_replaces_its_failure(tmp_path):
    site, data = Site(tmp_path), encoded(page(1))
    drop(site.inbox / "scan.png", data[:-200])
    site.step()
    drop(site.inbox / "scan.png", data)
    assert site.step() == [("scan.png", "ok")]


def test_archived_scans_are_read_again_by_reread_and_by_retry(tmp_path):
    site, file = Site(tmp_path, writer_from="folder"), io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("1.png", encoded(page(1)))
        archive.writestr("2.png", "no image")
    drop(site.inbox / "w" / "a.zip", file.getvalue())
    site.step()
    site.collector.tidy()
    settings = make_settings(state=tmp_path / "state", type="number")
    assert [(result.status, result.writer) for result in read_again(site.ledger, settings)] == [("ok", "w")]
    assert arrivals.retry(site.ledger) == 1
    assert site.step() == [("a.zip", "ok"), ("a.zip", "error")]
    assert site.ledger.result(1).revision == 3


def test_a_file_servers_folders_and_the_forms_blank_are_left_alone(tmp_path, survey):
    scan = next(iter(survey.truth)).read_bytes()
    kept = [drop(tmp_path / "inbox" / path.name, path.read_bytes()) for path in survey.form.parent.glob("survey*")]
    kept += [drop(tmp_path / "inbox" / folder / "a.png", scan) for folder in ("@eaDir", "w/#recycle")]
    site = Site(tmp_path, form=tmp_path / "inbox" / survey.form.name)
    for name in ("scan10.png", "scan2.png"):
        drop(site.inbox / name, scan)
    assert site.step() == [("scan2.png", "ok"), ("scan10.png", "duplicate")]
    assert files_in(site.inbox) == sorted(kept)


@pytest.mark.parametrize("kind", ["TIFF", "BMP", "PPM"])
def test_a_preallocated_file_waits_until_it_is_filled(tmp_path, kind):
    site, data = Site(tmp_path), encoded(page(1), kind=kind)
    with open(site.inbox / "scan", "wb", buffering=0) as file:
        file.write(struct.pack(f"{len(data)}s", data[: len(data) // 2]))
        assert site.step() == []
        file.seek(0)
        file.write(data)
    assert site.step() == [("scan", "ok")]


def test_forget_erases_the_name_of_a_file_still_in_the_inbox(tmp_path):
    site = Site(tmp_path, writer_from="folder")
    drop(site.inbox / "Wilhelmina" / "a.tif", encoded(page(1), kind="TIFF"))
    site.step()
    with Ledger(tmp_path / "state") as ledger:
        writers.forget(ledger, "Wilhelmina")
    assert not [path for path in files_in(tmp_path / "state") if b"Wilhelmina" in path.read_bytes()]
    restarted = Site(tmp_path, writer_from="folder")
    assert restarted.step() == []
    restarted.collector.tidy()
    assert not files_in(site.inbox)
