"""Fits a stage to the model that really serves it. `init`, `plan` and a run all work things out here."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from translation_pipeline.errors import RefusedError, ServerError, SettingsError, TooLongError
from translation_pipeline.log import get_logger
from translation_pipeline.pipeline.fitting import probes, thinking
from translation_pipeline.pipeline.fitting.facts import Facts
from translation_pipeline.pipeline.fitting.record import ModelRecord
from translation_pipeline.pipeline.fitting.signs import Signs, wanted_context
from translation_pipeline.prompts import Family, Reply, Request
from translation_pipeline.serving.deployment import Deployment
from translation_pipeline.serving.footprint import Footprint, footprint
from translation_pipeline.serving.hooks import Send
from translation_pipeline.serving.listing import ServedModel, answering_to, served_models
from translation_pipeline.serving.nvml import Gpu
from translation_pipeline.serving.redaction import find_secrets
from translation_pipeline.serving.sizing import sizes
from translation_pipeline.settings import StageSettings
from translation_pipeline.text import Segment

log = get_logger(__name__)


class FamilyChanged(Exception):
    """Texts are cut and asked about differently now, so the stage must begin again."""


class Fitting:
    """`chosen` is the user's section, and is never changed. `own` is a copy with what has been worked out."""

    def __init__(
        self, chosen: StageSettings, family_for: Callable[[StageSettings], Family], record: ModelRecord | None = None
    ) -> None:
        self._chosen, self._family_for, self._facts = chosen, family_for, Facts(record)
        self._signs = Signs()
        self._is_worked_out = self._has_seen_reply = self._is_leased = False
        self._seen: list[Segment] = []
        self.sizes: dict[str, Any] = {}  # keys of the server's settings
        self.footprint: Footprint | None = None
        self._take_family(chosen.prompt if chosen.shows_family else self._facts.known.get("prompt", chosen.prompt))

    @property
    def facts(self) -> dict[str, str]:
        """For the footer and the report."""
        facts = self._facts.known | {"prompt": self.own.prompt, "thinking": self._thinking or ""}
        return {key: value for key, value in facts.items() if value}

    def work_out(self, binds: bool = False) -> bool:
        """Call it only once there is work: it may ask the Hub, or a server for its list.

        A run `binds` the corpus to the model that it finds. Returns whether the family has changed.
        """
        self._turn, before = asyncio.Lock(), self.family
        if not self._is_worked_out:
            self._facts.begin(binds)
            if self.own.server.url:
                self._meet(self._listing() or {})  # starting says what is wrong with one that does not answer
            else:
                self._read_files()
            self._is_worked_out = True
        return self.family is not before

    def resize(self, values: dict[str, Any]) -> None:
        self.sizes |= values
        for key, value in values.items():
            setattr(self.own.server, key, value)

    def fitted(self, request: Request) -> Request:
        return thinking.switched(request, self._thinking, self.own) if self._thinking else request

    def on_lease(self, gpus: Sequence[Gpu]) -> None:
        """Memory that was taken before may have been held by the run that we waited for."""
        if gpus and not self._is_leased:
            self._is_leased = True
            self._size(gpus)

    async def confirm_model(self) -> bool:
        family = self.family
        if not self.own.server.url:
            if not self.own.commit:  # the server may have downloaded it by now
                self._facts.files(self.deployment, may_download=False)
            return True
        if (models := await asyncio.to_thread(self._listing)) is not None:
            self._meet(models)
        if self.family is not family:
            raise FamilyChanged
        return models is not None

    async def exchange(self, request: Request, send: Send) -> Reply:
        """All slots begin at once. Their replies wait here until the first has shown whether all is well.

        Later ones are looked at only if they are cut off, as a model may think about hard texts alone.
        """
        family, switch = self.family, self._thinking
        if request.segment and not self._has_seen_reply:
            self._seen.append(request.segment)
        try:
            reply: Reply | RefusedError = await send(self.fitted(request))
        except TooLongError:
            raise
        except RefusedError as refusal:
            reply = refusal
        is_cut_off = isinstance(reply, Reply) and not reply.finished
        if is_cut_off or not self._has_seen_reply:
            async with self._turn:
                if not self._has_seen_reply or (is_cut_off and self._is_thinking_open):
                    reply = await self._look_at(request, reply, send)
                    self._has_seen_reply = True
        if self.family is not family:
            raise FamilyChanged
        if isinstance(reply, RefusedError):
            raise reply
        return reply if reply.finished or switch == self._thinking else await send(self.fitted(request))

    async def _look_at(self, request: Request, first: Reply | RefusedError, send: Send) -> Reply | RefusedError:
        known, switch = self._facts.known, self._thinking
        thinks = isinstance(first, Reply) and thinking.has_thoughts(self.family, request, first)
        if thinks and self._is_thinking_open and switch != thinking.ALWAYS:
            switch, plain = await thinking.find_switch(self.family, request, switch, send)
            log.info("The %s model thought before it replied. Thinking is now: %s.", self.family.name, switch)
            first = plain or first
        if switch:
            self._facts.agree(thinking=switch)
        if not (self._chosen.shows_family or "prompt" in known):
            is_well = thinks or not self.family.chats or probes.is_translation(self.family, request, first)
            prompt = self.own.prompt if is_well else await self._probe(isinstance(first, RefusedError), send)
            self._facts.agree(prompt=prompt)
        self._follow(self._signs)
        return first

    async def _probe(self, is_refused: bool, send: Send) -> str:
        """A server refuses a plain chat for a model that has no template, and for one whose template wants more."""
        families = []
        for name in dict.fromkeys([self.own.prompt, "chat", *["translategemma"] * is_refused, "few-shot"]):
            with suppress(SettingsError):  # the stage or its settings need more than this family can do
                families.append(self._family_for(self._chosen.with_prompt(name)))
        if len(families) < 2:
            return self.own.prompt
        best = await probes.best_family(families, self._seen, lambda request: send(self.fitted(request)))
        tried = ", ".join(one.stage.prompt for one in families)
        log.info("The first reply was bad, so short probes chose among %s: %s.", tried, best.stage.prompt)
        return best.stage.prompt

    def _read_files(self) -> None:
        files = self._facts.files(self.deployment)
        self.footprint = None if self.family.embeds else footprint(files)
        self._follow(Signs.of_files(files, self.own) if self.footprint else Signs())
        self._size()

    def _listing(self) -> dict[str, ServedModel] | None:
        server, key = self.own.server, self.deployment.key_for_url
        if not self.deployment.engine.has_chat_route:  # Triton's protocol has no such list
            return {}
        with suppress(ServerError):
            return served_models(str(server.url), key, find_secrets(server.env, key))
        return None

    def _meet(self, models: dict[str, ServedModel]) -> None:
        if served := answering_to(self.deployment.engine.requested_name, models):
            self._facts.confirm(self.deployment, served)
        if not self._seen:
            self._follow(Signs(served.root, None, served.chat_template) if served else Signs())
        if served and not self._seen:
            said = {"max_model_len": served.context, "max_num_seqs": served.slots}
            self.resize({k: v for k, v in said.items() if v and k not in self._chosen.server.model_fields_set})

    def _follow(self, signs: Signs) -> None:
        """The settings go before the record, and that before the signs."""
        known, is_new, self._signs = self._facts.known, signs != self._signs, signs
        prompt = known.get("prompt") or (signs.family if is_new else None) or self.own.prompt
        if not self._chosen.shows_family and prompt != self.own.prompt:
            try:
                return self._take_family(prompt)
            except SettingsError as error:
                log.warning("%s looks like a %s model, but is not treated as one. %s", self.own.model, prompt, error)
        return self._choose_thinking()

    def _take_family(self, prompt: str) -> None:
        own = self._chosen.with_prompt(prompt)
        own.commit = self._facts.known.get("commit")
        family = self._family_for(own)
        self.deployment, self.family, self.own = Deployment(family, self), family, own
        self._may_switch = not thinking.is_chosen(own)
        self._choose_thinking()
        self.resize(self.sizes)

    @property
    def _is_thinking_open(self) -> bool:
        return self._may_switch and "thinking" not in self._facts.known

    def _choose_thinking(self) -> None:
        self._thinking = self._facts.known.get("thinking", self._signs.thinking) if self._may_switch else None

    def _size(self, leased: Sequence[Gpu] = ()) -> None:
        if self.footprint:
            context = wanted_context(self.own, self._thinking)
            self.resize(sizes(self.deployment, self._chosen.server, self.footprint, context, leased))
