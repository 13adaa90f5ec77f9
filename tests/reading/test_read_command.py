import contextlib
import json
import os
import pty
import subprocess
import sys

import numpy as np
import pytest
from support import COMMAND, crop, hand, lines, run, save, values

import samehand


def test_a_folder_of_forms_is_read_in_order_by_writer(survey, tmp_path):
    pages = lines(run("read", "--form", survey.form, "--writer-from", "folder", survey.scans, cwd=tmp_path))

    assert [page["source"] for page in pages] == [str(path) for path in survey.truth]
    assert [(page["writer"], page["profile"]) for page in pages] == [(w, n) for w in ("w1", "w2") for n in range(3)]
    assert {(page["status"], page["form"], page["page"]) for page in pages} == {("ok", "survey", 1)}
    fields = [
        (page["fields"][name], value)
        for page, true in zip(pages, survey.truth.values(), strict=True)
        for name, value in true.items()
    ]
    assert sum(field["value"] != value for field, value in fields) <= 2
    accepted = [field["value"] == value for field, value in fields if field["status"] == "accepted"]
    assert len(accepted) > len(fields) / 2 and all(accepted)
    assert not list(tmp_path.iterdir())


def test_the_python_api_gives_what_the_command_gives(survey):
    printed = lines(run("read", "--form", survey.form, "--writer", "w", survey.scans / "w1"))
    assert [page.to_dict() for page in samehand.read(survey.scans / "w1", form=survey.form, writer="w")] == printed


def test_the_api_takes_paths_bytes_and_arrays(tmp_path):
    grey = crop("3805")
    path = save(tmp_path / "a.png", grey)
    pages = samehand.read(path, str(path), path.read_bytes(), grey, np.dstack([grey] * 3))
    assert {(page.id, page.fields["text"].value) for page in pages} == {(pages[0].id, "3805")}
    with pytest.raises(samehand.UsageError, match="uint8"):
        samehand.read(grey / 255)


def test_each_image_on_standard_input_is_answered_before_the_next_arrives(tmp_path):
    with subprocess.Popen([*COMMAND, "read"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for number, suffix in enumerate(("png", "jpg", "tif", "pgm"), 1):
            process.stdin.write(save(tmp_path / f"a.{suffix}", crop(f"20{number + 4}")).read_bytes())
            process.stdin.flush()
            page = json.loads(process.stdout.readline())
            assert (page["source"], page["page"], values(page)) == ("-", number, {"text": f"20{number + 4}"})
        process.stdin.close()
    assert process.returncode == 0


def test_bad_files_name_their_cause_and_the_rest_are_read(tmp_path):
    good = save(tmp_path / "z.png", crop("42"))
    (tmp_path / "a.png").write_bytes(b"")
    (tmp_path / "b.png").write_text("not a picture")
    (tmp_path / "c.png").write_bytes(good.read_bytes()[:200])
    pages = lines(run("read", tmp_path / "missing.png", tmp_path, status=1))
    assert [page["status"] for page in pages] == ["error"] * 4 + ["ok"]
    for page, cause in zip(pages, ("No such file", "empty", "not in a format", "cut short"), strict=False):
        assert cause in page["message"]
    assert values(pages[-1]) == {"text": "42"}


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (["--type", "digit"], "digits"),
        (["--model", "missing"], "missing"),
        (["--model", __file__], "not a samehand model"),
        (["--form", "missing.toml"], "missing.toml"),
        (["--max-error", "5"], "max_error"),
        (["--writer", "a", "--writer-from", "folder"], "not both"),
        (["--writer-from", "field:who"], "who"),
        (["--adaptation", "best"], "ml-means"),
    ],
)
def test_bad_usage_exits_with_2_and_prints_no_result(options, named):
    done = run("read", *options, status=2)
    assert named in done.stderr.decode() and not done.stdout


@pytest.mark.parametrize(
    ("kind", "written", "value"),
    [("upper", "HEaRT", "HEART"), ("lower", "bread", "bread"), ("alnum", "A7K3", "A7K3"), ("any", "R4+d", "R4+d")],
)
def test_lone_fields_of_each_type(kind, written, value):
    assert samehand.read(crop(written), type=kind)[0].fields["text"].value == value


def test_two_words_are_not_accepted_as_one():
    two, spaced = np.hstack([crop("ANN", margin=0.6), crop("HART", margin=0.6)]), crop("ANNHART", gap=1.2)
    gapped, even = (page.fields["text"] for page in samehand.read(two, spaced, type="upper", model="chaincode"))
    assert (gapped.value, gapped.status, even.reason) == ("ANNHART", "review", None)
    assert "space" in gapped.reason
    assert [page.fields["text"].value for page in samehand.read(two, spaced, type="upper")] == ["ANN HART", "ANNHART"]


def test_a_stricter_error_rate_accepts_less():
    images = [crop("58302", seed, hand(seed, 1.0), gap=0.05) for seed in range(25)]
    strict, lax = (
        sum(p.fields["text"].status == "accepted" for p in samehand.read(*images, max_error=rate))
        for rate in (1e-4, 0.1)
    )
    assert strict < lax


def test_a_terminal_gets_a_table_and_a_progress_bar_and_no_escape_from_a_name(tmp_path):
    for name in ("[red]a\x1b[5m.png", "b.png"):
        save(tmp_path / name, crop("7093"))
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "120"}
    with subprocess.Popen([*COMMAND, "read", "."], stdout=theirs, stderr=theirs, cwd=tmp_path, env=environment):
        os.close(theirs)
        screen = b""
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 65536):
                screen += chunk
    os.close(ours)
    assert all(word in screen for word in (b"confidence", b"7093", b"Reading", b"[red]a\\x1b[5m.png"))
    assert b"\x1b[5m" not in screen and b'"fields"' not in screen


def test_reading_opens_no_socket_and_loads_nothing_heavy(tmp_path):
    script = """
import sys, samehand
sockets = []
sys.addaudithook(lambda event, _: sockets.append(event) if event.startswith("socket.") else None)
assert samehand.read(sys.argv[1])[0].fields["text"].value == "42"
heavy = {"torch", "sklearn", "scipy", "matplotlib", "river", "zmq", "fastapi"}
print(sockets, sorted(heavy & sys.modules.keys()))
"""
    printed = subprocess.check_output([sys.executable, "-c", script, save(tmp_path / "a.png", crop("42"))], text=True)
    assert printed.strip() == "[] []"


def test_the_demo_leaves_files_that_can_be_read_and_scored(tmp_path):
    assert b"synthetic" in run("demo", "--out", tmp_path / "demo").stdout
    results = run("read", "--form", "survey.toml", "scans/synthetic-neat", cwd=tmp_path / "demo").stdout
    report = json.loads(run("evaluate", "--json", "--truth", tmp_path / "demo/truth.csv", stdin=results).stdout)
    assert report["fields"] == 144 and report["exact"] > 130
