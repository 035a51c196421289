"""Scripts that read, write and move about, in a project that must come through unchanged."""

import shutil
from pathlib import Path

import pytest

import parity
from parity.studies.scripts.inputs import FOLDER_LIMIT

FILES = {"data/x.txt": "4", "out/old.txt": "precious", "log.txt": "one\n", "../above.txt": "9"}
IMPORTS = "import os, shutil\nfrom pathlib import Path\n"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    folder = tmp_path / "project"
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    monkeypatch.chdir(folder)
    return folder


def state():
    paths = Path.cwd().parent.rglob("*")
    return {
        path: path.is_file() and (path.read_bytes(), path.stat().st_mtime_ns, path.stat().st_mode)
        for path in paths
    }


def run(r_code, python_code, **options):
    """PROJECT stands for the project's absolute path."""
    for name, code in (("a.R", r_code), ("b.py", IMPORTS + python_code)):
        Path(name).write_text(code.replace("PROJECT", str(Path.cwd())))
    before = state()
    with parity.collect(""):
        outcome = parity.scripts("a.R", "b.py", **options)
    assert state() == before
    return outcome


@pytest.mark.parametrize("prefix", ["", "PROJECT/"])
def test_changes_to_files_are_seen_by_the_script_alone(prefix):
    outcome = run(
        """
        unlink("@out", recursive = TRUE); dir.create("@out"); dir.create("@new/deep", recursive = TRUE)
        left <- file.exists("@out/old.txt"); made <- dir.exists("@new/deep")
        cat("two\n", file = "@log.txt", append = TRUE); lines <- readLines("@log.txt")
        file.rename("@data/x.txt", "@new/y.txt"); moved <- sqrt(scan("@new/y.txt"))
        file.copy("@new/y.txt", "@data"); file.remove("@../above.txt")
        con <- file("@a.R"); writeLines("", con); close(con)
        saveRDS(5, "@new/v.rds"); back <- readRDS("@new/v.rds")
        pdf("@plot.pdf"); plot(1); dev.off(); foreign::write.dta(cars, "@b.py")
        write.csv(data.frame(v = 1.5), "@new/deep/t.csv")
        """.replace("@", prefix),
        """if True:
        import pandas as pd
        shutil.rmtree("@out"); os.mkdir("@out"); os.makedirs("@new/deep")
        left = Path("@out/old.txt").exists(); made = os.path.isdir("@new/deep")
        with open("@log.txt", "a") as log: print("two", file=log)
        lines = Path("@log.txt").read_text().split()
        os.rename("@data/x.txt", "@new/y.txt"); moved = int(open("@new/y.txt").read()) ** 0.5
        shutil.copy2("@new/y.txt", "@data"); os.remove("@../above.txt"); Path("@a.R").touch()
        pd.DataFrame({"v": [5]}).to_parquet("@b.py"); back = pd.read_parquet("@b.py").v[0]
        pd.DataFrame({"v": [2.5]}).to_csv("@new/deep/t.csv")
        """.replace("@", prefix),
    )
    assert {"left", "made", "lines", "moved", "back"} < outcome.comparisons.keys()
    assert outcome.differing == ["new/deep/t.csv"]


@pytest.mark.parametrize(
    ("folder", "file"),
    [
        ("C:\\\\Users\\\\someone\\\\Documents", "data/x.txt"),
        ("/Users/someone/study/data", "x.txt"),
        ("~/no such folder/project", "data/x.txt"),
        ("PROJECT/data", "x.txt"),
        ("data", "x.txt"),
    ],
)
def test_a_move_to_any_folder_stays_in_the_copy(folder, file):
    assert run(
        f'rm(list = ls()); setwd("{folder}"); root <- sqrt(scan("{file}")); cat(1, file = "{file}")',
        f'os.chdir("{folder}"); root = int(open("{file}").read()) ** 0.5; open("{file}", "w").write("1")',
    ).comparisons["root"]


def test_habits_of_an_interactive_session():
    outcome = run(
        """
        setwd(dirname(rstudioapi::getActiveDocumentContext()$path)); install.packages("MASS")
        rm(list = ls(all.names = TRUE)); graphics.off(); options(digits = 3, OutDec = ",", warn = 2)
        attach(cars); View(cars); x11(); plot(speed, dist); sink("log.txt"); print(1)
        c <- max(speed) / 2; list <- 1; q("no"); c <- 0
        """,
        "c = 12.5; list = 1; open('log.txt', 'w').write('1'); exit(); c = 1",
    )
    assert (outcome.ok, list(outcome.comparisons)) == (True, ["c", "list"])


def test_links_lead_to_copies(project):
    (project.parent / "store").mkdir()
    (project.parent / "store/y.txt").write_text("16")
    Path("linked").symlink_to(project.parent / "store")
    Path("circle").symlink_to(project)
    assert run(
        "root <- sqrt(scan('linked/y.txt')); cat(1, file = 'linked/y.txt'); unlink('circle/log.txt')",
        "root = int(open('linked/y.txt').read()) ** 0.5; os.remove('linked/y.txt')",
    )


def test_devices_profiles_modes_and_archives_stay_in_the_copy():
    Path("helper.py").write_text(
        "import pandas as pd, pyarrow as pa, pyarrow.csv, pyarrow.feather, pyarrow.parquet as pq\n"
        "def save(to):\n"
        "    frame = pd.DataFrame({'v': [4]}); table = pa.table(frame)\n"
        "    frame.to_parquet(to + 'log.txt'); frame.to_parquet(path=to + 'parts', partition_cols=['v'])\n"
        "    pq.write_table(table, to + 't'); pa.feather.write_feather(frame, to + 'f')\n"
        "    pa.csv.write_csv(table, to + 'c'); frame.to_feather(to + 'g'); frame.to_orc(to + 'o')\n"
        "    return pd.read_parquet(to + 'log.txt').v[0] + pq.read_table(to + 't')['v'][0].as_py()"
    )
    assert run(
        """
        cairo_ps("PROJECT/log.txt"); plot(1); dev.off()
        Rprof("PROJECT/out/old.txt"); Rprof(NULL); cat(1, file = "file://PROJECT/new.txt")
        Sys.chmod("PROJECT/data/x.txt", "400"); Sys.setFileTime("PROJECT/data/x.txt", "2020-01-01")
        tar("PROJECT/a.tar", "data"); untar("PROJECT/a.tar", exdir = "PROJECT/out", tar = "internal")
        total <- sqrt(64)
        """,
        "import helper; total = helper.save('PROJECT/'); os.chmod('PROJECT/data/x.txt', 0o400)\n"
        "os.mkfifo('PROJECT/pipe')",
    )


def test_links_that_a_script_makes_lead_to_copies():
    outcome = run(
        """
        file.symlink("PROJECT/log.txt", "soft"); writeLines("9", "soft")
        soft <- sqrt(scan("PROJECT/log.txt"))
        file.symlink("PROJECT/data", "folder"); old <- sqrt(scan("folder/x.txt")); unlink("folder/x.txt")
        file.symlink("PROJECT/absent", "PROJECT/far"); cat(25, file = "PROJECT/far")
        far <- scan("PROJECT/far")
        file.link("PROJECT/out/old.txt", "hard"); cat(1, file = "hard"); file.link("a.R", "PROJECT/other")
        unlink("soft"); kept <- scan("PROJECT/log.txt")
        """,
        """if True:
        def number(path): return int(Path(path).read_text())
        os.symlink("PROJECT/log.txt", "soft"); Path("soft").write_text("9")
        soft = number("PROJECT/log.txt") ** 0.5
        Path("folder").symlink_to("PROJECT/data"); old = number("folder/x.txt") ** 0.5
        os.remove("folder/x.txt")
        os.symlink("PROJECT/absent", "PROJECT/far"); Path("PROJECT/far").write_text("25")
        far = number("PROJECT/far")
        os.link("PROJECT/out/old.txt", "hard"); Path("hard").write_text("1"); os.link("a.R", "PROJECT/other")
        os.remove("soft"); kept = number("PROJECT/log.txt")
        """,
    )
    assert outcome.ok
    assert {"soft", "old", "far", "kept"} <= outcome.comparisons.keys()


def test_scripts_in_folders_of_their_own_find_their_helpers_and_data():
    Path("R").mkdir()
    Path("python").mkdir()
    Path("R/helpers.R").write_text("load <- function() scan('data/x.txt')")
    Path("R/a.R").write_text("source('R/helpers.R'); root <- sqrt(load())")
    Path("python/helpers.py").write_text("def load(): return int(open('../data/x.txt').read())")
    Path("python/b.py").write_text("from helpers import load; root = load() ** 0.5")
    before = state()
    assert list(parity.scripts("R/a.R", "python/b.py").comparisons) == ["root"]
    assert state() == before


def test_an_old_output_is_not_taken_for_the_ports():
    Path("t.csv").write_text('"v"\n1.5\n')
    outcome = run("a <- sqrt(4); write.csv(data.frame(v = 1.5), 't.csv', row.names = FALSE)", "a = 2")
    assert (list(outcome.comparisons), outcome.only_r) == (["a"], ["t.csv"])


def test_of_a_large_folder_only_what_is_named_is_copied():
    for number in range(FOLDER_LIMIT[0]):
        Path(f"out/{number}").touch()
    outcome = run("root <- sqrt(scan('data/x.txt'))", "root = 2")
    assert "only what a.R names was copied" in outcome.notes[0]
    with pytest.raises(parity.ParityError, match="lists a folder's files"):
        run("n <- length(list.files())", "n = 5")


@pytest.mark.parametrize("changed", ["a.R", "helpers.R", "data/x.txt"])
def test_a_recording_moves_with_its_project_and_goes_stale(project, monkeypatch, changed):
    Path("pyproject.toml").touch()
    Path("helpers.R").write_text("f <- sqrt")
    Path("a.R").write_text("source('helpers.R'); root <- f(scan('data/x.txt')); write.csv(root, 't.csv')")
    Path("b.py").write_text("root = 2; open('t.csv', 'w').write('x\\n2')")
    parity.scripts("a.R", "b.py", mode="record", recording="answers.json")

    monkeypatch.chdir(shutil.copytree(project, project.parent / "moved" / "again"))
    Path("b.py").write_text("root = 2; open('t.csv', 'w').write('x\\n3')")
    with parity.collect("") as report:
        assert parity.scripts("a.R", "b.py", mode="replay", recording="answers.json").differing == ["t.csv"]
    assert [check.source for check in report.checks] == ["replayed"] * 2

    Path(changed).write_text(f"{Path(changed).read_text()} ")
    with pytest.raises(parity.RecordingError, match=Path(changed).name):
        parity.scripts("a.R", "b.py", mode="replay", recording="answers.json")


def test_a_new_file_stales_the_recording_of_a_script_that_lists_its_folder():
    Path("pyproject.toml").touch()
    Path("a.R").write_text("write(1, 'data/own.txt'); n <- length(list.files('data')) * 1.5")
    Path("b.py").write_text("n = 3")
    for mode in ("record", "replay"):
        assert parity.scripts("a.R", "b.py", mode=mode, recording="answers.json").ok
    Path("data/new.txt").touch()
    with pytest.raises(parity.RecordingError, match=r"R found in .*data have changed"):
        parity.scripts("a.R", "b.py", mode="replay", recording="answers.json")
