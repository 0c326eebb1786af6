import pytest

from translation_pipeline.serving.sockets import is_loopback


@pytest.mark.parametrize("host", ["127.0.0.1", "127.8.0.1", "localhost", "LocalHost", "[::1]"])
def test_this_machines_own_addresses_are_loopback(host):
    assert is_loopback(f"http://{host}:8000/v1")


@pytest.mark.parametrize("host", ["localhost.example.org", "127.example.org", "192.0.2.1", "gpu-node"])
def test_a_name_that_only_begins_like_one_is_not(host):
    assert not is_loopback(f"http://{host}:8000")
