"""Variables that loops leave. In each case, `@` is the variable."""

import pytest

import parity

SEARCH = "for (@ in seq_along(x)) if (x[@] > 3) break"
DOUBLE = "for (@ in 1:100) if (2^@ > 1000) break"
HALVE = "@ <- 0; e <- 1; while (@ < 100) { @ <- @ + 1; e <- e / 2; if (e < 1e-3) break }"
WALK = "@ <- 1; while (@ <= 4) { x[@]; @ <- @ + 1 }"
TALLY = "@ <- 1; e <- 1; repeat { e <- e / 2; @ <- @ + 1; if (e < 1e-3) break }"
HALVING = "e = 1\nfor @ in range({}):\n e /= 2\n if e < {}: break"

# By variable: the verdict, R's code and Python's
CASES = {
    "balance": ("differs", "@ <- 100; while (@ > 30) @ <- @ - 7", "@ = -999"),
    "balance_by_1": ("differs", "@ <- 100; while (@ > 30) @ <- @ - 7", "@ = 99\nwhile @ > 30: @ -= 7"),
    "sound_balance": ("agrees", "@ <- 100; while (@ > 30) @ <- @ - 7", "@ = 100\nwhile @ > 30: @ -= 7"),
    "typed": ("differs", HALVE, "@ = 99"),
    "typed_by_1": ("differs", HALVE, "@ = 9"),
    "from_0": ("agrees", HALVE, HALVING.format("100", 1e-3)),
    "from_1": ("agrees", HALVE, HALVING.format("1, 101", 1e-3)),
    "pass_more": ("differs", HALVE, HALVING.format("100", 5e-4)),
    "pass_fewer": ("differs", HALVE, HALVING.format("1, 101", 2e-3)),
    "best": ("differs", "@ <- min(x)", "for @ in x: pass"),
    "last": ("differs", "for (@ in x) NULL", "@ = 0"),
    "found": ("agrees", SEARCH, "for @, v in enumerate(x):\n if v > 3: break"),
    "found_late": ("differs", SEARCH, "for @ in range(4):\n if x[@] > 5: break"),
    "found_early": ("differs", SEARCH, "for @ in range(1, 5):\n if x[@ - 1] > 2: break"),
    "looked_up": ("left", SEARCH, "@ = x.index(4)"),
    "power": ("agrees", DOUBLE, "for @ in range(100):\n if 2**@ > 1000: break"),
    "low_power": ("differs", DOUBLE, "for @ in range(1, 101):\n if 2**@ > 500: break"),
    "index": ("agrees", WALK, "@ = 0\nwhile @ < 4: x[@]; @ = @ + 1"),
    "index_as_for": ("agrees", WALK, "for @ in range(4): x[@]"),
    "index_short": ("differs", WALK, "@ = 0\nwhile @ < 3: x[@]; @ += 1"),
    "backwards": (
        "left",
        "for (@ in 4:1) if (x[@] > 5) break",
        "for @ in range(3, -1, -1):\n if x[@] > 5: break",
    ),
    "tally": ("differs", TALLY, "@ = 0; e = 1\nwhile e >= 1e-3: e /= 2; @ += 1"),
    "spent": ("left", "for (@ in 1:4) NULL", "for @ in range(4): pass"),
    "reused": ("left", f"for (@ in 1:4) NULL; {DOUBLE}", "for @ in range(4): pass"),
    "element": ("differs", "for (@ in x) if (@ > 3) break", "for @ in x:\n if @ > 2: break"),
}


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    folder = tmp_path_factory.mktemp("loops")
    for at, (file, start) in enumerate([("a.R", "x <- c(1, 3, 4, 9)"), ("b.py", "x = [1, 3, 4, 9]")], 1):
        lines = (case[at].replace("@", name) for name, case in CASES.items())
        (folder / file).write_text("\n".join([start, *lines]))
    with parity.collect(""):
        return parity.scripts(folder / "a.R", folder / "b.py", mode="live")


@pytest.mark.parametrize("name", CASES)
def test_a_count_is_judged_by_its_passes(outcome, name):
    verdict = "left" if name in outcome.not_compared else outcome.comparisons[name].verdict
    assert verdict == CASES[name][0]


def test_a_shift_is_shown_and_so_is_a_doubt(outcome):
    assert outcome.comparisons["found"].title == "found (Python's found + 1)"
    assert outcome.gaps.keys() & CASES.keys() == {"looked_up", "backwards", "reused"}
