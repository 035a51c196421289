"""Each page's Python runs as written, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

import parity

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# A block of code, and the failure shown under it, if it is meant to fail.
EXAMPLE = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\nMismatch: (.*?)^```)?", re.M | re.S)
HEADING = re.compile(r"^#+ (.*)", re.M)


def run(code, file, names, r):
    file.write_text(code, encoding="utf-8")  # trace reads the source
    exec(compile(code, file, "exec"), names)
    for name in re.findall(r"^def (test_\w+)", code, re.M):
        names[name](r)


def without_figures(line):
    """The last digits of a result differ between machines."""
    return re.sub(r"\s+", " ", re.sub(r"(\d\.\d{6})\d+|R 4\.\d\.\d", r"\1", line)).strip()


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in page.read_text("utf-8")], ids=lambda page: page.name
)
def test_the_examples_run_and_fail_as_shown(r, page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example", "r": r}
    for number, (code, shown) in enumerate(EXAMPLE.findall(page.read_text("utf-8"))):
        file = tmp_path / f"example_{number}.py"
        if shown:
            with pytest.raises(parity.Mismatch) as caught:
                run(code, file, names, r)
            said = [*map(without_figures, str(caught.value).splitlines())]
            assert [
                line for line in map(without_figures, shown.splitlines()) if line not in [*said, "..."]
            ] == []
        else:
            run(code, file, names, r)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = HEADING.findall(linked.read_text("utf-8"))
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
