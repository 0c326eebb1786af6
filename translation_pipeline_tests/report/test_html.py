import html
import re
from xml.etree import ElementTree

import pytest

from translation_pipeline.dispatch.stats import Moment
from translation_pipeline.errors import ServerError
from translation_pipeline.report import charts
from translation_pipeline_tests.cli.commands import FLAGGED, mixed_texts
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import polish, translate


def page(project):
    return (project.output / "_runs" / f"{project.reports()[-1]['run_id']}.html").read_text()


def test_the_page_shows_time_reasons_and_samples_and_corpus_text_stays_text(project):
    project.add_refiner()
    hostile = "See </div></td><script>alert(1)</script> and <img src=x> in the garden."
    project.shard("<b>.parquet", [hostile, *mixed_texts(project)])
    project.run()

    shown = page(project)

    source, samples = sentences(1)[0], shown.partition('id="samples"')[2]
    cells = [html.unescape(cell) for cell in re.findall(r'<div class="text"[^>]*>(.*?)</div>', samples, re.S)]
    assert cells[0] == hostile and cells[3:6] == [source, translate(source), polish(translate(source))]
    assert FLAGGED in cells
    drawn = {text for svg in re.findall(r"<svg.*?</svg>", shown, re.S) for text in ElementTree.XML(svg).itertext()}
    assert {"draft: queue", "draft: start-up", "refine: translating", "refine: teardown", "echo", "empty"} <= drawn
    assert not re.search(r"<(script|img|link|b>\.)|https?:|url\(", shown)


def test_a_run_with_nothing_to_do_draws_nothing(project):
    project.run()

    assert "succeeded" in page(project) and "<svg" not in page(project)


def test_a_failed_run_has_a_page_that_says_why(project):
    project.server.script(start="die")
    project.shard("a.parquet", sentences(1))
    with pytest.raises(ServerError):
        project.run()

    assert "the weights are unreadable" in page(project)


@pytest.mark.parametrize("step", [0.25, 1000])
def test_the_timeline_is_drawn_as_a_rate_with_slots_and_memory(project, step):
    report = project.run()
    draft = report.stages["draft"]
    # 400 tokens a second, in batches.
    draft.timeline = [Moment(step * index, round(400 * step * (index - index % 8)), 8, None) for index in range(401)]

    heights = set(ElementTree.XML(charts.token_rate(report)).find(".//path").get("d").split()[2::3])
    assert len(heights) == 1 and ">400<" in charts.token_rate(report)
    assert charts.slots_in_use(report) and charts.gpu_memory(report) is None
    draft.timeline = [Moment(0, 0, 0, 1.5), Moment(step, 0, 0, 80)]
    assert charts.gpu_memory(report) and charts.token_rate(report) is None


def test_every_reason_gets_a_sample_whose_doubted_segment_is_shown_however_long_its_text(project):
    wrong = "橋の近くのフェリーは週に77日、正午に出ます。"
    project.server.script({"contains": "parrot", "reply": "{text}"}, {"contains": "ferry", "reply": wrong})
    project.set(max_flagged_share=1)
    chat = [{"role": "user", "content": "Go home."}, {"role": "assistant", "content": "\n\n".join(sentences(30))}]
    chat.append({"role": "user", "content": "The ferry near the bridge leaves at noon on 2 days of the week."})
    project.shard("a.parquet", [*([{"role": "user", "content": FLAGGED}] for _ in range(7)), chat])

    *echoes, last = project.run().samples

    assert len(echoes) == 5 and last.row == 7
    assert last.source.startswith("[user] Go home.\n\n[assistant] The") and "ferry" not in last.source
    (doubt,) = last.doubts
    assert "ferry" in doubt.source and doubt.translation == wrong and "77" in doubt.reasons[0]
    assert doubt.source in page(project).partition('id="bad-rows"')[2].partition("</table>")[0]


def test_a_doubt_that_both_sides_of_a_pair_share_is_shown_once(project):
    mixed_texts(project)
    project.set(columns=["chosen", "rejected"])
    project.shard("a.parquet", chosen=[[FLAGGED, "Go home."]], rejected=[[FLAGGED, "Stay here."]])

    assert [[doubt.source for doubt in sample.doubts] for sample in project.run().samples] == [[FLAGGED], []]
