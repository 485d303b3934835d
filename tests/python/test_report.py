import html
import json
import re

import pytest
from labtool.report_page import report_page
from support import ROOT, lab, needs, result, run

NASTY = "</pre><script>document.title='run'</script><img src=x>" + "w" * 400
MEASURE = """<iframe src="report.html" style="width: %dpx; border: 0" onload="
  const page = this.contentDocument, all = s => [...page.querySelectorAll(s)];
  const outside = t => { const a = t.getBoundingClientRect(),
                               b = t.ownerSVGElement.getBoundingClientRect();
                         return a.left < b.left - 1 || a.right > b.right + 1; };
  document.body.textContent = JSON.stringify({
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    active: all('script, img, link').length, text: page.body.textContent,
    charts: all('svg').filter(s => s.getBoundingClientRect().width > 250).length,
    clipped: all('svg text').filter(outside).map(t => t.textContent)});"></iframe>"""


@needs("chromium")
@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_in_a_browser(cpu, width, tmp_path):
    recording = ROOT / "solutions/reference/h200.json"
    results = {
        run["lab"]: result(cpu, run["lab"], "--show", recording)
        for run in json.loads(recording.read_text())["labs"]
    }
    results["02_hello_kernel"]["tasks"][0]["printed"] = NASTY
    (tmp_path / "report.html").write_text(
        report_page(results | {"09_broken": NASTY}, "A student", "a host", "today")
    )
    (tmp_path / "measure.html").write_text(MEASURE % width)
    flags = [
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        "--allow-file-access-from-files",
        f"--user-data-dir={tmp_path}/profile",
    ]
    dom = run("chromium", *flags, "--dump-dom", (tmp_path / "measure.html").as_uri()).stdout
    seen = json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom, re.DOTALL)[1]))
    assert (seen["overflow"], seen["active"], seen["clipped"]) == (0, 0, [])
    assert seen["charts"] == 7 and seen["text"].count(NASTY) == 2
    assert all(
        words in seen["text"] for words in ("NVIDIA H200", "GB/s", "time (ms)", "bytes (log scale)")
    )


def test_the_command_writes_one_page_and_spares_other_files(cpu, tmp_path):
    for _ in range(2):
        assert lab("report", "6", "--backend=cpu", cwd=tmp_path).returncode == 0
    page = (tmp_path / "report.html").read_text()
    assert (
        "CPU backend" in page
        and "what may overlap; not measured" in page
        and "http" not in page.replace("http-equiv", "")
    )
    (tmp_path / "mine.cu").write_text("my work")
    assert lab("report", "6", "--out", tmp_path / "mine.cu").returncode == 2
    assert (tmp_path / "mine.cu").read_text() == "my work"
