import json
import re
import subprocess
import sys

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


def study(name, digits):
    """Each row's figures, by its first cell. A later table's row takes the place of an earlier one's."""
    printed = run("evaluate", "--study", name, "--quick", "--model", "chaincode", digits).stdout.decode()
    rows = (re.split(r" {2,}", line.strip()) for line in printed.splitlines())
    return {row[0]: [float(cell.rstrip("%")) for cell in row[1:]] for row in rows if row[-1].endswith("%")}


def test_the_study_of_harm_compares_the_same_characters_with_and_without_adaptation(digits):
    rows = study("harm", digits)
    characters, unadapted, adapting = rows["everyone under one id, in turn"]
    assert characters == 220 and adapting < unadapted < 10
    assert rows["after a page of scribbles"][:2] == [characters, unadapted]
    assert rows["after a page of scribbles"][2] < unadapted + 2


def test_the_study_of_foreign_hands_gains_from_two_passes_and_from_verifying(digits):
    rows = study("foreign", digits)
    errors, rate, _ = rows["streaming"]
    assert rate == pytest.approx(100 * errors / 220, abs=0.01) and rows["--two-pass"][0] < errors
    assert rows["streaming, 20 verified"][0] < rows["streaming, 0 verified"][0]


def test_the_study_of_pruning_counts_the_whole_tree_and_prunes_more_of_a_longer_one(digits):
    rows = study("pruning", digits)
    assert (rows["2"][0], rows["3"][0]) == (5 + 25, 5 + 25 + 125)
    assert 0 < rows["2"][2] < rows["3"][2] < 100


def test_plots_name_the_extra_that_they_need(digits, tmp_path):
    without = "import sys; sys.modules['matplotlib'] = None; from samehand.pipeline.commands import main; main()"
    command = [sys.executable, "-c", without, "evaluate", digits, "--plots", tmp_path / "plots"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2 and "samehand[plots]" in done.stderr and not (tmp_path / "plots").exists()


def test_style_helps_with_printed_fonts():
    done = run("evaluate", "--study", "fonts", "--quick", status=None)
    if b"is missing: install" in done.stderr:
        pytest.skip("the five fonts are not installed")
    rows = (line.strip().split("  ") for line in done.stdout.decode().splitlines())
    errors = {row[0]: int(row[-1]) for row in rows if row[-1].strip().isdigit()}
    assert errors["quadratic, fields of 4"] < errors["singlet"]
    assert errors["new font: map"] < errors["new font: singlet"] / 2
