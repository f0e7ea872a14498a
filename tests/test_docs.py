import inspect
import re
from pathlib import Path

import matplotlib
import pytest

import pyshape as ps

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_code_runs_and_its_links_lead_somewhere(page, tmp_path, monkeypatch):
    text = page.read_text(encoding="utf-8")
    links = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []

    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    namespace = {"__name__": "docs"}
    for block in re.findall(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        exec(compile(block, str(page), "exec"), namespace)


@pytest.mark.parametrize("name", ps.__all__)
def test_every_public_name_is_documented(name):
    value = getattr(ps, name)
    members = vars(value) if inspect.isclass(value) else {}
    methods = [getattr(value, key) for key in members if not key.startswith("_")]
    assert value.__doc__
    assert [
        m for m in methods if (inspect.isroutine(m) or isinstance(m, property)) and not m.__doc__
    ] == []
    if inspect.isfunction(value):
        assert "Parameters\n" in value.__doc__
        assert [p for p in inspect.signature(value).parameters if p not in value.__doc__] == []
