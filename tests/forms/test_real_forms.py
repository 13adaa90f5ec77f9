"""The real forms, through the benchmarks' own code. The bounds leave room for any sound model."""

import forms_real
import pytest
import scan_variations


@pytest.mark.parametrize("name", forms_real.NAMES)
def test_a_real_form_is_drafted_and_read(data, tmp_path, name):
    counts = forms_real.score(name, data, tmp_path)
    assert counts["found"] >= 0.95 * counts["boxes"] and counts["extra"] <= 0.1 * counts["boxes"]
    assert counts["marks_wrong"] == 0
    assert counts["characters_wrong"] <= 0.05 * counts["characters"] + 5


@pytest.fixture(scope="module")
def trial(data):
    return scan_variations.Trial(data, 1)


@pytest.mark.parametrize("variation", scan_variations.VARIATIONS)
def test_a_variation_reads_like_the_clean_scan(trial, variation):
    _, pages_read, _, lost, *_ = trial.run(variation)
    assert pages_read == 1 and lost <= (3 if "fax" in variation else 1)


def test_the_other_layout_is_matched_and_read(trial):
    status, right, accepted_wrong = trial.other_layout()
    assert status == "ok" and right >= 26 and not accepted_wrong
