"""The manual's examples run, and its links lead somewhere."""

import re
import runpy
import shlex
from pathlib import Path

import pytest
import sklearn
from matplotlib import pyplot

import antlearn
from antlearn import evaluators, learners, plots
from antlearn.cli import main

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
}


def python_of(page):
    """The shell commands of the worked example become calls of the command line."""
    for language, code in re.findall(r"```(python|sh)\n(.*?)```", PAGES[page], re.DOTALL):
        if language == "python":
            yield code
        elif page == "docs/example.md":
            words = shlex.split(code.replace("\\\n", ""))[1:]
            yield f"from antlearn.cli import main\nassert main({words}) == 0"


@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if "```python" in text])
def test_the_examples_of_a_page_run_as_one_script(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script = tmp_path / "example.py"
    script.write_text("\n".join(python_of(page)), encoding="utf-8")
    # test_processes.py starts a Dask cluster, which takes long. Here its example only imports.
    with sklearn.config_context():
        runpy.run_path(str(script), run_name=None if page == "docs/dask.md" else "__main__")
    pyplot.close("all")


@pytest.mark.parametrize("page", PAGES)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_reference_has_every_public_name_and_option():
    names = [name for module in (antlearn, evaluators, learners, plots) for name in module.__all__]
    kinds = antlearn.AntPanelClassifier, antlearn.AntSVC, antlearn.AntStackingClassifier
    names += [name for kind in kinds for name in kind().get_params()]
    assert [name for name in names if f"`{name}`" not in PAGES["docs/reference.md"]] == []


@pytest.mark.parametrize(
    "command", ["panel", "select", "stack", "discover", "predict", "evaluate", "export"]
)
def test_the_command_line_page_has_every_flag(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    flags = set(re.findall(r"--[a-z-]+", capsys.readouterr().out))
    assert flags <= set(re.findall(r"--[a-z-]+", PAGES["docs/command-line.md"]))
