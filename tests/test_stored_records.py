"""The names under which records are stored. A rename in the code must leave them as they are."""

from samehand.pipeline.store import wire

RELEASED = {
    "Calibration": "weights leeway network numeric_leeway ceiling",
    "Evidence": "lattice features classes scores misfit",
    "Field": "name type box cells max_error length pattern lexicon page min max check required sum_of order options"
    " multiple inked",
    "Form": "name fields blank page pages",
    "Lattice": "field start stop odds skip",
    "Lesson": "rows classes weights verified",
    "Model": "name classes network projection style judge calibration version tie_breakers head steady",
    "Perceptron": "hidden hidden_bias output output_bias",
    "Profile": "tally age version",
    "Style": "centre whiten own shared samples discrete discrete_shares discrete_spread",
    "Tally": "counts sums scatter verified",
    "TieBreaker": "pair vectors weights bias",
}


def test_every_released_record_keeps_its_name_and_keys():
    lost = {
        name: set(keys.split()) - set(wire.stored_keys(wire.STORED[name]).values()) for name, keys in RELEASED.items()
    }
    assert lost == {name: set() for name in RELEASED}
