import json

import numpy as np
import pytest
from support import hand, run

from samehand.pipeline.evaluation.scoring import interval


def result(source, **fields):
    fields = {name: {"value": value, "status": status} for name, (value, status) in fields.items()}
    return json.dumps({"id": source, "source": f"scans/{source}", "page": 1, "writer": None, "fields": fields}) + "\n"


def test_results_are_scored_against_truth(tmp_path):
    (tmp_path / "results.jsonl").write_text(
        result("a.png", zip=("02139", "accepted"), name=("ANN", "review"))
        + result("b.png", zip=("1234", "accepted"), name=("", "empty"))
        + result("failed.png")
    )
    rows = [
        "a.png,1,zip,02139",
        "a.png,1,name,anna",
        "b.png,1,zip,71239",
        "b.png,1,name,",
        "failed.png,1,zip,55",
        "c.png,1,zip,1",
    ]
    (tmp_path / "truth.csv").write_text("\n".join(["source,page,field,value", *rows]))

    report = json.loads(run("evaluate", "results.jsonl", "--truth", "truth.csv", "--json", cwd=tmp_path).stdout)

    counts = {
        "fields": 5,
        "exact": 2,
        "characters": 16,
        "character_errors": 5,
        "accepted": 3,
        "accepted_wrong": 1,
        "unmatched_rows": 1,
    }
    assert {name: report[name] for name in counts} == counts
    assert [entry["true"] for entry in report["wrong"]] == ["anna", "71239", "55"]
    assert b"71239" in run("evaluate", "results.jsonl", "truth.csv", cwd=tmp_path).stdout


@pytest.mark.parametrize("cell", ["'02139", '"=""02139"""'])
def test_a_cell_marked_as_text_for_a_spreadsheet_is_scored_without_the_mark(tmp_path, cell):
    (tmp_path / "truth.csv").write_text(f"source,page,field,value\na.png,1,zip,{cell}\n")
    results = result("a.png", zip=("02139", "accepted")).encode()
    assert json.loads(run("evaluate", "--truth", tmp_path / "truth.csv", "--json", stdin=results).stdout)["exact"] == 1


def test_an_ambiguous_truth_row_is_refused_by_name(tmp_path):
    (tmp_path / "truth.csv").write_text("source,page,field,value\na.png,1,zip,1\n")
    results = result("x/a.png", zip=("1", "review")) + result("y/a.png", zip=("2", "review"))
    message = run("evaluate", "--truth", tmp_path / "truth.csv", stdin=results.encode(), status=2).stderr.decode()
    assert "line 2" in message and "x/a.png" in message and "y/a.png" in message


def test_intervals_are_the_exact_ones():
    assert interval(0, 100) == pytest.approx((0, 0.0362), abs=1e-4)
    assert interval(5, 50) == pytest.approx((0.0333, 0.2181), abs=1e-4)


@pytest.fixture(scope="module")
def digits(tmp_path_factory):
    hands = [hand(seed, 0.9) for seed in (10, 11, 12)]
    path = tmp_path_factory.mktemp("set") / "digits.npz"
    images, labels = (np.concatenate([getattr(one, name)[:110] for one in hands]) for name in ("images", "labels"))
    writers = np.arange(3).repeat(110)
    np.savez(path, images=images, labels=labels, writers=writers, test=writers > 0)
    return path


def test_methods_are_compared_on_a_character_set(digits, tmp_path):
    tables = json.loads(run("evaluate", digits, "--model", "chaincode", "--json", "--plots", tmp_path).stdout)
    methods = {row["method"]: row for row in tables["methods"]}
    assert {"singlet", "mixture field classifier", "ml-covariances", "nearest mean", "QDA", "SVM"} < methods.keys()
    assert methods["map, two passes"]["character error"] < methods["singlet"]["character error"]
    assert all(row["95% from"] <= row["character error"] <= row["95% to"] for row in methods.values())
    assert tables["field error against field length"][0]["reduction"] == 0
    assert len(list(tmp_path.glob("*.png"))) == 6


@pytest.mark.parametrize(
    ("study", "shown"), [("harm", "after a page of scribbles"), ("foreign", "10 verified"), ("pruning", "pruned")]
)
def test_studies_run_on_a_character_set(digits, study, shown):
    assert shown in run("evaluate", "--study", study, "--quick", digits).stdout.decode()


def test_style_helps_with_printed_fonts():
    done = run("evaluate", "--study", "fonts", "--quick", status=None)
    if b"is missing: install" in done.stderr:
        pytest.skip("the five fonts are not installed")
    rows = (line.strip().split("  ") for line in done.stdout.decode().splitlines())
    errors = {row[0]: int(row[-1]) for row in rows if row[-1].strip().isdigit()}
    assert errors["quadratic, fields of 4"] < errors["singlet"]
    assert errors["new font: map"] < errors["new font: singlet"] / 2
