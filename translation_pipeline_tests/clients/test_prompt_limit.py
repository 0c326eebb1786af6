import asyncio
from os.path import commonprefix

import pytest

from translation_pipeline.prompts import Reply, Request
from translation_pipeline.serving.clients.prompt_limit import PromptLimit

CONTEXT = 1024


class Ollama:
    """A word is a token."""

    def __init__(self, cut, caches):
        self.cut, self.caches, self.last, self.requests = cut, caches, [], 0

    async def send(self, request):
        words = " ".join(message["content"] for message in request.prompt).split()
        cached = len(commonprefix([words, self.last])) * self.caches  # noqa: RUF071
        self.last, self.requests = words, self.requests + 1
        return Reply("", prompt_tokens=self.cut(len(words)) if len(words) > CONTEXT else max(len(words) - cached, 1))


def found_cut(send, lengths):
    async def ask_all():
        limit, found = PromptLimit(send), []
        for length in lengths:
            rules, text = " ".join(["rule"] * 60), " ".join([str(length % 10) * 3] * (length - 60))
            request = Request([{"role": "system", "content": rules}, {"role": "user", "content": text}], 99)
            found += [length] * await limit.was_exceeded(request, (await send(request)).prompt_tokens)
        return found

    return asyncio.run(ask_all())


@pytest.mark.parametrize("caches", [False, True])
@pytest.mark.parametrize("kept", [CONTEXT, CONTEXT - 1, CONTEXT // 2 + 2])
def test_every_cut_prompt_is_found_and_no_other(kept, caches):
    fitting, long = [*range(1000, 61, -1), 70, 70], [1025, 1030, 5000]
    server = Ollama(lambda _: kept, caches)

    assert found_cut(server.send, [long[0], *fitting, *long[1:]]) == long
    assert server.requests < 1.05 * len(fitting)


@pytest.mark.parametrize("tokens", [None, 0, 1, 512])
def test_a_count_that_means_nothing_raises_no_alarm(tokens):
    async def send(_):
        return Reply("", prompt_tokens=tokens)

    assert found_cut(send, [100, 5000]) == []
