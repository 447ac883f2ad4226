"""The one language model that all tasks share. What is sent to it is masked here."""

import asyncio
import json
import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from threading import Thread
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import httpx
import msgspec

from memtend.model.errors import MissingExtraError, ProviderError, UsageError
from memtend.model.settings import LlmSettings
from memtend.text.display import one_line
from memtend.text.masking import masked, masked_error, masked_for_provider
from memtend.text.secrets import MARK

try:
    from pydantic_ai.direct import model_request
    from pydantic_ai.exceptions import AgentRunError, ModelHTTPError, UserError
    from pydantic_ai.messages import ModelMessage, ModelRequest, ModelResponse, ToolReturnPart
    from pydantic_ai.models import Model, ModelRequestParameters
    from pydantic_ai.tools import ToolDefinition
except ImportError as error:
    raise MissingExtraError("llm") from error

if TYPE_CHECKING:
    from pydantic_ai.settings import ModelSettings

_POLL_SECONDS = 0.1
_REQUEST_SECONDS = 600
_REPLY_TOKENS = 8_192
_BYTES_PER_TOKEN = 4  # rather too many than too few, so that what fits is not refused
_RETRIES = 3  # of a 429 or a 5xx, with the pause that the reply asks for


class Llm:
    """Requests run on a thread of their own, so that a cancel need not wait for a reply."""

    def __init__(
        self, settings: LlmSettings, on_wait: Callable[[], None], on_usage: Callable[[int, int], object]
    ) -> None:
        """`on_wait` raises to cancel a request. `on_usage` gets the input and output tokens."""
        self._key = os.environ.get("MEMTEND_LLM_API_KEY") or None
        self._name, self._on_wait, self._on_usage = str(settings.model), on_wait, on_usage
        is_ollama = settings.provider == "openai" and _ollama_contexts(settings.url, self._key) is not None
        self._ollama = settings.url if is_ollama else None
        try:
            connect = partial(_openai, is_ollama=True) if is_ollama else _CONNECT[settings.provider]
            self._model, self._close = connect(self._name, settings.url, self._key)
        except ImportError as error:
            raise MissingExtraError("llm") from error
        self._loop = asyncio.new_event_loop()
        Thread(target=self._serve, name="memtend-llm", daemon=True).start()

    def answer(self, instructions: str, texts: list[str]) -> str:
        """The prompt is the texts as a JSON list."""
        prompt = json.dumps(masked_for_provider(texts), ensure_ascii=False)
        return self.reply([ModelRequest.user_text_prompt(prompt, instructions=instructions)]).text or ""

    def reply(self, messages: Sequence[ModelMessage], tools: Sequence[ToolDefinition] = ()) -> ModelResponse:
        settings: ModelSettings = {"max_tokens": _REPLY_TOKENS}
        parameters = ModelRequestParameters(function_tools=list(tools))
        request = model_request(
            self._model,
            messages,
            model_settings=settings,
            model_request_parameters=parameters,
            instrument=False,
        )
        future = asyncio.run_coroutine_threadsafe(request, self._loop)
        try:
            while not wait([future], _POLL_SECONDS).done:
                self._on_wait()
        finally:
            future.cancel()
        response = self._outcome(future)
        self._on_usage(response.usage.input_tokens, response.usage.output_tokens)
        if self._ollama:
            self._require_room(messages, tools, response)
        return response

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        asyncio.run_coroutine_threadsafe(self._shut_down(), self._loop)

    def _outcome(self, future: Future[ModelResponse]) -> ModelResponse:
        error = future.exception()
        if error is None:
            return future.result()
        if isinstance(error, ModelHTTPError):
            cause = f"the provider answered {error.status_code}: {_message_in(error.body)}"
        else:
            # Each provider's client has errors of its own, and fails in any way on a malformed reply.
            kind = "" if isinstance(error, AgentRunError | UserError) else f"{type(error).__name__}: "
            cause = kind + str(error).partition("\n")[0]
        cause = masked_error(cause.replace(self._key, MARK) if self._key else cause)
        raise ProviderError(f"The model {self._name} failed: {one_line(cause, 240).rstrip('.: ')}.") from None

    def _require_room(
        self, messages: Sequence[ModelMessage], tools: Sequence[ToolDefinition], response: ModelResponse
    ) -> None:
        """Ollama silently drops what passes its context, and a request in OpenAI's form cannot enlarge it."""
        contexts = _ollama_contexts(self._ollama, self._key) or {}
        parts = (getattr(p, "content", None) or getattr(p, "args", "") for m in messages for p in m.parts)
        offered = [(tool.name, tool.description, tool.parameters_json_schema) for tool in tools]
        sent = str([getattr(messages[-1], "instructions", ""), *parts, *offered]).encode()
        usage = response.usage
        tokens = max(len(sent) // _BYTES_PER_TOKEN, usage.input_tokens) + usage.output_tokens
        if 0 < (context := contexts.get(self._name.removesuffix(":latest"), 0)) <= tokens:
            raise ProviderError(
                f"Ollama gives {self._name} a context of {context:,} tokens and this needs about {tokens:,},"
                " so the model did not see all of it. Start Ollama with OLLAMA_CONTEXT_LENGTH=32768."
            )

    def _serve(self) -> None:
        self._loop.run_forever()
        self._loop.close()

    async def _shut_down(self) -> None:
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()}, return_exceptions=True)
        if self._close:
            await self._close()
        self._loop.stop()


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: str  # JSON, if the model did as it should


class Chat:
    """A conversation in which the model may call tools, each given as its name, purpose and JSON schema."""

    def __init__(
        self, llm: Llm, instructions: str, prompt: str, tools: Sequence[tuple[str, str, dict[str, Any]]]
    ) -> None:
        self._llm, self._instructions = llm, instructions
        self._tools = [
            ToolDefinition(name=name, description=purpose, parameters_json_schema=schema, strict=False)
            for name, purpose, schema in tools
        ]
        self._messages: list[ModelMessage] = [
            ModelRequest.user_text_prompt(masked_for_provider(prompt), instructions=instructions)
        ]

    def next_turn(self) -> tuple[str, list[ToolCall]]:
        response = self._llm.reply(self._messages, self._tools)
        if response.finish_reason in ("length", "content_filter", "error"):
            raise ProviderError(
                f"The model's reply was cut short ({response.finish_reason}), so nothing was changed."
            )
        self._messages.append(response)
        return response.text or "", [
            ToolCall(
                call.tool_call_id,
                call.tool_name,
                call.args if isinstance(call.args, str) else call.args_as_json_str(),
            )
            for call in response.tool_calls
        ]

    def answer(self, results: Sequence[tuple[ToolCall, object]]) -> None:
        parts = [
            ToolReturnPart(call.name, msgspec.json.encode(masked(result)).decode(), call.id)
            for call, result in results
        ]
        self._messages.append(ModelRequest(parts, instructions=self._instructions))


_Connected = tuple[Model, Callable[[], Any] | None]


def _message_in(body: object) -> object:
    """Each provider nests the sentence that explains an error in its own way."""
    if isinstance(body, dict):
        for key, value in body.items():
            if key.lower() in ("error", "message"):
                return _message_in(value)
    return body or ""


def _key_for(variable: str, url: str | None, key: str | None) -> str:
    """A provider's usual key goes to that provider only, never to another address."""
    if found := key or ("none" if url else os.environ.get(variable)):
        return found
    raise UsageError(f"The model needs a key in MEMTEND_LLM_API_KEY or {variable}, or the setting llm.url.")


def _ollama_contexts(url: str | None, key: str | None) -> dict[str, int] | None:
    """The context of each model that Ollama has loaded, or None if this is another server."""
    root, has_version, _ = (url or "").rpartition("/v1")
    if has_version:
        with suppress(httpx.HTTPError, httpx.InvalidURL, ValueError, LookupError, TypeError, AttributeError):
            headers = {"Authorization": f"Bearer {key}"} if key else {}
            loaded = httpx.get(f"{root}/api/ps", headers=headers).json()["models"]
            return {m["name"].removesuffix(":latest"): int(m.get("context_length", 0)) for m in loaded}
    return None


def _openai(name: str, url: str | None, key: str | None, *, is_ollama: bool = False) -> _Connected:
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.ollama import OllamaProvider
    from pydantic_ai.providers.openai import OpenAIProvider
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    client = AsyncOpenAI(
        base_url=url and url.rstrip("/").removesuffix("/chat/completions"),
        api_key=_key_for("OPENAI_API_KEY", url, key),
        max_retries=_RETRIES,
        timeout=_REQUEST_SECONDS,
    )
    if is_ollama:  # it reads only the older name of the limit on a reply
        return OpenAIChatModel(name, provider=OllamaProvider(openai_client=client)), client.close
    provider = (
        OpenAICompatibleProvider("memtend", openai_client=client)
        if url
        else OpenAIProvider(openai_client=client)
    )
    return OpenAIChatModel(name, provider=provider), client.close


def _anthropic(name: str, url: str | None, key: str | None) -> _Connected:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    client = AsyncAnthropic(
        base_url=url,
        api_key=_key_for("ANTHROPIC_API_KEY", url, key),
        max_retries=_RETRIES,
        timeout=_REQUEST_SECONDS,
    )
    return AnthropicModel(name, provider=AnthropicProvider(anthropic_client=client)), client.close


def _bedrock(name: str, url: str | None, key: str | None) -> _Connected:
    from botocore.exceptions import BotoCoreError  # type: ignore[import-untyped]
    from pydantic_ai.models.bedrock import BedrockConverseModel
    from pydantic_ai.providers.bedrock import BedrockProvider

    try:
        given: dict[str, Any] = {"base_url": url, "api_key": key, "region_name": os.environ.get("AWS_REGION")}
        provider = BedrockProvider(**given)
    except (UserError, BotoCoreError) as error:
        raise UsageError(f"Bedrock needs AWS_REGION and credentials in the environment: {error}") from error
    return BedrockConverseModel(name, provider=provider), None


_CONNECT = {"openai": _openai, "anthropic": _anthropic, "bedrock": _bedrock}
