"""What must not stick in a state folder, and what must not be destroyed."""

import shutil

import pytest
from support import crop, run, save

import samehand
from samehand.pipeline.errors import UsageError
from samehand.pipeline.intake.truth import Truth
from samehand.pipeline.learning.corrections import Corrector
from samehand.pipeline.output import check_output, choose_format, write_results
from samehand.pipeline.run.again import read_again
from samehand.pipeline.run.settings import make_settings
from samehand.pipeline.store import changes, fields
from samehand.pipeline.store.ledger import Ledger


@pytest.fixture
def site(survey, tmp_path, monkeypatch):
    """A working directory with the form and one scan."""
    monkeypatch.chdir(tmp_path)
    for path in survey.form.parent.glob("survey*"):
        shutil.copy(path, tmp_path)
    shutil.copy(next(iter(survey.truth)), "scan.png")
    return tmp_path


def read(**options):
    (page,) = samehand.read("scan.png", state="state", writer="w", model="chaincode", **options)
    return page


def stored(site):
    with Ledger(site / "state") as ledger:
        return list(ledger.results())


def edit(site, old, new):
    form = site / "survey.toml"
    form.write_text(form.read_text().replace(old, new))


def test_a_page_is_a_duplicate_only_under_the_same_form_and_settings(site):
    assert list(read().fields) == ["text"]
    ways = [{}, {}, {"max_error": 0.1}, {"max_error": 0.1}]
    assert [read(form="survey.toml", **way).status for way in ways] == ["ok", "duplicate", "ok", "duplicate"]
    assert read().status == "duplicate"  # a forgotten --form undoes nothing
    (page,) = stored(site)
    assert "robins" in page.fields and "text" not in page.fields and page.revision == 3


def test_a_page_that_is_read_again_is_learned_once(site):
    def learned():
        with Ledger(site / "state") as ledger:
            return ledger.profile("w", page.model).stats.counts.sum()

    page = read(form="survey.toml")
    once = learned()
    read(form="survey.toml", max_error=0.1)
    assert learned() == pytest.approx(once, rel=0.05)


def test_reread_keeps_verified_values(site, monkeypatch):
    read(form="survey.toml", max_error=0.1)
    with Ledger(site / "state") as ledger:
        Corrector(ledger).apply([Truth("scan.png", 1, name, "98765432", "") for name in ("robins", "wrens")])
    edit(site, '"wrens"', '"larks"')
    monkeypatch.chdir(site.parent)
    done = run("reread", "--state", site / "state", "--form", site / "survey.toml")
    assert done.stdout.startswith(b"1 read again")
    (page,) = stored(site)
    assert page.model.startswith("chaincode") and page.fields["larks"].status != "verified"
    assert {(page.fields[name].value, page.fields[name].status) for name in ("robins", "wrens")} == {
        ("98765432", "verified")
    }

    edit(site, '"larks"', '"wrens"')
    settings = make_settings(state=site / "state", form=site / "survey.toml")
    with Ledger(site / "state") as ledger:
        assert [[page.status for page in read_again(ledger, settings)] for _ in range(2)] == [["ok"], ["duplicate"]]
        robins, wrens = (fields.StoredField(ledger, fields.named(ledger, 1, name)) for name in ("robins", "wrens"))
        assert (wrens.value, wrens["status"], wrens.options["max_error"]) == ("98765432", "verified", 0.1)
        assert changes.history(ledger, robins.number, 9)[0]["author"] == "correct"
        before = list(ledger.results())
        save(site / "scan.png", crop("4"))
        assert ["no longer at" in page.message for page in read_again(ledger, settings)] == [True]
        assert list(ledger.results()) == before


def test_output_destroys_no_input_and_no_ledger(site):
    read(form="survey.toml")
    (site / "sites.txt").write_text("AXE")
    edit(site, 'name = "site"', 'name = "site"\nlexicon = "sites.txt"')
    inputs = make_settings(form="survey.toml").files()
    for name in ("state/ledger.sqlite", "state/ledger.sqlite-wal", "survey.toml", "survey-blank.png", "sites.txt"):
        with pytest.raises(UsageError, match="--output"):
            check_output(site / name, inputs)
    check_output(site / "state" / "results.csv", inputs)
    run("read", "scan.png", "--format", "csv", "--output", "state/ledger.sqlite", status=2)
    assert len(stored(site)) == 1


def test_an_unknown_ending_is_refused(tmp_path):
    with pytest.raises(UsageError, match=r"no format ends in \.xls;"):
        choose_format(None, tmp_path / "a.xls")
    assert choose_format("jsonl", tmp_path / "a.out") == choose_format(None, tmp_path / "a.json") == "jsonl"


@pytest.mark.parametrize("kind", ["jsonl", "csv", "xlsx"])
def test_an_interruption_leaves_the_earlier_output(tmp_path, kind):
    def interrupted():
        yield samehand.PageResult("a", "a.png", 1, "blank")
        raise KeyboardInterrupt

    (tmp_path / "out").write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        write_results(interrupted(), kind, tmp_path / "out")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_damaged_ledger_is_named(site):
    read(form="survey.toml")
    with Ledger(site / "state") as ledger:
        start = (ledger.one("SELECT rootpage FROM sqlite_master WHERE name = 'fields'") - 1) * ledger.one(
            "PRAGMA page_size"
        )
    with open(site / "state" / "ledger.sqlite", "r+b") as file:
        file.seek(start)
        file.write(b"\xff" * 100)
    assert b"is damaged" in run("export", "--state", "state", status=2).stderr
