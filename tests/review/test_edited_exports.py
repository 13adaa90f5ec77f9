"""Exports that are edited and given to `correct`, and truth files as spreadsheets save them."""

import csv
from datetime import date

import openpyxl
import pytest

import samehand
from samehand.pipeline.errors import UsageError
from samehand.pipeline.evaluation.against_truth import score
from samehand.pipeline.intake.truth import Truth, load_truth
from samehand.pipeline.learning.corrections import Corrector
from samehand.pipeline.output import write_results
from samehand.pipeline.store.ledger import Ledger


@pytest.fixture
def ledger(survey, tmp_path):
    """One page, with `site` and `robins` in review and the rest accepted."""
    samehand.read(next(iter(survey.truth)), form=survey.form, state=tmp_path / "state", model="chaincode", adapt=False)
    with Ledger(tmp_path / "state") as ledger:
        ledger.db.execute("UPDATE fields SET status = iif(name IN ('site', 'robins'), 'review', 'accepted')")
        yield ledger


def export(ledger, path, **cells):
    write_results(ledger.results(), path.suffix[1:], path)
    if path.suffix == ".xlsx":
        book = openpyxl.load_workbook(path)
        for title, cell in zip(*book.active.rows, strict=True):
            cell.value = cells.get(title.value, cell.value)
        book.save(path)
        return path
    (row,) = csv.DictReader(path.read_text("utf-8").splitlines())
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, delimiter=";").writerows([[*row, "my notes"], [*(row | cells).values(), "seen"]])
    return path


def verified(ledger):
    return {name: field.value for name, field in ledger.result(1).fields.items() if field.status == "verified"}


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_only_edited_cells_are_verified(ledger, tmp_path, ending):
    read = {name: field.value for name, field in ledger.result(1).fields.items()}
    edits = {"robins": read["robins"], "wrens": "00987654", "gulls status": "verified"}
    path = export(ledger, tmp_path / f"a.{ending}", **edits)
    Corrector(ledger).apply(
        [Truth("0001.png", 1, name, value, "") for name, value in (("crows", "7654321"), ("site", "Q"))]
    )
    for _ in range(2):
        Corrector(ledger).apply(load_truth(path))
        assert verified(ledger) == {
            "robins": read["robins"],
            "wrens": "00987654",
            "gulls": read["gulls"],
            "crows": "7654321",
            "site": "Q",
        }
    with pytest.raises(UsageError, match="since been verified as 7654321"):
        Corrector(ledger).apply(load_truth(export(ledger, path, **{"crows": "1234567", "crows status": "accepted"})))


def test_an_export_from_before_a_reread_verifies_nothing(ledger, survey, tmp_path):
    ledger.db.execute("UPDATE fields SET value = '\"7654321\"' WHERE name = 'wrens'")
    path = export(ledger, tmp_path / "a.csv")
    samehand.read(next(iter(survey.truth)), form=survey.form, state=ledger.folder, model="chaincode")
    Corrector(ledger).apply(load_truth(path))
    assert ledger.result(1).fields["wrens"].value != "7654321" and not verified(ledger)


def test_a_guess_that_keeps_its_question_mark_is_questioned(ledger, tmp_path):
    for rows in (
        load_truth(export(ledger, tmp_path / "a.xlsx", site="QQQ?")),
        [Truth("0001.png", 1, "site", "ABC?", "")],
    ):
        with pytest.raises(UsageError, match="marks a guess"):
            Corrector(ledger).apply(rows)


@pytest.mark.parametrize("rest", ["", "a,1,y,2\n", 'a,1,y,2\na,1,z,3"\n'])
def test_an_unclosed_quote_is_refused(tmp_path, rest):
    (tmp_path / "t.csv").write_text(f'source,page,field,value\na,1,x,"1\n{rest}')
    with pytest.raises(UsageError, match="line 2: a quote is not closed"):
        load_truth(tmp_path / "t.csv")


def test_evaluate_takes_the_spellings_that_correct_does(tmp_path):
    read = {"price": "12.5", "born": "1990-04-13", "seen": "1990-04-03", "agree": True, "zip": "02139"}
    fields = {name: {"value": value, "status": "accepted"} for name, value in read.items()}
    pages = [{"id": "i", "source": "a.png", "page": 1, "writer": None, "form": "f", "fields": fields}]
    book = openpyxl.Workbook()
    book.active.append(["source", "page", "field", "value"])
    for name, value in zip(read, ["12,5", "13.4.1990", date(1990, 4, 3), "WAHR", "02139"], strict=True):
        book.active.append(["a.png", 1, name, value])
    book.save(tmp_path / "t.xlsx")
    assert score(pages, load_truth(tmp_path / "t.xlsx")).overall.exact == 5
    with pytest.raises(UsageError, match=r"1234 or 1\.234"):
        score(pages, [Truth("a.png", 1, "price", "1,234", "")])
