import socket

import requests

from translation_pipeline_tests.project import wait_for


def unused_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until_up(process, url):
    def answers():
        assert process.poll() is None, process.printed()
        try:
            return requests.get(url, timeout=30).ok
        except requests.ConnectionError:
            return False

    wait_for(answers, 200)
