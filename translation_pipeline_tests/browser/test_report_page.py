import pytest

from translation_pipeline_tests.cli.commands import mixed_texts
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import polish, translate

pytestmark = pytest.mark.browser
HOSTILE = "See <script>document.title = 'taken'</script> and <img src=x onerror=alert(1)> in the garden."


@pytest.fixture
def file(project):
    """It comes before `page`, whose event loop would be in the run's way."""
    project.add_refiner()
    project.refiner.script(polish=True, delay=0.2)
    project.shard("a.parquet", [HOSTILE, *mixed_texts(project), *sentences(80, first=10)])
    return project.output / "_runs" / f"{project.run().run_id}.html"


def test_the_report_opens_alone_with_charts_and_samples_side_by_side(file, page):
    fetched, complaints = [], []
    page.on("request", lambda request: fetched.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))

    page.goto(file.as_uri())

    assert (fetched, complaints) == ([file.as_uri()], [])
    assert page.title().endswith("succeeded") and page.locator("script, img").count() == 0
    for title in ("Where the time went", "tokens per second", "Slots in use", "by reason"):
        assert page.locator("figure", has_text=title).locator("svg").bounding_box()["height"] > 50
    rows = page.locator("#samples tbody tr")
    assert rows.first.locator(".text").first.inner_text() == HOSTILE
    source, cells = sentences(1)[0], rows.nth(1).locator(".text")
    assert cells.all_inner_texts() == [source, translate(source), polish(translate(source))]
    assert len({cell.bounding_box()["y"] for cell in cells.all()}) == 1


def test_tables_and_charts_stay_readable_on_a_phone(file, page):
    page.set_viewport_size({"width": 390, "height": 800})

    page.goto(file.as_uri())

    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.evaluate("[...document.querySelectorAll('.box')].every(box => box.scrollWidth <= box.clientWidth)")
    assert min(cell.bounding_box()["width"] for cell in page.locator(".texts .text").all()) > 300
    sizes = page.evaluate(
        "[...document.querySelectorAll('svg text')].map(text => "
        "parseFloat(getComputedStyle(text).fontSize) * text.ownerSVGElement.getScreenCTM().a)"
    )
    assert min(sizes) >= 12
    for chart in page.locator("svg").all():
        frame, labels = chart.bounding_box(), [text.bounding_box() for text in chart.locator("text").all()]
        assert max(box["y"] + box["height"] for box in labels) <= frame["y"] + frame["height"]
