"""Files handed to `submit` by another process, each with its own writer and form."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from daemon.rig import Daemon, files_in

from samehand.pipeline.intake import Limits
from samehand.pipeline.store.archive import receive, submit
from samehand.pipeline.store.ledger import MIGRATIONS, Ledger


def hand_in(state, name, data, writer=None, form=None, **limits):
    with Ledger(state, create=True) as ledger:
        return submit(ledger, receive(state, name, [data], Limits(**limits)), writer, form)


def test_each_file_is_read_with_its_own_writer_and_form(survey, tmp_path):
    twin = shutil.copytree(survey.form.parent, tmp_path / "twin") / survey.form.name
    twin.write_text(twin.read_text().replace('name = "survey"', 'name = "twin"', 1))
    scans = [path.read_bytes() for path in survey.truth]
    daemon = Daemon(tmp_path, form=[str(survey.form), str(twin)], writer="default")
    hand_in(daemon.state, "before.png", scans[0], "ann", "twin")
    with daemon:
        daemon.reach(1)
        hand_in(daemon.state, "b.png", scans[1], "bob", "survey")
        hand_in(daemon.state, "c.png", scans[2], form="twin")
        hand_in(daemon.state, "d.png", scans[3], "bob", "absent")
        hand_in(daemon.state, "e.png", scans[4], "bob", max_file_mib=0.001)
        results = daemon.results(5)
    assert [(page["source"], page["writer"], page["form"], page["status"]) for page in results] == [
        ("before.png", "ann", "twin", "ok"),
        ("b.png", "bob", "survey", "ok"),
        ("c.png", "default", "twin", "ok"),
        ("d.png", "bob", None, "unmatched"),
        ("e.png", "bob", None, "error"),
    ]
    assert "no form named absent" in results[3]["message"] and "max_file_mib" in results[4]["message"]
    assert [path.read_bytes() for path in files_in(daemon.state / "archive")] == scans[:4]


def test_a_migrated_ledger_has_the_schema_of_a_new_one(tmp_path):
    shutil.unpack_archive(Path(__file__).parent.parent / "released/0.1.0.tar.xz", tmp_path)
    schemas = []
    for state in (tmp_path / "state", tmp_path / "new"):
        Ledger(state, create=True).close()
        with closing(sqlite3.connect(state / "ledger.sqlite")) as db:
            assert db.execute("PRAGMA user_version").fetchone() == (len(MIGRATIONS),)
            schemas.append(db.execute("SELECT name, sql FROM sqlite_schema ORDER BY name").fetchall())
    assert schemas[0] == schemas[1]
