"""The HTML report, as a browser lays it out."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

from plugins.plugin_utils._reports.page import render_page
from tests.unit.plugin_utils.reports.reports import HOSTILE, fleet_of, hostile_fleet, report_of, stuck

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --allow-file-access-from-files --dump-dom"
)
# The report allows no script, so a page around it does the measuring.
FRAME = """<iframe src="report.html" width=420 height=800 onload="
const page = this.contentDocument, all = selector => [...page.querySelectorAll(selector)];
document.body.textContent = JSON.stringify({
  tags: [...new Set(all('*').map(element => element.localName))],
  links: all('[href], [src]').map(link => Boolean(page.querySelector(link.getAttribute('href')))),
  names: all('.overview th[scope=row]').map(cell => cell.textContent),
  bars: all('.overview tr:nth-child(2) i').map(i => [i.className, i.offsetWidth / i.parentNode.offsetWidth]),
  colours: all('.overview .badge').map(badge => getComputedStyle(badge).color),
  symptoms: all('.symptom').filter(symptom => symptom.offsetHeight).length,
  rows: all('.overview th[scope=row]').filter(cell => cell.checkVisibility()).length,
  height: page.documentElement.scrollHeight,
  overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
})"></iframe>"""


def seen(fleet, folder):
    (folder / "report.html").write_text(render_page(fleet, HOSTILE), encoding="utf-8")
    (folder / "frame.html").write_text(FRAME)
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    command = [CHROMIUM, *FLAGS.split(), *as_root, f"--user-data-dir={folder}/profile", f"file://{folder}/frame.html"]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=300, check=True).stdout
    return json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom, re.DOTALL)[1]))


@pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH, or its path in CHROMIUM")
@pytest.mark.thorough
def test_the_page_shows_bars_and_chains_and_cluster_text_stays_text(tmp_path):
    report = stuck("east")
    report["pools"][1].update(machine_count=4, updated_machine_count=2, degraded_machine_count=1)
    fleet = fleet_of(report, *hostile_fleet()["clusters"])

    page = seen(fleet, tmp_path)

    assert page["names"] == [cluster["cluster"] for cluster in fleet["clusters"]]
    assert not {"img", "script", "link", "iframe"} & set(page["tags"])
    assert set(page["links"]) == {True}
    assert dict(page["bars"]) == pytest.approx({"done": 0.5, "degraded": 0.25}, abs=0.02)
    assert len(set(page["colours"])) == len({cluster["status"] for cluster in fleet["clusters"]})
    assert (page["symptoms"], page["overflow"]) == (2, 0)


@pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH, or its path in CHROMIUM")
@pytest.mark.thorough
def test_the_page_of_500_clusters_is_no_longer_than_that_of_150_and_every_link_leads_somewhere(tmp_path):
    broken, calm = stuck("broken"), report_of("calm")
    small, large = (
        seen(fleet_of(*({**(calm if n % 5 else broken), "cluster": f"c{n:03}"} for n in range(size))), tmp_path)
        for size in (150, 500)
    )
    assert (large["rows"], large["overflow"], set(large["links"])) == (25, 0, {True})
    assert large["height"] == pytest.approx(small["height"], rel=0.05)
