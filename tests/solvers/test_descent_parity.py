"""Both R descents against the solver and statsmodels, and ports with a planted mistake."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.regression.linear_model import OLS

import parity
from parity.bundled import FIXTURES, R_SCRIPTS
from parity.solvers import gradient_descent
from parity.studies.blog.post1 import simulate


@pytest.fixture
def r(r):
    for script in ("post1_simulation.R", "post1_descent.R", "post2_descent.R"):
        r.source(R_SCRIPTS / script)
    return r


def with_ones(x):
    return np.column_stack([np.ones(len(x)), x])


def fixture(name, x, y):
    data = pd.read_csv(FIXTURES / f"{name}.csv")
    return data[x].to_numpy(), data[y].to_numpy()


def prostate_style(rows, noise, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(1.35, 1.0, rows)
    return x, 1.5 + 0.72 * x + rng.normal(0, noise, rows)


SIMULATED, PROSTATE = fixture("simulated", "x", "y"), fixture("prostate", "lcavol", "lpsa")
RUNS = {
    "post 1": (*SIMULATED, 1e-4),
    "prostate": (*PROSTATE, 0.5),
    **{
        f"simulated, {rows} rows, rate {rate}": (*simulate(rows, seed=rows).values(), rate)
        for rows, rate in [(10, 1e-5), (300, 4e-4), (3000, 1e-4)]
    },
    **{
        f"prostate style, {rows} rows, noise {noise}": (*prostate_style(rows, noise, rows), rate)
        for rows, noise, rate in [(12, 0.8, 0.1), (97, 0, 0.4), (500, 5, 0.3), (5000, 0.1, 0.5)]
    },
}
SETTLING = [name for name in RUNS if name.startswith("prostate")]


def post2_port(x, y, rate=0.5, **changes):
    X = with_ones(x)
    options = {"rate": rate, "start": -X.T @ y / len(y), "threshold": 1e-7, "stop": "any"}
    run = gradient_descent(X, y, **options | changes)
    return {"theta": run.theta, "counter": run.iterations + 1}


def test_post_1s_fixture_is_what_its_script_makes(r, tmp_path):
    r("write.csv(simulate_data(), path, row.names = FALSE)", path=str(tmp_path / "made.csv"))
    assert (tmp_path / "made.csv").read_text() == (FIXTURES / "simulated.csv").read_text()


def test_post_1s_data_is_rebuilt_without_r():
    np.testing.assert_allclose(list(simulate().values()), SIMULATED, rtol=1e-14)


@pytest.mark.parametrize("name", RUNS)
def test_a_fixed_count(r, name):
    x, y, rate = RUNS[name]
    theta = gradient_descent(with_ones(x), y, rate=rate, iterations=1000).theta
    r("gradient_descent(X, y, 1000, rate)", X=with_ones(x), y=y, rate=rate).check(theta, rtol=1e-12)


def test_every_iterate_on_many_columns(r):
    data = pd.read_csv(FIXTURES / "prostate.csv")
    y = data.pop("lpsa").to_numpy()
    pair = r.pair("gradient_descent", gradient_descent, rtol=1e-10)
    assert pair.trace("theta", with_ones(data), y, iterations=200, rate=1e-4).ok


@pytest.mark.parametrize("name", SETTLING)
def test_to_a_threshold(r, name):
    x, y, rate = RUNS[name]
    assert r.pair("threshold_descent", post2_port, rtol={"theta": 1e-12, "counter": 0})(x, y, rate=rate).ok
    r("threshold_descent(x, y, rate, 1e-12)$theta", x=x, y=y, rate=rate).check(
        OLS(y, with_ones(x)).fit().params, sides=("R", "statsmodels")
    )


@pytest.mark.parametrize("name", RUNS)
def test_the_default_against_lm_and_statsmodels(r, name):
    x, y, _ = RUNS[name]
    theta = gradient_descent(with_ones(x), y).theta
    r("coef(lm(y ~ x))", x=x, y=y).check(theta)
    parity.check(OLS(y, with_ones(x)).fit().params, theta, name="OLS", sides=("statsmodels", "Python"))


def test_only_post_2_converges():
    assert not gradient_descent(with_ones(SIMULATED[0]), SIMULATED[1], rate=1e-4, iterations=1000).converged
    assert gradient_descent(with_ones(PROSTATE[0]), PROSTATE[1], rate=0.5, threshold=1e-7).converged


@pytest.mark.parametrize("mistake", [{"iterations": 999}, {"rate": 2e-4}, {"start": [1e-6, 0]}])
def test_a_mistaken_port_of_post_1_fails(r, mistake):
    X, y = with_ones(SIMULATED[0]), SIMULATED[1]
    theta = gradient_descent(X, y, **{"rate": 1e-4, "iterations": 1000} | mistake).theta
    with pytest.raises(parity.Mismatch):
        r("gradient_descent(X, y, 1000)", X=X, y=y).check(theta)


@pytest.mark.parametrize(("mistake", "counter"), [({"stop": "all"}, 223), ({"start": None}, 196)])
def test_a_port_of_post_2_without_a_quirk_fails(r, mistake, counter):
    port = post2_port(*PROSTATE, **mistake)
    assert port["counter"] == counter
    with pytest.raises(parity.Mismatch, match="counter"):
        r("threshold_descent(x, y)", x=PROSTATE[0], y=PROSTATE[1]).check(port)
