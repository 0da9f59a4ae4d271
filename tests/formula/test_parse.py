import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import covary
from covary.data import load
from covary.formula.parse import parse

NAMES = ["y", "a", "b", "c", "id", "post", "pre", "post-pre", "Weight (g)", "odd`name"]
DATASET = load(pl.DataFrame({name: [1.0, 2.0, 4.0] for name in NAMES}))


def terms(text):
    return [term.name for term in parse(text, DATASET).terms]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("y ~ a * b + c", ["a", "b", "c", "a:b"]),
        ("y ~ (a + b):c + c:a", ["a:c", "b:c"]),
        ("y ~ a * b * c - a:b:c", ["a", "b", "c", "a:b", "a:c", "b:c"]),
        ("Y~A+a", ["a"]),
        ("y ~ `post-pre` + `Weight (g)` + `odd``name`", ["post-pre", "Weight (g)", "odd`name"]),
        ("y ~ pow(center(a), 2) + per(b, 0.5)", ["pow(center(a), 2)", "per(b, 0.5)"]),
        ("y ~ . - post - pre - `post-pre` + offset(c) + (1 | id)", ["a", "b", "Weight (g)", "odd`name"]),
        ("y ~ 1", []),
    ],
)
def test_terms(text, expected):
    assert terms(text) == expected


def test_a_name_with_spaces_needs_no_backticks():
    dataset = load(pl.DataFrame({name: [1.0, 2.0] for name in ("Any pain", "day 1", "day", "Matched set")}))
    formula = parse("any  pain ~ per(day 1, 1e-1) + day + strata(Matched set)", dataset)
    assert str(formula) == "`Any pain` ~ per(`day 1`, 0.1) + day + strata(`Matched set`)"
    with pytest.raises(covary.CovaryError, match=r"needs \+ between"):
        parse("Any pain ~ day 2", dataset)


def test_special_terms():
    formula = parse("surv(y, a) ~ b - 1 + strata(c) + (b | id / post)", DATASET)
    assert (formula.form, formula.intercept, formula.strata) == ("surv", False, ("c",))
    assert [(part.groups, part.intercept) for part in formula.random] == [
        (("id",), True),
        (("id", "post"), True),
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("y ~ post-pre", "backticks"),
        ("Weight (g) ~ post-pre", r"`Weight \(g\)` and `post-pre` in backticks"),
        ("y ~ post - pre", "does not subtract"),
        ("post - pre ~ a", "no arithmetic"),
        ("y ~ a^2", "pow"),
        ("y ~ print(a)", "print"),
        ("y ~ a + y", "both"),
        ("y = a", "~"),
        ("y ~ a +", "ends"),
        ("y ~ pow(a)", r"pow\(x, 2\)"),
        ("y ~ per(a, 1e300)", "1e12"),
        ("y ~ per(a, -2)", "1e12"),
        ("y ~ a:strata(b)", "interact"),
        ("y ~ " + "(" * 10_000 + "a" + ")" * 10_000, "deep"),
        ("y ~ " + "log(" * 10_000 + "a" + ")" * 10_000, "deep"),
        ("y ~ " + "*".join(f"pow(a, {k})" for k in range(1, 40)), "2,000 terms"),
        ("y ~ a" + " + a" * 100_000, "longer"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(text, words):
    with pytest.raises(covary.CovaryError, match=words):
        parse(text, DATASET)


@pytest.mark.parametrize(
    "text",
    [
        "+".join(["."] * 90_000),
        f"({'+'.join(f'v{k}' for k in range(900))}):" + ":".join(f"v{k}" for k in range(900, 1_800)),
        f"(1 | {'/'.join(['v1'] * 60_000)})",
        "+".join(["(. | v1)"] * 20_000),
    ],
    ids=lambda text: text[:20],
)
def test_a_formula_of_few_terms_but_endless_work_is_refused(text):
    wide = load(pl.DataFrame({f"v{k}": [1.0] for k in range(1_900)}))
    with pytest.raises(covary.CovaryError, match="Written out"):
        parse(f"v1899 ~ {text}", wide)


PIECES = [
    *"~+-*:|(),./`01",
    "2",
    "3",
    "a",
    "b",
    "c",
    "id",
    " ",
    "log(",
    "pow(",
    "spline(",
    "factor(",
    "offset(",
    "strata(",
    "scale(",
]
SOUP = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
ATOMS = st.sampled_from(
    ["a", "b", "c", "log(a)", "pow(b, 2)", "factor(c)", "spline(a, 3)", "`post-pre`", "."]
)
SUMS = st.recursive(
    ATOMS,
    lambda inner: st.tuples(inner, st.sampled_from("++*:-"), inner).map(lambda p: f"({' '.join(p)})"),
    max_leaves=5,
)


@settings(max_examples=400)
@given(SOUP | SUMS | st.text(max_size=20))
def test_any_text_is_refused_or_prints_as_the_same_formula(text):
    try:
        formula = parse(f"y ~ {text}", DATASET)
    except covary.CovaryError:
        return
    again = parse(str(formula), DATASET)
    assert [set(term.variables) for term in again.terms] == [set(term.variables) for term in formula.terms]
    assert (again.intercept, again.offsets, again.strata) == (
        formula.intercept,
        formula.offsets,
        formula.strata,
    )


@settings(max_examples=80)
@given(SUMS, st.booleans())
def test_any_formula_is_refused_or_fits_by_least_squares(text, intercept):
    rng = np.random.default_rng(0)
    data = pl.DataFrame(
        {name: rng.gamma(3, size=90) for name in ("y", "a", "b", "post-pre")}
        | {"c": rng.integers(3, size=90)}
    )
    try:
        result = covary.regress(data, f"y ~ {text} + {int(intercept)}")
    except covary.CovaryError:
        return
    assert result.rows["residual"] @ result.rows["fitted"] == pytest.approx(0, abs=1e-6)
    assert result.to_json()
    assert "Can it be trusted?" in str(result)
