"""Rows are never paired against their pandas labels."""

import numpy as np
import pandas as pd
import pytest

from parity.solvers import gradient_descent, lm
from parity.solvers.descent import steps_to_converge

DATA = pd.DataFrame({"y": [1, 3, 2, 7, 5.0], "x": [1, 2, 3, 4, 6.0], "w": [5, 1, 3, 2, 9.0]})
CALLS = {
    "weights": lambda data, other: lm("y ~ x", data, other["w"]).coefficients,
    "dict": lambda data, other: lm("y ~ x", {"y": data["y"], "x": other["x"]}).coefficients,
    "new weights": lambda data, other: lm("y ~ x", DATA).predict(data, "prediction", weights=other["w"]),
    "new dict": lambda data, other: lm("y ~ x + w", DATA).predict({"x": data["x"], "w": other["w"]}),
    "descent": lambda data, other: gradient_descent(data[["x", "w"]], other["y"]).theta,
    "descent, frame": lambda data, other: gradient_descent(data["x"], other[["y"]]).theta,
    "steps": lambda data, other: steps_to_converge(data[["x"]], other["y"], rate=0.01),
}
NAMED = DATA.set_axis(list("abcde"))


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(
    ("data", "other"),
    [
        (DATA.sort_values("y"), DATA),
        (DATA, DATA.sort_values("y")),
        (DATA.iloc[[0, 0, 2, 3, 4]], DATA),
        (DATA[1:], DATA[1:].set_axis([2, 3, 4, 5])),
        (NAMED, NAMED[::-1]),
    ],
)
def test_labels_out_of_step_are_refused(call, data, other):
    with pytest.raises(ValueError, match=r"index of .* differs.*reindex.*to_numpy"):
        CALLS[call](data, other)


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("labels", [list("abcde"), [0, 2, 3, 5, 8], pd.MultiIndex.from_frame(DATA)])
def test_equal_labels_and_plain_numbering_pair_by_position(call, labels):
    labelled, expected = DATA.set_axis(labels), np.asarray(CALLS[call](DATA, DATA))
    for data, other in [(labelled, labelled), (labelled, DATA), (DATA, labelled)]:
        np.testing.assert_array_equal(CALLS[call](data, other), expected)


def test_the_advice_gives_the_fit_that_was_meant():
    data = DATA.sort_values("y")
    assert lm("y ~ x", data, DATA["w"].reindex(data.index)).coefficients["x"] == pytest.approx(
        0.801, abs=5e-4
    )


def test_a_dict_keeps_its_labels():
    assert list(lm("y ~ x", {"x": DATA["x"], "y": NAMED["y"]}).residuals.index) == list("abcde")


def test_a_start_in_another_order_than_the_columns_is_refused():
    X, start = DATA[["x", "w"]], pd.Series({"w": 1.0, "x": 2.0})
    with pytest.raises(ValueError, match="index of start"):
        gradient_descent(X, DATA["y"], start=start)
    for usable in (start[::-1], pd.Series([2.0, 1.0]), pd.Series({"slope": 2.0, "w": 1.0})):
        assert gradient_descent(X, DATA["y"], start=usable).path[0].tolist() == [2, 1]
