"""What is compared, and what the verdict is. Each case is R's script, then Python's."""

import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

import parity
from parity.bundled import FIXTURES
from parity.cli import app

POSTS = Path(__file__).parents[2] / "examples" / "scripts"


@pytest.fixture(autouse=True)
def in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(r_code, python_code):
    Path("a.R").write_text(r_code, "utf-8")
    Path("b.py").write_text(python_code, "utf-8")


def run(r_code, python_code, **options):
    write(r_code, python_code)
    with parity.collect(""):
        return parity.scripts("a.R", "b.py", **options)


def command(*arguments):
    return CliRunner().invoke(app, ["scripts", *map(str, arguments)])


@pytest.mark.parametrize(
    ("post", "right", "wrong", "first"),
    [
        ("post1", "range(iterations)", "range(1, iterations)", "theta"),
        ("post1", "m = len(y)", "m = len(y) - 1", "m"),
        ("post2", "if any(", "if all(", "theta"),
    ],
)
def test_a_post_passes_until_a_mistake_is_planted(post, right, wrong, first):
    shutil.copytree(POSTS, ".", dirs_exist_ok=True)
    sound = command(f"{post}.R", f"{post}.py")
    assert (sound.exit_code, sound.output.splitlines()[-1]) == (0, "Parity holds")
    Path("wrong.py").write_text(Path(f"{post}.py").read_text().replace(right, wrong))
    result = command(f"{post}.R", "wrong.py")
    assert (result.exit_code, result.output.splitlines()[0]) == (1, f"First to differ: {first}")


@pytest.mark.parametrize("name", ["prostate.csv", "simulated.csv"])
def test_the_posts_read_the_projects_data(name):
    assert (POSTS / name).read_bytes() == (FIXTURES / name).read_bytes()


def test_a_test_gets_the_first_difference_in_rs_order():
    write(
        "out <- numeric(3); x <- c(1, 2, 4); s <- sd(x); for (i in 1:3) out[i] <- x[i] / s; extra <- 1",
        "x = [1, 2, 4]; s = (14 / 9) ** 0.5; out = [v / s for v in x]",
    )
    with pytest.raises(parity.Mismatch) as caught:
        parity.scripts("a.R", "b.py")
    text = str(caught.value)
    assert text.startswith("s: 1 of 1 value differs")
    assert "n instead of n - 1" in text
    assert text.endswith("Later in R's order, these differ too: out.\nOnly in R: extra.")


def test_names_are_paired_across_spellings_but_not_across_case():
    outcome = run(
        "n.high <- sqrt(1); lambda <- 2; maxIter <- 3; X <- 4; a.b <- 5; a_b <- 6; s <- list(p.value = 7)",
        "n_high = 1; lambda_ = 2; max_iter = 3; x = 0; a_b = 6; s = {'p_value': 7}",
    )
    assert list(outcome.comparisons) == ["n.high", "lambda", "maxIter", "a_b", "s"]
    assert (outcome.ok, outcome.only_r, outcome.only_python) == (True, ["X", "a.b"], ["x"])


def test_what_differs_for_no_fault_is_listed_and_left():
    outcome = run(
        "t0 <- Sys.time(); total <- 0; for (i in 1:3) total <- total + sqrt(i)\n"
        "here <- getwd(); gone <- NULL\n"
        "out <- 'r.txt'; cat('Done\n', file = out); took <- Sys.time() - t0; f <- function() 1; e <- 1",
        "import os, time\nfrom math import *\nt0 = time.time(); total = 0\n"
        "for i in range(3): total += sqrt(i + 1)\n"
        "here = os.getcwd(); gone = None; out = 'b.log'; open(out, 'w').close(); took = 0; f = lambda: 2",
    )
    assert (outcome.ok, list(outcome.comparisons)) == (True, ["total"])
    assert outcome.not_compared == {
        "t0": "read from the clock in R",
        "i": "a loop counter",
        "here": "a path",
        "gone": "NULL in R",
        "out": "a path",
        "took": "read from the clock in R",
    }


def test_every_kind_of_result_can_differ():
    outcome = run(
        "misspelt <- list(a = 1)$b; levels <- unique(c('b', 'a')); same <- unique(c(3, 1))\n"
        "x <- 100; steps <- 0; while (x > 1) { x <- x / 2; steps <- steps + 1 }\n"
        "assign('hidden', sqrt(2)); nested <- list(fit = lm(dist ~ speed, cars), sigma = 1.5)",
        "misspelt = 1; levels = {'a', 'c'}; same = {1, 3}; steps = 6; hidden = 2\n"
        "nested = {'fit': object(), 'sigma': 2.5}",
    )
    assert outcome.differing == ["misspelt", "levels", "steps", "hidden", "nested"]
    assert outcome.comparisons["same"].ok


def test_models_and_tests_are_compared_by_their_main_result():
    outcome = run(
        "d <- data.frame(x = c(1, 2, 4, 7, 8), y = c(1, 3, 2, 6, 11))\n"
        "fit <- lm(y ~ x, d); counts <- glm(y ~ x, poisson, d); line <- lm(y ~ x - 1, d)\n"
        "welch <- t.test(d$x, d$y); pooled <- t.test(d$x, d$y, var.equal = TRUE)",
        "import statsmodels.formula.api as smf; from scipy.stats import ttest_ind\n"
        "d = {'x': [1, 2, 4, 7, 8], 'y': [1, 3, 2, 6, 11]}\n"
        "fit = line = smf.ols('y ~ x', d).fit(); counts = smf.poisson('y ~ x', d).fit()\n"
        "welch = pooled = ttest_ind(d['x'], d['y'])",
    )
    assert list(outcome.comparisons) == ["d", "fit", "counts", "line", "welch", "pooled"]
    assert outcome.differing == ["line", "welch"]
    assert outcome.comparisons["welch"].title == "welch$p.value"


def test_the_variables_of_main_count():
    outcome = run(
        "main <- function() { s <- sd(1:3); print(s) }\nif (sys.nframe() == 0) main()",
        "import sys\ndef run():\n    s = 2\nif __name__ == '__main__':\n    sys.exit(run())",
    )
    assert outcome.differing == ["s"]


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ([], 1),
        (["--only", "same"], 0),
        (["--ignore", "near,zero", "--ignore", "axis"], 0),
        (["--only", "near", "--rtol", "1e-3"], 0),
        (["--only", "zero", "--rtol", "1e-3"], 1),
        (["--only", "zero", "--atol", "1e-12"], 0),
        (["--only", "axis", "--rule", 'axis: up_to="sign"'], 0),
        (["--only", "same,ours", "--map", "ours=theirs"], 1),
    ],
)
def test_options(options, status):
    write(
        "same <- sqrt(2); near <- 1.0001; zero <- 1e-17; axis <- c(0.6, -0.8); ours <- 1",
        "same = 2 ** 0.5; near = 1.0002; zero = 0.0; axis = [-0.6, 0.8]; theirs = 2",
    )
    assert command("a.R", "b.py", *options).exit_code == status


def test_a_hinted_rule_is_spelt_for_the_command():
    outcome = run("axis <- c(0.6, -0.8, 0.1) / 2", "axis = [-0.3, 0.4, -0.05]")
    assert """--rule 'axis: up_to="sign"'""" in outcome.notes[-1]


@pytest.mark.parametrize("text", ["weight kg,2020,\n1.5,2,\n3,4,\n", ",a\n1,2.5\n2,3\n"])
def test_the_names_that_each_reader_makes_up_are_the_same(text):
    Path("d.csv").write_text(text)
    assert run("d <- read.csv('d.csv')", "import pandas; d = pandas.read_csv('d.csv')")


def test_blank_text_cells_are_explained():
    Path("d.csv").write_text("a,b\n1,\n2,x\n")
    outcome = run("d <- read.csv('d.csv')", "import pandas; d = pandas.read_csv('d.csv')")
    assert outcome.differing == ["d"]
    assert "na.strings" in outcome.notes[0]


@pytest.mark.parametrize(
    ("r_code", "python_code", "options", "cause"),
    [
        ("a <- 1\nstop('boom')", "a = 1", [], "a.R failed at line 2: boom"),
        ("a <- 1; quit(status = 3)", "a = 1", [], "it quit with status 3"),
        ("a <- 1)", "a = 1", [], "a.R failed: a.R:1:7: unexpected ')'"),
        ("library(absent)", "a = 1", [], 'add "absent" to r-packages'),
        ("a <- 1; repeat {}", "a = 1", ["--timeout", "1"], "--timeout gives it longer"),
        ("a <- 1", "a = 1\n1 / 0", [], "b.py failed: ZeroDivisionError: division by zero (line 2)"),
        ("a <- 1", "a = 1; exit('no data')", [], "status 1\nno data"),
        ("a <- 1", "import os; a = 1; os._exit(0)", [], "before its variables were read"),
        ("a <- 1", "a = 1\nwhile True: pass", ["--timeout", "2"], "b.py failed: it was stopped"),
        ("a <- sqrt(2)", "b = 2 ** 0.5", [], '"--map a=b"'),
        ("n <- 10; a <- sqrt(n)", "n = 10; b = 3", [], "only inputs in common"),
        ("n <- 10; invisible(sapply(1:n, function(i) print(i^2)))", "n = 10", [], "only inputs in common"),
        ("rows <- which(FALSE)", "rows = []", [], "is empty"),
        ("a <- 1", "a = 2", ["--ignore", "a"], "no variable or table in common"),
        ("alpha <- 1", "alpha = 1", ["--only", "alpah"], "Did you mean 'alpha'?"),
        ("a <- b <- 1", "a = 1", ["--only", "a,b"], "only R has"),
        ("a <- 1", "a = 1", ["--map", "a"], "R_NAME=PYTHON_NAME"),
        ("a <- 1", "a = 1", ["--rtol", "-1"], "rtol must be"),
        ("a <- 1", "a = 1", ["--rule", "a: up_to=sign"], "A rule is a name and Python keywords"),
    ],
)
def test_no_verdict_is_status_2_with_its_cause_and_a_report(r_code, python_code, options, cause):
    write(r_code, python_code)
    result = command("a.R", "b.py", "--report", "out", *options)
    assert result.exit_code == 2
    assert cause in result.output
    assert json.loads(Path("out/report.json").read_bytes())["exit_status"] == 2


@pytest.mark.parametrize(
    "cleaning",
    [
        "d <- na.omit(d)",
        "d <- subset(d, abs(a) > 0)",
        "d <- d[order(-d$a, decreasing = TRUE, na.last = NA), , drop = FALSE]",
        "keep <- !is.na(d$a); d <- unique(d[keep, , drop = FALSE])",
        "tidy <- function(x) { return(stats::na.omit(x)) }; d <- tidy(d)",
    ],
)
def test_cleaned_inputs_are_a_result_only_where_r_goes_no_further(cleaning):
    start = f"d <- data.frame(a = c(1, 2, NA)); {cleaning}"
    assert run(start, "d = {'a': [1, 2]}")
    for rest in ("print(sd(d$a))", "s <- stats::sd(d$a)"):
        with pytest.raises(parity.ParityError, match="only inputs in common"):
            run(f"{start}; {rest}", "d = {'a': [1, 2]}")


def test_the_verdict_counts_the_results_that_were_not_compared():
    write(
        "d <- data.frame(v = c(3.5, 1.5, 2.5)); m <- mean(d$v); fit <- lm(v ~ 1, d); s <- sd(d$v); k <- 1\n"
        "ranked <- d[order(-d$v), , drop = FALSE]; write.csv(s, 'out.csv'); plot(d$v); print(round(m, 2))\n"
        "print(var(d$v))",
        "import pandas as pd; d = pd.DataFrame({'v': [3.5, 1.5, 2.5]}); m = 2.5; fit = [9.0]; extra = 1\n"
        "ranked = d.sort_values('v')",
    )
    result = command("a.R", "b.py")
    assert (result.exit_code, result.output.splitlines()[-1]) == (0, "Parity holds, with 5 not run")
    for name in ("fit", "s", "out.csv", "ranked (the order of the rows)", "what R prints at line 3"):
        assert f"  {name}: R's result was not compared" in result.output


def test_a_call_without_its_brackets_differs_but_a_functions_own_name_does_not():
    outcome = run(
        "x <- c(2.5, 9, 4); s <- sd(x); top <- max(x); mean <- mean(x); rmse <- sqrt(2); loss <- sqrt(3)",
        "import numpy as np; from numpy import mean; x = np.array([2.5, 9, 4]); s, top = x.std, np.max\n"
        "def rmse(): pass\nloss = lambda: 1",
    )
    assert (outcome.differing, list(outcome.gaps)) == (["s", "top"], ["mean", "rmse", "loss"])
    assert "brackets" in str(outcome.comparisons["s"])


@pytest.mark.parametrize(("encoding", "status"), [("utf-8-sig", 0), ("cp1252", 2), ("utf-16", 2)])
def test_a_script_saved_on_windows(encoding, status):
    write("", "unit = '\u00b5g'; n = 2")
    Path("a.R").write_bytes("unit <- '\u00b5g'\r\nn <- nchar(unit)\r\n".encode(encoding))
    result = command("a.R", "b.py")
    assert (result.exit_code, "UTF-8" in result.output) == (status, status == 2)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (["b.py", "a.R"], "give the R script first"),
        (["a.R", "c.py"], "There is no c.py"),
        (["a.R", "."], "not a file"),
        (["a.Rmd", "b.py"], "is a notebook"),
    ],
)
def test_wrong_files(files, cause):
    write("a <- 1", "a = 1")
    Path("a.Rmd").touch()
    result = command(*files)
    assert (result.exit_code, cause in result.output) == (2, True)
