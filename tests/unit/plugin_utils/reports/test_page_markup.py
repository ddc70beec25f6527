"""The page's markup. How a browser lays it out is tested in tests/integration/fleet/test_page.py."""

from html.parser import HTMLParser

import jinja2
from ansible import constants

from plugins.plugin_utils._reports.page import _template, render_page
from tests.unit.plugin_utils.reports.reports import HOSTILE, fleet_of, hostile_fleet, stuck


class Page(HTMLParser):
    def __init__(self, fleet, title="prod"):
        super().__init__()
        self.elements, self.texts = [], []
        self.feed(render_page(fleet, title))

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)


def test_cluster_text_stays_text():
    page = Page(hostile_fleet(), HOSTILE)
    assert {HOSTILE, f"west{HOSTILE}", f"no{HOSTILE}"} <= set(page.texts)
    assert [element for element in page.elements if element[0] == "img" or "planted" in str(element)] == []


def test_the_style_sheet_is_inside_the_page_and_is_not_escaped():
    assert any(".card > dl" in text and 'content: "";' in text for text in Page(fleet_of(stuck("prod"))).texts)


def test_a_blocked_pools_bar_shows_its_shares():
    report = stuck("prod")
    (pool,) = (pool for pool in report["pools"] if pool["name"] == "worker")
    pool.update(machine_count=8, updated_machine_count=4, unavailable_machine_count=3, degraded_machine_count=1)
    bar = [
        (attributes["class"], attributes["style"]) for tag, attributes in Page(fleet_of(report)).elements if tag == "i"
    ]
    assert bar == [("done", "width:50.0%"), ("broken", "width:25.0%"), ("degraded", "width:12.5%")]


def test_a_run_compiles_the_template_once_and_does_not_depend_on_keeping_it(tmp_path, monkeypatch):
    def in_a_new_fork(run_folder):
        monkeypatch.setattr(constants, "DEFAULT_LOCAL_TMP", str(run_folder))
        _template.cache_clear()
        return render_page(fleet, HOSTILE)

    fleet = hostile_fleet()
    monkeypatch.setattr("plugins.plugin_utils._reports.page._BYTECODE", tmp_path / "read-only")
    page = in_a_new_fork(tmp_path / "cannot-be-written")
    assert in_a_new_fork(tmp_path) == page
    monkeypatch.delattr(jinja2.Environment, "compile")
    assert in_a_new_fork(tmp_path) == page
