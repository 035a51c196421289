import contextlib
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from parity.solvers import gradient_descent
from parity.solvers.descent import DescentError, steps_to_converge


def problem(rows=50, columns=3, seed=0):
    rng = np.random.default_rng(seed)
    X = np.column_stack([np.ones(rows), rng.normal(size=(rows, columns - 1))])
    return X, X @ rng.uniform(1, 2, columns) + rng.normal(size=rows)


def exact_least_squares(X, y):
    """The normal equations in fractions, so that the answer owes nothing to rounding."""
    data = np.vectorize(Fraction)(np.column_stack([X, y]))
    system = data[:, :-1].T @ data
    for pivot in range(len(system)):
        row = system[pivot] / system[pivot, pivot]
        system -= np.outer(system[:, pivot], row)
        system[pivot] = row
    return system[:, -1].astype(float)


def polynomial(degree, noise):
    X = np.vander(np.arange(21.0), degree + 1, increasing=True)
    wobble = np.random.default_rng(degree).normal(size=21)
    return X, X.sum(axis=1) + noise * (wobble - X @ np.linalg.lstsq(X, wobble)[0])


X, Y = problem()
HARD = {
    "usual": (X, Y),
    "one column": (X[:, 1:2], Y),
    "twelve columns": problem(40, 12),
    "as many rows as columns": problem(4, 4),
    "wild units": (X * [1e-30, 1, 1e25], Y),
    "far from zero": (X + np.array([0, 1e8, 0]), Y),
    "response far from zero": (X, Y + 1e11),
    "nearly dependent": (np.column_stack([X, X[:, 1] + 1e-8 * np.cos(np.arange(50))]), Y),
    "exact polynomial": polynomial(5, 0),
    "polynomial under heavy noise": polynomial(5, 1e7),
    "degree nine": polynomial(9, 1e3),
}


@pytest.mark.parametrize("case", HARD)
def test_the_default_is_least_squares_to_8_digits(case):
    run = gradient_descent(*HARD[case])
    assert run.converged
    np.testing.assert_allclose(run.theta, exact_least_squares(*HARD[case]), rtol=1e-8, atol=0)


def test_the_default_raises_rather_than_lose_digits():
    rng, solved = np.random.default_rng(0), 0
    for _ in range(60):
        left, right = (np.linalg.qr(rng.normal(size=(rows, 4)))[0] for rows in (12, 4))
        design = left * np.logspace(0, -rng.uniform(9, 13), 4) @ right
        response = design @ 10 ** rng.uniform(-3, 3, 4) + rng.normal(size=12) * 1e-12
        with contextlib.suppress(DescentError):
            theta = gradient_descent(design, response).theta
            np.testing.assert_allclose(theta, exact_least_squares(design, response), rtol=1e-8)
            solved += 1
    assert 0 < solved < 60


@pytest.mark.parametrize("options", [{}, {"rate": 0.5}, {"rate": 0.5, "threshold": 1e-9, "start": [1, 1, 1]}])
@pytest.mark.parametrize("truth", [[0, 2, 0], [0, 0, 0]])
def test_true_zeros_converge(options, truth):
    run = gradient_descent(X, X @ truth, **options)
    assert run.converged
    np.testing.assert_allclose(run.theta, truth, atol=1e-7)


def test_a_rate_alone_runs_to_least_squares_or_refuses():
    np.testing.assert_allclose(gradient_descent(X, Y, rate=0.01).theta, exact_least_squares(X, Y), rtol=1e-8)
    with pytest.raises(DescentError, match=r"takes \d\.?\d?e\+10 updates"):
        gradient_descent(X, Y, rate=1e-9)


def test_the_path_holds_the_start_and_each_update():
    start = np.array([1.0, 2, 3])
    run = gradient_descent(X, Y, rate=0.1, iterations=4, start=start)
    assert (run.iterations, run.path.shape) == (4, (5, 3))
    assert run.path[0].tolist() == start.tolist() == [1, 2, 3]
    assert run.path[-1].tolist() == run.theta.tolist()
    np.testing.assert_allclose(run.path[1], start - 0.1 * X.T @ (X @ start - Y) / len(Y), rtol=1e-14)
    assert gradient_descent(X, Y, rate=0.1, iterations=0).theta.tolist() == [0, 0, 0]


@pytest.mark.parametrize(("stop", "decide"), [("all", np.all), ("any", np.any)])
def test_a_threshold_stops_at_the_first_still_update(stop, decide):
    run = gradient_descent(X, Y, rate=0.1, threshold=1e-6, stop=stop)
    still = decide(np.abs(np.diff(run.path, axis=0)) <= 1e-6, axis=1)
    assert np.flatnonzero(still).tolist() == [run.iterations - 1]
    assert gradient_descent(X, Y, rate=0.1, threshold=1e-6, stop=stop, iterations=5).iterations == 5


def test_standing_still_is_not_converging():
    run = gradient_descent(X, Y, rate=1e-9, threshold=1e-7)
    assert (run.iterations, run.converged) == (1, False)


def test_a_large_intercept_does_not_hide_a_wrong_slope():
    start = exact_least_squares(X, Y + 1e9) * [1, 1, 1.01]
    assert not gradient_descent(X, Y + 1e9, rate=0.1, iterations=0, start=start).converged


@pytest.mark.parametrize("rate", [0.002, 0.3, 1.2])
def test_steps_to_converge_is_where_converged_turns_true(rate):
    steps = steps_to_converge(X, Y, rate=rate)
    assert gradient_descent(X, Y, rate=rate, iterations=steps).converged
    assert not gradient_descent(X, Y, rate=rate, iterations=steps - 1).converged


def test_divergence_names_the_largest_stable_rate():
    limit = 2 / np.linalg.eigvalsh(X.T @ X / len(Y)).max()
    assert gradient_descent(X, Y, rate=0.99 * limit).converged
    with pytest.raises(DescentError, match=f"diverges.*{limit:.6g}"):
        gradient_descent(X, Y, rate=1.01 * limit, iterations=10)


def test_dependent_columns_need_a_rate():
    twice = np.column_stack([X, X[:, 1] - X[:, 2], np.arange(50) / 50])
    assert gradient_descent(twice, Y, rate=0.2).converged
    with pytest.raises(DescentError, match="column 3 of X"):
        gradient_descent(twice, Y)


def test_frames_lists_and_columns_are_read_alike():
    expected = gradient_descent(X, Y).theta
    for design, response in [(pd.DataFrame(X), pd.Series(Y)), (X.tolist(), Y[:, None])]:
        np.testing.assert_allclose(gradient_descent(design, response).theta, expected, rtol=1e-14)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": np.where(X[7, 2] == X, np.nan, X)}, r"X\[7, 2\] is NaN"),
        ({"y": np.where(Y[3] == Y, np.inf, Y)}, r"y\[3\] is infinite"),
        ({"y": np.ma.masked_equal(Y, Y[4])}, r"y\[4\] is NaN"),
        ({"y": [pd.NA, *Y[1:]]}, "none missing"),
        ({"y": Y[1:]}, "X has 50 rows, but y has 49"),
        ({"y": X}, r"y must be one column.*\(50, 3\)"),
        ({"X": X[:0], "y": []}, "not empty"),
        ({"X": X.astype(str)}, "real numbers"),
        ({"X": X * 1j}, "real numbers"),
        ({"X": X * 1e200}, "too large or too small"),
        ({"X": X * 1e-200}, "too large or too small"),
        ({"start": [0, 0]}, "3 columns, but start has 2"),
        ({"start": [0, np.nan, 0]}, r"start\[1\] is NaN"),
        ({"rate": 0}, "rate must be"),
        ({"rate": np.nan}, "rate must be"),
        ({"iterations": 2.5}, "iterations must be"),
        ({"iterations": 10**12}, "iterations must be"),
        ({"threshold": -1}, "threshold must be"),
        ({"stop": "both"}, "'all' or 'any'"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(DescentError, match=message):
        gradient_descent(**{"X": X, "y": Y} | arguments)
