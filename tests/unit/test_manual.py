"""The manual's links lead somewhere, and its configs are valid."""

import re

import pytest
import yaml

from harness import ROOT
from worldgauge.benchmarks.config import validate

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose(page)) if "://" not in link]


def broken_links(page):
    broken = []
    for link in links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    return broken


@each_page
def test_every_link_resolves(page):
    assert broken_links(page) == []


def test_a_missing_page_or_heading_is_found(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("## 1. What `x` needs\n[a](#1-what-x-needs) [b](a.md#code) [c](gone.md)\n```\n# code\n```\n")
    assert broken_links(page) == ["a.md#code", "gone.md"]


def test_the_readme_leads_to_every_page():
    assert {str(page.relative_to(ROOT)) for page in PAGES[1:]} <= set(links(ROOT / "README.md"))


@each_page
def test_every_yaml_block_is_a_valid_config(page):
    for block in re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL):
        validate(yaml.safe_load(block), f"A config in {page.name}")
