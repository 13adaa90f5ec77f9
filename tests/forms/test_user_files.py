"""Form files, lexicons and truth files as people save them, and the spreadsheets that they get back."""

import csv
from importlib.resources import files

import openpyxl
import paper
import pytest
from support import save

from samehand.pipeline.errors import UsageError
from samehand.pipeline.forms.form_file import load_forms
from samehand.pipeline.intake import Limits
from samehand.pipeline.intake.truth import load_truth
from samehand.pipeline.output import write_results
from samehand.pipeline.results import PageResult
from samehand.stages.records import FieldResult

BOX = "box = [10, 10, 200, 40]"


def load(folder, keys, encoding="utf-8"):
    save(folder / "b.png", paper.blank()[:300, :400])
    text = f'name = "f"\nblank = "b.png"\n[[field]]\nname = "zip"\n{keys}\n'
    (folder / "f.toml").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    return load_forms(folder / "f.toml", Limits())[0].fields[0]


def test_a_written_form_file_loads_as_it_was(tmp_path):
    fields = paper.with_rules(
        id={"pattern": r'\d+"', "check": "luhn", "required": True, "length": (2, 4)},
        town={"lexicon": frozenset({"AXE"})},
        born={"min": "1900-01-01"},
        total={"sum_of": ("adults", "children")},
        size={"multiple": True},
    )
    assert load_forms(paper.form_file(tmp_path, fields), Limits())[0].fields == fields


def test_the_example_loads():
    (form,) = load_forms(files("samehand.configs") / "forms" / "membership.toml", Limits())
    assert [(field.name, field.box) for field in form.fields] == [(field.name, field.box) for field in paper.FIELDS]


@pytest.mark.parametrize(
    ("keys", "fix"),
    [
        (f'type = "digit"\n{BOX}', "not one of digits"),
        ('type = "digits"', "add box"),
        (BOX, "type: this key is missing"),
        ('type = "digits"\nbox = [10, 10, 200]', "x, y, width, height"),
        ('type = "digits"\nbox = [300, 10, 200, 40]', "400 x 300"),
        (f'type = "digits"\n{BOX}\nlenght = 5', "the keys are"),
        (f'type = "digits"\n{BOX}\npage = 2', "ends at page 1"),
        (f'type = "digits"\n{BOX}\npattern = "("', "regular expression"),
        (f'type = "digits"\n{BOX}\nmin = 5\nmax = 2', "swap"),
        (f'type = "digits"\n{BOX}\nlength = 6\ncells = 5', "than the cells"),
        (f'type = "digits"\n{BOX}\nsum_of = ["a"]', "sum_of: a must be"),
        (f'type = "digits"\n{BOX}\nlexicon = "no.txt"', "cannot open"),
        (f'type = "upper"\n{BOX}\nmax = 5', "max is for"),
        (f'type = "choice"\n{BOX}', "needs options"),
        (f'type = "date"\n{BOX}\norder = "dym"', "dmy, mdy, ymd"),
        (f'type = "digits"\n{BOX}\n[[field]]\nname = "zip"\ntype = "digits"\n{BOX}', "rename"),
    ],
)
def test_a_mistake_names_the_field_and_the_fix(tmp_path, keys, fix):
    with pytest.raises(UsageError, match=f"field zip: .*{fix}"):
        load(tmp_path, keys)


def test_files_from_notepad_and_excel(tmp_path):
    (tmp_path / "zips.csv").write_bytes(
        'sep=;\r\nZIP;Town\r\n02139;"Cambridge; MA"\r\n;\r\n\r\n10001;NY\r\n'.encode("utf-8-sig")
    )
    assert load(tmp_path, f'type = "digits"\n{BOX}\nlexicon = "zips.csv"', "utf-8-sig").lexicon == {"02139", "10001"}
    assert load(tmp_path, f'type = "upper"\n{BOX}\nlexicon = ["Saint-Étienne"]').lexicon == {"SAINT-ÉTIENNE"}
    assert load(tmp_path, f'type = "date"\n{BOX}\norder = "DD/MM/YYYY"\nmin = 2020-01-31').min == "2020-01-31"
    with pytest.raises(UsageError, match="UTF-8"):
        load(tmp_path, f'type = "digits"\n{BOX}', "utf-16")
    (tmp_path / "t.csv").write_bytes(
        "sep=;\r\nSource;PAGE;Field;Value\r\n;;;\r\né.png;1;zip;0,5\r\n".encode("utf-8-sig")
    )
    assert [(t.source, t.page, t.field, t.value) for t in load_truth(tmp_path / "t.csv")] == [
        ("é.png", 1, "zip", "0,5")
    ]


def result(value, status="accepted"):
    return FieldResult(value, 0.9, status, (0, 0, 1, 1))


FIRST = {"zip": result("02139"), "age": result("41", "review"), "code": result("=1+1"), "status": result(True)}
PAGES = [
    PageResult("a", "@a.png", 1, "ok", "f", fields=FIRST | {"ref": result("1")}, form_page=1, form_pages=2, copy="a"),
    PageResult("b", "b.png", 1, "error", message="cut short"),
    PageResult(
        "c",
        "c.png",
        1,
        "ok",
        "f",
        fields={"owed": result("-0.50"), "ref": result("7")},
        form_page=2,
        form_pages=2,
        copy="a",
    ),
]


def test_csv(tmp_path):
    write_results(PAGES, "csv", tmp_path / "o.csv")
    form, failed = csv.DictReader((tmp_path / "o.csv").read_text().splitlines())
    assert [
        form[name] for name in ("source", "status", "zip", "age", "age status", "code", "status (field)", "owed", "ref")
    ] == [*("'@a.png", "ok", "02139", "41?", "review", "'=1+1", "true", "-0.50", "1?")]
    assert (failed["status"], failed["message"]) == ("error", "cut short")


def test_xlsx(tmp_path):
    write_results(PAGES, "xlsx", tmp_path / "o.xlsx")
    titles, form, _ = openpyxl.load_workbook(tmp_path / "o.xlsx").active.rows
    cells = {title.value: cell for title, cell in zip(titles, form, strict=True) if cell.value}
    assert [cells[name].value for name in ("zip", "age", "code")] == ["02139", "41?", "=1+1"]
    assert {cell.data_type for cell in cells.values()} == {"s"}
    assert [name for name, cell in cells.items() if cell.fill.patternType] == ["age", "ref"]
