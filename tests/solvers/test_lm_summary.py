"""`summary()` against R's text, character for character."""

import numpy as np
import pandas as pd
import pytest

from parity.bundled import R_SCRIPTS
from parity.solvers import lm
from parity.solvers.printing import format_numbers

MODELS = [  # R code for the data, a formula, and the weights
    ("cars", "dist ~ speed", None),
    ("cars", "dist ~ 1", None),
    ("cars", "dist ~ 0", None),
    ("cars", "dist ~ 0 + speed", None),
    ("cars", "I(dist * 1e9) ~ speed", None),
    ("cars", "I(dist/1e9) ~ poly(speed, 3)", None),
    ("cars", "dist ~ I(speed * 1e6) + I(speed^2/1e6)", None),
    ("cars", "dist ~ speed", "speed"),
    ("transform(cars, w = 2)", "dist ~ speed", "w"),
    ("transform(cars, w = speed %% 3)", "log(dist) ~ log(speed)", "w"),
    ("cars[c(1, 3), ]", "dist ~ speed", None),
    ("head(cars, 6)", "dist ~ speed", None),
    ("head(mtcars, 12)", "mpg ~ wt + hp + disp + qsec + drat + carb", None),
    ("mtcars", "mpg ~ .", None),
    ("mtcars", "mpg ~ wt * factor(cyl)", None),
    ("mtcars", "mpg ~ wt + I(2 * wt) + hp", None),
    ("mtcars", "mpg ~ factor(cyl):factor(gear)", None),
    ("mtcars", "qsec ~ drat", None),
    ("mtcars", "mpg ~ (wt + hp + qsec)^2", None),
    ("mtcars", 'mpg ~ relevel(factor(gear), ref = "4") * scale(wt, scale = FALSE) * I(hp > 120)', None),
    ("airquality", "Ozone ~ Solar.R + Wind + Temp", None),
    ("airquality[1:9, ]", "Ozone ~ Wind", None),
    ("airquality", "sqrt(Ozone) ~ ordered(Month) + Temp", "Day"),
    ("iris", "Sepal.Length ~ Species/Petal.Length - 1", None),
    ("iris", "Petal.Width ~ .", None),
    ("longley", "Employed ~ .", None),
    ("swiss", "Fertility ~ . - Examination", None),
    ("warpbreaks", "breaks ~ wool * tension", None),
    ("esoph", "ncases ~ agegp + alcgp", None),
    ("quakes", "stations ~ mag + depth + long", None),
    ("trees", "log(Volume) ~ log(Girth) + log(Height)", None),
    ("women", "weight ~ poly(height, 2, raw = TRUE)", None),
    ("faithful", "eruptions ~ waiting", None),
    ("as.data.frame(state.x77)", "`Life Exp` ~ `HS Grad` + Murder + Area", None),
    ('transform(trees, g = rep_len(c("\\u6771\\u4eac", "z\\u00fcrich", "oslo"), 31))', "Height ~ g", None),
]


@pytest.mark.parametrize(("data", "formula", "weights"), MODELS, ids=[model[1] for model in MODELS])
def test_the_text_below_the_call(r, data, formula, weights):
    r.source(R_SCRIPTS / "lm_summary.R")
    table = r(data)
    code = "capture.output(summary(weighted_lm(as.formula(formula), ., weights)))"
    printed = "\n".join(table.then(code, formula=formula, weights=weights).value)
    ours = lm(formula, table.value, weights).summary()
    assert ours.split("\n\n", 1)[1] == printed.split("\n\n", 1)[1]


def test_the_call_names_the_formula_and_the_weights():
    data = pd.DataFrame({"y": [1.0, 3, 2, 5], "x": [1, 2, 3, 4], "my w": [1, 2, 1, 2]})
    assert "\nlm(formula = y ~ x, data = data, weights = `my w`)\n" in lm("y~x", data, "my w").summary()


def test_numbers_are_laid_out_as_in_r(r):
    rng = np.random.default_rng(0)
    scales = [10.0 ** rng.integers(-8, 9, 3) * 10.0 ** rng.choice([0, 0, 0, 150]) for _ in range(300)]
    vectors = [rng.normal(size=3).round(rng.integers(1, 9)) * scale for scale in scales]
    nearly_round = [
        sign * (1 - 10.0**-k * 4) * 10.0**p for sign in (1, -1) for k in (4, 5, 6) for p in range(-3, 8)
    ]
    vectors += [np.array([value, other]) for value in nearly_round for other in (1, 12345, 0.125)]
    ours = [text for vector in vectors for text in format_numbers(vector.tolist(), 4)]
    r("unlist(lapply(vectors, format, digits = 4))", vectors=vectors).check(ours)
