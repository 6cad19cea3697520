"""The HTML report, in a real browser."""

import shutil

import pytest
from playwright.sync_api import sync_playwright
from report.samples import HOSTILE_NAMES, finding, gated, hostile_report, node, report, webgpu_report
from support import missing

from dmlcheck.report.formats import render
from dmlcheck.results import Report
from dmlcheck.text import printable

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not program:
        missing("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report. No page may log an error or ask for anything but itself."""
    file, pages, errors, requests = tmp_path / "report.html", [], [], []

    def show(*reports, bypass_csp=False):
        page = browser.new_page(viewport={"width": 1200, "height": 900}, bypass_csp=bypass_csp)
        pages.append(page)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("request", lambda request: requests.append(request.url))
        file.write_text(render("html", gated(*reports)), encoding="ascii")
        page.goto(file.as_uri())
        return page

    yield show
    for page in pages:
        page.close()
    assert errors == []
    assert set(requests) == {file.as_uri()}


def test_the_culprit_is_drawn_between_its_neighbours(show):
    nodes = (node("a", op="Relu"), node("b", 1, attributes="axis=1"), node("c", 2, op="Add"))
    page = show(report(finding("b", "c"), nodes=nodes))
    assert (
        page.inner_text("h1")
        == "model.onnx is expected to fail on DirectML (onnxruntime 1.24, GPU): 1 error."
    )
    assert page.locator(".finding .box b").all_inner_texts() == ["Relu", "MatMul", "Add"]
    assert page.locator(".finding .arrow").all_inner_texts() == ["float32[1,8]"] * 2
    assert page.inner_text(".finding .centre code") == "axis=1"
    page.select_option(".picker select", "c")
    assert page.inner_text(".finding .centre b") == "Add"


def test_the_map_colours_each_node_by_its_placement_and_marks_the_crossing(show):
    page = show(report())
    pixel = "(canvas, x) => [...canvas.getContext('2d').getImageData(x, 18, 1, 1).data].join()"
    first, second, crossing, third = (page.eval_on_selector("canvas", pixel, x) for x in (28, 58, 67, 88))
    assert first == second
    assert len({second, crossing, third}) == 3
    page.click("canvas", position={"x": 88, "y": 18})
    assert page.inner_text(".map .caption") == "MatMul c: CPU fallback"
    assert "no kernel" in page.inner_text(".inspector .centre")


def test_only_a_device_run_has_a_plot_and_its_failure_lies_above_the_tolerance(show):
    assert show(report()).locator(".plot").count() == 0
    page = show(webgpu_report())
    assert "finding on WebGPU, not DirectML (1)" in page.inner_text(".legend")
    assert "measured on WebGPU" in page.inner_text(".plot h2")
    failed, limit, passed = (
        float(page.get_attribute(f".plot {mark}", height))
        for mark, height in ((".failed", "cy"), (".limit", "y1"), (".passed", "cy"))
    )
    assert failed < limit < passed


def test_six_thousand_nodes_stay_a_small_page_and_can_all_be_found(show):
    nodes = tuple(node(f"/layer{i}/node", i, placement="dml" if i % 100 else "cpu") for i in range(6000))
    page = show(report(finding("/layer5999/node"), nodes=nodes))
    assert page.locator("*").count() < 2000
    assert page.locator("canvas").bounding_box()["height"] < 300
    page.click(".more")
    assert page.locator(".nodes tbody tr").count() == 200
    page.select_option(".filters select", "Predicted: CPU fallback")
    assert page.inner_text("output") == "60 of 6,000"
    page.select_option(".filters select", "All nodes")
    page.fill(".filters input", "LAYER5999 matmul")
    assert page.locator(".path").all_inner_texts() == ["/layer5999/node"]
    page.click(".path")
    assert "/layer5998/node" in page.inner_text(".nodes .drawing")


def test_names_stay_text_even_without_the_content_security_policy(show):
    page = show(*map(hostile_report, HOSTILE_NAMES), bypass_csp=True)
    assert page.evaluate("window.hacked") is None
    assert page.locator("img").count() == 0
    assert page.locator(".path").all_text_contents() == list(map(printable, HOSTILE_NAMES))


def test_several_models_start_with_a_table_and_fit_a_phone(show):
    page = show(report(finding("a")), report(nodes=()), webgpu_report(), Report.unreadable("x.onnx", "empty"))
    verdicts = ["expected-to-fail", "no-known-issue", "no-known-issue", "unreadable"]
    assert page.locator("nav .badge").all_inner_texts() == verdicts
    page.set_viewport_size({"width": 380, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 380


def test_the_charts_show_time_and_memory_and_every_count_of_transfers_agrees(show):
    nodes = (
        node("a", op="Conv", alive_bytes=2048),
        node("b", 1, op="Det", placement="cpu", copies=2, alive_bytes=3 * 2**20),
        node("c", 2, copies=1),
    )
    page = show(report(nodes=nodes, crossings=3, cpu_seconds={"a": 0.003, "b": 0.001}))
    assert page.locator(".profile .title").all_text_contents() == [
        "Time on this CPU: 4 ms in all, 1 ms in fallbacks",
        "Values alive at once: 3.0 MiB at the peak",
        "Data transfers between the CPU and the device: 3",
    ]
    assert "3 data transfers" in page.inner_text("header")
    assert "data transfer (3)" in page.inner_text(".legend")
    page.click(".profile svg")
    assert page.inner_text(".profile .caption") == "Det b: 1 ms on this CPU, 3.0 MiB alive"
    assert page.inner_text(".profile .centre b") == "Det"
