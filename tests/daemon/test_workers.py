"""Workers, in any arrangement, give what one process gives."""

import json
import subprocess
import sys
from importlib.resources import files

import pytest
import zmq
from daemon.rig import PATIENCE, drop, encoded, fill_inbox, page, stored, until
from support import COMMAND

import samehand
from samehand.pipeline.intake.by_page import FilePage
from samehand.pipeline.learning.corrections import Corrector
from samehand.pipeline.run.coordinator import Coordinator
from samehand.pipeline.run.executors import dask as cluster
from samehand.pipeline.run.executors import zeromq
from samehand.pipeline.run.executors.protocol import connect, encode
from samehand.pipeline.run.executors.start import start_workers
from samehand.pipeline.run.jobs import file_job
from samehand.pipeline.run.order import Order
from samehand.pipeline.run.settings import Settings, make_settings
from samehand.pipeline.store.ledger import Ledger

ALONE = [{"stages": [stage]} for stage in ("segmentation", "features", "singlet")]
# As OPENBLAS_NUM_THREADS=4 would on a larger machine. While the thread that set a limit lives, no other may.
FOUR_THREADS = """
import concurrent.futures, cv2, threadpoolctl
cv2.setNumThreads(4)
with concurrent.futures.ThreadPoolExecutor(1) as thread:
    thread.submit(threadpoolctl.threadpool_limits, 4).result()
"""


@pytest.mark.parametrize(
    ("workers", "options"),
    [({"jobs": 2}, {}), ({"jobs": 1, "pool": ALONE}, {}), ({"jobs": 1}, {"two_pass": True})],
    ids=["shared", "a pool for each stage", "two passes"],
)
def test_workers_store_what_one_process_stores(survey, tmp_path, workers, options):
    options = options | {"form": survey.form, "writer_from": "folder"}
    inputs = survey.scans, tmp_path / "missing.png", next(iter(survey.truth))
    serial = samehand.read(*inputs, state=tmp_path / "a", **options)
    assert samehand.read(*inputs, state=tmp_path / "b", **options, **workers) == serial
    assert [result.status for result in serial] == ["ok"] * 6 + ["error", "duplicate"]
    with Ledger(tmp_path / "a") as one, Ledger(tmp_path / "b") as other:
        for table in ("fields", "inks", "profiles"):
            rows = [list(map(tuple, ledger.db.execute(f"SELECT * FROM {table}"))) for ledger in (one, other)]
            assert rows[0] == rows[1], table


def test_a_result_is_printed_while_standard_input_is_still_open():
    with subprocess.Popen([*COMMAND, "read", "--jobs", "1"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for number in (1, 2):
            process.stdin.write(encoded(page(number)))
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["page"] == number
    assert process.returncode == 0


def test_a_correction_made_while_a_page_is_being_read_is_not_lost(tmp_path):
    first, second = (str(drop(tmp_path / f"{number}.png", encoded(page(number)))) for number in (1, 2))
    with samehand.Reader(writer="w", state=tmp_path / "serial") as reader:
        list(reader.read(first))
        Corrector(reader.recorder.ledger).verify(1, "07919", "correct")
        list(reader.read(second))
    samehand.read(first, writer="w", state=tmp_path / "raced")
    with samehand.Reader(writer="w", state=tmp_path / "raced", jobs=1) as reader:
        order = Order(reader.recorder)
        with start_workers(reader.engine) as (executor, _):
            coordinator = Coordinator(executor, order)
            coordinator.window.add(file_job(FilePage(second, second), "w"))
            while not order.batches:
                coordinator.step()
            assert order.batches[0].busy
            Corrector(reader.recorder.ledger).verify(1, "07919", "correct")
            while not coordinator.idle:
                coordinator.step()
    assert stored(tmp_path / "raced") == stored(tmp_path / "serial")


def test_a_dask_cluster_gives_the_same_results_and_may_die(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    fill_inbox(tmp_path / "scans", 45, writers=2)
    options = {"writer_from": "folder"}
    serial = samehand.read(tmp_path / "scans", state=tmp_path / "a", **options)
    monkeypatch.setattr(cluster, "SMALL_FILE", 20_000)  # so that the TIFFs go as pixels
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, worker_class=distributed.Nanny
    ) as dask:
        options |= {"jobs": 1, "cluster": dask.scheduler_address}
        assert samehand.read(tmp_path / "scans", state=tmp_path / "b", **options) == serial
        done = sum(prefix.state_counts["memory"] for prefix in dask.scheduler.task_prefixes.values())
        assert done >= 45
        with samehand.Reader(state=tmp_path / "c", **options) as reader:
            results = reader.read(tmp_path / "scans")
            first = next(results)
            dask.scale(0)
            until(lambda: not dask.scheduler.workers)
            assert [first, *results] == serial
    assert stored(tmp_path / "a") == stored(tmp_path / "b") == stored(tmp_path / "c")


def test_a_dask_workers_threads_change_no_stored_byte(survey, tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {"form": survey.form, "writer_from": "folder"}
    samehand.read(survey.scans, state=tmp_path / "a", **options)
    with (
        distributed.LocalCluster(n_workers=1, threads_per_worker=3, host="127.0.0.1", dashboard_address=None) as dask,
        distributed.Client(dask) as client,
    ):
        client.run(exec, FOUR_THREADS, {})
        samehand.read(survey.scans, state=tmp_path / "b", jobs=1, cluster=dask.scheduler_address, **options)
        assert sum(prefix.state_counts["memory"] for prefix in dask.scheduler.task_prefixes.values()) > 6
    assert stored(tmp_path / "a") == stored(tmp_path / "b")


def test_workers_on_loopback_tcp_read_alike_and_only_they_can_connect(tmp_path, monkeypatch):
    """As on Windows."""
    monkeypatch.setattr(zeromq, "ADDRESS", "tcp://127.0.0.1:*")
    scan = drop(tmp_path / "a.png", encoded(page(1)))
    assert samehand.read(scan, jobs=1) == samehand.read(scan)
    with start_workers(samehand.Reader(jobs=1).engine) as (_, local):
        address = local.socket.get_string(zmq.LAST_ENDPOINT)
        events = local.socket.get_monitor_socket(zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL)
        with events, connect(address, zmq.curve_keypair()[0], "stranger") as stranger:
            stranger.send_multipart(encode("hello"))
            assert address.startswith("tcp://127.0.0.1:") and events.poll(PATIENCE * 1000)
            local.socket.disable_monitor()


def test_a_plain_read_imports_nothing_of_the_daemon(tmp_path):
    scan = drop(tmp_path / "a.png", encoded(page(1)))
    script = "import samehand, sys; samehand.read(sys.argv[1], state=sys.argv[2]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script, scan, tmp_path / "state"], text=True).split()
    assert not {"zmq", "river", "scipy", "distributed"} & set(modules)


def test_the_example_settings_are_the_defaults_and_name_every_setting():
    example = files("samehand.configs") / "settings.toml"
    assert make_settings(example).model_dump() == Settings().model_dump()
    for name in Settings.model_fields:
        assert f"{name} = " in example.read_text() or f"[[{name}]]" in example.read_text()
