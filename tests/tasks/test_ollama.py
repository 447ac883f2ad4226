"""Ollama differs from OpenAI's API in the limit on a reply, and cuts what passes its context."""

import pytest

from memtend.model.errors import ProviderError
from memtend.model.settings import LlmSettings
from memtend.tasks.llm import Llm


def ask(model, text):
    with Llm(LlmSettings(model="small", url=f"{model.url}/v1"), lambda: None, lambda *_: None) as llm:
        return llm.answer("Sum it up.", [text])


@pytest.mark.parametrize(("loaded", "limit"), [([], "max_tokens"), (None, "max_completion_tokens")])
def test_the_limit_on_a_reply_has_the_name_that_the_server_reads(model, loaded, limit):
    model.ollama_models = loaded
    model.will("Short.")
    assert ask(model, "A note.") == "Short."
    assert [key for key in model.requests[0] if key.startswith("max_")] == [limit]


def test_a_reply_to_a_prompt_that_ollama_has_cut_is_refused(model):
    model.ollama_models = [{"name": "small:latest", "context_length": 4096}]
    model.will("Short.")
    assert ask(model, "A note. " * 1000) == "Short."
    with pytest.raises(ProviderError, match=r"4,096 tokens.*OLLAMA_CONTEXT_LENGTH"):
        ask(model, "A note. " * 3000)
