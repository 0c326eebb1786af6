import pytest

from translation_pipeline.report.advice import advice
from translation_pipeline.report.model import StageReport
from translation_pipeline.settings import ServerSettings

WELL_FED = {"tokens_counted": True, "translating_seconds": 60, "requests": 900, "slots": 8, "gpu_seconds": 99}
WELL_FED |= {"client_cpu_share": 0.1, "slot_occupancy": 0.99, "server_running_mean": 8, "server_waiting_mean": 0}


@pytest.mark.parametrize(
    ("figures", "settings", "said"),
    [
        ({}, {}, "Every slot was busy"),
        ({"client_cpu_share": 0.97}, {}, "The client was the limit"),
        ({"slot_occupancy": 0.4}, {}, "underfed: its slots were 40% busy"),
        ({}, {"concurrency": 1}, "underfed: concurrency is 1, of 8"),
        ({"server_running_mean": 3, "server_waiting_mean": 5}, {}, "queued inside the server"),
        ({"tokens_counted": False, "requests": 3}, {}, "no token counts"),
    ],
)
def test_the_report_names_the_limit(figures, settings, said):
    (line,) = advice(StageReport.model_construct(**WELL_FED | figures), ServerSettings(**settings))

    assert said in line
