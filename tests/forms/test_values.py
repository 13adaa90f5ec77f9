"""How symbols, typed text and rules make a value."""

import math
from dataclasses import replace

import pytest
from paper import field

from samehand.pipeline.errors import UsageError
from samehand.pipeline.forms.typed import AmbiguousError, LostZerosError, typed_value
from samehand.stages.field.page_rules import conclude
from samehand.stages.field.paths import Hypothesis
from samehand.stages.field.rules import apply_rules
from samehand.stages.field.types.base import direct_reading
from samehand.stages.form import Field
from samehand.stages.records import Region


def verdict(kind, chances, **rules):
    found = [Hypothesis(math.log(chance), symbols, ()) for symbols, chance in chances.items()]
    result = apply_rules(found, Field("x", kind, **rules))
    return result.values[0][0], result.reason is not None


@pytest.mark.parametrize(
    ("kind", "symbols", "rules", "value", "reviewed"),
    [
        ("number", "-0,50", {}, "-0.50", False),
        ("number", "+007", {}, "007", False),
        ("number", "1,234", {}, "1.234", True),
        ("number", "1,234.50", {}, "1234.50", True),
        ("number", "12-5", {}, "12-5", True),
        ("number", "-3", {"min": "0"}, "-3", True),
        ("date", "3/4/2021", {"order": "mdy"}, "2021-03-04", False),
        ("date", "03042021", {"order": "dmy"}, "2021-04-03", False),
        ("date", "210403", {"order": "ymd"}, "2021-04-03", False),
        ("date", "3/4/2021", {}, "2021-04-03", True),
        ("date", "23/4/2021", {}, "2021-04-23", False),
        ("date", "3/4/55", {"order": "dmy"}, "1955-04-03", True),
        ("date", "3/4/35", {"order": "dmy", "max": "2030-01-01"}, "1935-04-03", False),
        ("date", "29/2/2023", {"order": "dmy"}, "29/2/2023", True),
        ("digits", "79927398713", {"check": "luhn"}, "79927398713", False),
        ("digits", "4006381333932", {"check": "ean"}, "4006381333932", True),
        ("digits", "123", {"cells": 5, "inked": (4, 4)}, "123", True),
    ],
)
def test_symbols_make_values(kind, symbols, rules, value, reviewed):
    assert verdict(kind, {symbols: 1}, **rules) == (value, reviewed)


def test_rules_settle_doubt_but_do_not_overturn_clear_ink_unseen():
    assert verdict("digits", {"73": 0.6, "13": 0.4}, max="23") == ("13", False)
    assert verdict("digits", {"73": 0.95, "13": 0.05}, max="23") == ("13", True)
    assert verdict("digits", {"73": 0.9999, "13": 0.0001}, max="23") == ("73", True)


def test_a_sum_picks_the_one_second_reading_that_suits_it():
    fields = [Field("a", "digits"), Field("b", "number"), Field("c", "number", sum_of=("a", "b"))]
    readings = [
        replace(direct_reading("7", 0.6), alternatives=[("1", 0.4)]),
        direct_reading("0.5", 0.999),
        direct_reading("1.50", 0.999),
    ]
    final = conclude(readings, fields, [Region(None, None, None, None)] * 3)
    assert [(r.value, bool(r.reason)) for r in final] == [("1", True), ("0.5", False), ("1.50", False)]


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("id", " 04 72 ", "0472"),
        ("town", "st  ives", "ST IVES"),
        ("price", "1.234,50", "1234.50"),
        ("born", "3.4.2021", "2021-04-03"),
        ("born", "2021-04-03 00:00:00", "2021-04-03"),
        ("born", "2021/4/3", "2021-04-03"),
        ("agree", "TRUE", True),
        ("agree", "", False),
        ("size", "m", "M"),
    ],
)
def test_typed_values(name, text, value):
    assert typed_value(text, field(name)) == value


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("id", "4x"),
        ("id", "4.0"),
        ("code", "1.2E+11"),
        ("price", "1..2"),
        ("born", "31/2/2021"),
        ("agree", "maybe"),
        ("size", "XL"),
    ],
)
def test_impossible_values_are_refused(name, text):
    with pytest.raises(UsageError, match=text.replace("+", r"\+")):
        typed_value(text, field(name), spreadsheet=True)


def test_zeros_that_a_spreadsheet_may_have_dropped():
    zip_code = field("zip")
    for text, one, read in [
        ("2139", zip_code, "02139"),
        ("2139", zip_code, "02189"),
        ("0.5", field("price"), "0.50"),
        ("2139", replace(zip_code, length=(5, 5)), "92139"),
    ]:
        with pytest.raises(LostZerosError):
            typed_value(text, one, read, spreadsheet=True)
        assert typed_value(text, one, read) == typed_value(f"'{text}", one, read, spreadsheet=True) == text
    assert typed_value("2139", zip_code, "2189", spreadsheet=True) == "2139"
    assert typed_value('="02139"', zip_code, "2139", spreadsheet=True) == "02139"


@pytest.mark.parametrize(
    ("name", "text", "read"),
    [
        ("price", "1.234", "1234"),
        ("price", "3.141592654", "3.14159265358"),
        ("born", "4/3/1990", "1990-04-03"),
        ("town", "5-Mar", "MAR5"),
        ("town", "#NAME?", "-A"),
        ("town", "3/4/2027", "3/4"),
        ("id", "2027-01-02", "12"),
        ("id", "4111111111111110", "4111111111111111"),
    ],
)
def test_what_a_spreadsheet_may_have_altered_is_questioned_unless_marked_as_text(name, text, read):
    with pytest.raises(AmbiguousError):
        typed_value(text, field(name), read, spreadsheet=True)
    assert typed_value(f"'{text}", field(name), read, spreadsheet=True) == typed_value(text, field(name))


def test_a_comma_before_three_digits_is_questioned_wherever_it_is_typed():
    for spreadsheet in (False, True):
        with pytest.raises(AmbiguousError, match=r"1234 or 1\.234"):
            typed_value("1,234", field("price"), "1.234", spreadsheet)
    assert [typed_value(text, field("price")) for text in ("0,234", "1,23", "1,234.5")] == ["0.234", "1.23", "1234.5"]
    assert typed_value("13/4/1990", field("born"), "", spreadsheet=True) == "1990-04-13"
