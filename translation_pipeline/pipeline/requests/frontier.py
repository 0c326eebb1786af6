"""How far a stage has come in the order of reading. A row may share a request with an earlier one, so gaps count."""

import asyncio
from collections import OrderedDict

Stretch = tuple[int, int]  # of rows: their shard's position among the stage's, and the first one's number


class Frontier:
    def __init__(self) -> None:
        self.reading: Stretch = (0, 0)
        self._open: OrderedDict[Stretch, int] = OrderedDict({self.reading: 1})  # reading counts as work too
        self._moved = asyncio.Event()

    @property
    def position(self) -> Stretch:
        """Every row before it has all its answers."""
        return next(iter(self._open))

    def read_on(self, stretch: Stretch) -> None:
        self.add(stretch, 1)
        self.add(self.reading, -1)
        self.reading = stretch

    def add(self, stretch: Stretch, work: int) -> None:
        """Work that is done is negative."""
        self._open[stretch] = left = self._open.get(stretch, 0) + work
        if not left:
            del self._open[stretch]
            self._moved.set()

    async def past(self, row: Stretch) -> None:
        while self.position <= row:
            self._moved.clear()
            await self._moved.wait()
