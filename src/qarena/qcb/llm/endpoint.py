"""Replies from any server that speaks OpenAI's chat completions."""

import os
import re
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from qarena.config.llm import ModelSettings
from qarena.errors import InputError, QarenaError
from qarena.qcb.llm import replies
from qarena.qcb.llm.replies import Reply, Request

MAX_FAILURES_IN_A_ROW = 20
MAX_EMPTY_RETRIES = 2

_TOO_LONG = re.compile(
    r"context[ _-]?(length|window|size)|max(imum)?[ _-]model[ _-]len|(prompt|input) is too long|"
    r"tokens.{0,80}(exceed|must be <=)|(input|prompt).{0,40}(exceeds|longer than)",
    re.IGNORECASE,
)


class Endpoint:
    def __init__(self, settings: ModelSettings) -> None:
        replies.require_extra("openai")
        import openai

        self._settings = settings
        self._key = _read_key(settings.api_key_env)
        self._limit_field = "max_tokens"
        self._failures = 0
        self._stopped = False
        # The client retries rate limits, server errors and time-outs with backoff, and honours Retry-After.
        # Without a key of ours it would send OPENAI_API_KEY to whatever server is named.
        self._client = openai.OpenAI(
            base_url=settings.base_url,
            api_key=self._key or "none",
            timeout=settings.timeout,
            max_retries=settings.retries,
        )

    def ask(self, requests: Sequence[Request], keep: Callable[[Request, Reply], None]) -> None:
        def work(request: Request) -> None:
            if self._stopped:
                return
            try:
                reply = self._reply(request)
                keep(request, reply)
                self._count(reply)
            except QarenaError:
                self._stopped = True
                raise

        # On an error or an interrupt, `map` drops what is queued, and what is in flight is still kept.
        with ThreadPoolExecutor(self._settings.concurrency) as pool:
            list(pool.map(work, requests))

    def _count(self, reply: Reply) -> None:
        self._failures = self._failures + 1 if reply.status == replies.REQUEST_FAILED else 0
        if self._failures >= MAX_FAILURES_IN_A_ROW:
            raise QarenaError(
                f"{self._settings.base_url}: {MAX_FAILURES_IN_A_ROW} requests in a row failed, the last with "
                f"{reply.detail}. Every reply so far is kept; run again to go on"
            )

    def _reply(self, request: Request) -> Reply:
        reply = self._send(request)
        for attempt in range(min(self._settings.retries, MAX_EMPTY_RETRIES)):
            if reply.status != replies.EMPTY_REPLY:
                break
            time.sleep(0.5 * 2**attempt)
            reply = self._send(request)
        return reply

    def _send(self, request: Request) -> Reply:
        import openai

        settings, field = self._settings, self._limit_field
        options: dict[str, Any] = {
            "model": settings.model,
            "messages": request.messages,
            field: settings.max_tokens,
        }
        if settings.temperature is not None:
            options["temperature"] = settings.temperature
        try:
            return self._read(self._client.chat.completions.create(**options, extra_body=settings.extra_body))
        except openai.APIStatusError as error:
            status = error.status_code
            detail = f"HTTP {status}: {self._clean(error.response.text)[:500]}"
        except (openai.OpenAIError, ValueError) as error:
            return Reply(replies.REQUEST_FAILED, detail=self._clean(f"{type(error).__name__}: {error}")[:500])
        if status in (401, 404):
            mend = (
                "set api_key_env to the variable that holds a valid key"
                if status == 401
                else "check model and base_url"
            )
            raise InputError(f"{settings.base_url}: {detail}; {mend}")
        if status == 413 or (status in (400, 422, 500) and _TOO_LONG.search(detail)):
            return Reply(replies.PROMPT_TOO_LONG, detail=detail)
        if status == 400 and field == "max_tokens" and "max_completion_tokens" in detail:
            # Newer models take only this field, and many servers only the other.
            self._limit_field = "max_completion_tokens"
            return self._send(request)
        return Reply(replies.REQUEST_FAILED, detail=detail)

    def _read(self, completion: Any) -> Reply:
        """The client checks nothing, so any part may be missing."""
        choices = getattr(completion, "choices", None)
        if not isinstance(choices, list):
            return Reply(
                replies.REQUEST_FAILED, detail=f"not a chat completion: {self._clean(str(completion))[:200]}"
            )
        choice = choices[0] if choices else None
        content = getattr(getattr(choice, "message", None), "content", None)
        if isinstance(content, list):
            content = "".join(str(part.get("text", "")) for part in content if isinstance(part, dict))
        text = self._clean(content) if isinstance(content, str) else ""
        finish = getattr(choice, "finish_reason", None)
        status = replies.status_of(finish)
        if status == replies.TRUNCATED:
            return Reply(status, text, f"cut off by the limit of {self._settings.max_tokens} tokens")
        if status == replies.REQUEST_FAILED:
            return Reply(status, text, f"the server ended the reply with {finish!r}")
        if not text.strip():
            return Reply(replies.EMPTY_REPLY, detail="the server sent no text")
        return Reply(replies.ANSWERED, text)

    def _clean(self, text: str) -> str:
        """Servers quote keys back. A very short key is a placeholder, and may be a word of an answer."""
        return replies.valid_text(text.replace(self._key, "[key]") if len(self._key) >= 8 else text)


def _read_key(variable: str | None) -> str:
    if variable is None:
        return ""
    key = os.environ.get(variable, "").strip()
    if not key:
        raise InputError(f"the environment variable {variable} is not set; put the endpoint's key in it")
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"the environment variable {variable} holds characters that no key has")
    return key
