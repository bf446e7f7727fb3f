"""Write the log fixtures, each with its maker's SDK. Run it outside the venv, as docs/development.md says."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from stub import MESSAGES, QUERY, QUESTION, REPLY, SOURCE, SYSTEM, THOUGHT, Stub

HERE = Path(__file__).resolve().parent
FIXTURES = HERE.parents[1] / "tests/tracing/logs/fixtures"
STUB = Stub()
Logs = dict[str, list[Any]]  # Each file's lines, by its name.

# Each SDK reads these when it is imported, so the imports are inside the functions.
os.environ.update(
    ANTHROPIC_API_KEY="none",
    ANTHROPIC_BASE_URL=STUB.url,
    DEEPEVAL_TELEMETRY_OPT_OUT="1",
    DEEPEVAL_UPDATE_WARNING_OPT_IN="0",
    LANGSMITH_ENDPOINT=STUB.url,
    LANGSMITH_TRACING="false",
    OPENAI_API_KEY="none",
    OPENAI_BASE_URL=f"{STUB.url}/v1",
    OTEL_EXPORTER_OTLP_ENDPOINT=STUB.url,
    OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT="span_only",
    OTEL_SEMCONV_STABILITY_OPT_IN="gen_ai_latest_experimental",
    PHOENIX_ALLOW_EXTERNAL_RESOURCES="false",
    PHOENIX_COLLECTOR_ENDPOINT=STUB.url,
    PHOENIX_TELEMETRY_ENABLED="false",
    PHOENIX_WORKING_DIR=str(Path.cwd() / "phoenix-files"),
    RAGAS_DO_NOT_TRACK="true",
)


def exchange(path: str, response: Any) -> dict[str, Any]:
    return {"request": STUB.received[path][-1], "response": response.model_dump(mode="json")}


def complete() -> Any:
    from openai import OpenAI

    return OpenAI().chat.completions.create(model="m", messages=MESSAGES)


def openai_logs() -> Logs:
    from openai import OpenAI

    chat = exchange("/v1/chat/completions", complete())
    create = OpenAI().responses.create
    items = [
        MESSAGES[1],
        {"type": "reasoning", "id": "rs_0", "summary": [{"type": "summary_text", "text": THOUGHT}]},
        {"type": "function_call", "call_id": "call_1", "name": "search", "arguments": json.dumps(QUERY)},
        {"type": "function_call_output", "call_id": "call_1", "output": SOURCE},
    ]
    called = exchange("/v1/responses", create(model="m", instructions=SYSTEM, input=items))
    searched = create(model="m", instructions=SYSTEM, input=QUESTION, include=["file_search_call.results"])
    return {
        "openai_chat": [chat],
        "openai_responses": [called],
        "openai_file_search": [exchange("/v1/responses", searched)],
        # The SDK has no types for a batch's lines, only for their bodies.
        "openai_batch": [
            {"custom_id": "a", "method": "POST", "url": "/v1/chat/completions", "body": chat["request"]},
            {"id": "b", "custom_id": "a", "response": {"status_code": 200, "body": chat["response"]}, "error": None},
        ],
    }


def anthropic_logs() -> Logs:
    from anthropic import Anthropic
    from anthropic.types.messages import MessageBatchIndividualResponse

    def ask(system: Any, *messages: Any) -> dict[str, Any]:
        reply = Anthropic().messages.create(model="m", max_tokens=99, system=system, messages=messages)
        return exchange("/v1/messages", reply)

    def text(words: str) -> dict[str, str]:
        return {"type": "text", "text": words}

    use = {"type": "tool_use", "id": "call_1", "name": "search", "input": QUERY}
    called = ask(
        SYSTEM,
        MESSAGES[1],
        {"role": "assistant", "content": [{"type": "thinking", "thinking": THOUGHT, "signature": "s"}, use]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "call_1", "content": [text(SOURCE)]}]},
    )
    plain = {"type": "text", "media_type": "text/plain", "data": SOURCE}
    document = {"type": "document", "title": "Policy", "source": plain}
    found = {"type": "search_result", "title": "Policy", "source": "policy.txt", "content": [text(SOURCE)]}
    result = MessageBatchIndividualResponse(custom_id="a", result={"type": "succeeded", "message": called["response"]})
    return {
        "anthropic_tool": [called],
        "anthropic_document": [ask([text(SYSTEM)], {"role": "user", "content": [document, text(QUESTION)]})],
        "anthropic_search_result": [ask(SYSTEM, {"role": "user", "content": [found, text(QUESTION)]})],
        "anthropic_batch": [{"custom_id": "a", "params": called["request"]}, result.model_dump(mode="json")],
    }


def ollama_logs() -> Logs:
    from ollama import Client

    client = Client(STUB.url)
    call = {"role": "assistant", "tool_calls": [{"function": {"name": "search", "arguments": QUERY}}]}
    messages = [*MESSAGES[:2], call, {"role": "tool", "tool_name": "search", "content": SOURCE}]
    return {
        "ollama_chat": [exchange("/api/chat", client.chat("m", messages))],
        "ollama_generate": [exchange("/api/generate", client.generate("m", QUESTION, system=f"{SYSTEM} {SOURCE}"))],
    }


def langchain_logs() -> Logs:
    from langchain_core.load import dumpd
    from langchain_core.messages import convert_to_messages, messages_to_dict
    from langchain_openai import ChatOpenAI

    messages = convert_to_messages(MESSAGES)
    messages.append(ChatOpenAI(model="m").invoke(messages))
    return {
        "langchain_dicts": [messages_to_dict(messages)],
        "langchain_dumpd": [dumpd(messages)],
        "langchain_model_dump": [{"messages": [message.model_dump() for message in messages]}],
    }


def langsmith_logs() -> Logs:
    from langchain_core.runnables import RunnableLambda
    from langchain_core.tracers import LangChainTracer
    from langchain_openai import ChatOpenAI
    from langsmith import Client, tracing_context
    from langsmith.schemas import Run
    from langsmith.wrappers import wrap_openai
    from openai import OpenAI

    sizes = {"size_limit": 100, "scale_up_nthreads_limit": 1, "scale_up_qsize_trigger": 100}
    as_json = {"use_multipart_endpoint": False, "scale_down_nempty_trigger": 4, "size_limit_bytes": None, **sizes}
    client = Client(STUB.url, api_key="none", info={"batch_ingest_config": as_json}, omit_traced_runtime_info=True)

    def runs() -> list[Any]:
        client.flush()
        merged: dict[str, Any] = {}
        for batch in STUB.received.pop("/runs/batch"):
            for run in batch.get("post", []) + batch.get("patch", []):
                merged.setdefault(run["id"], {}).update({key: value for key, value in run.items() if value})
        return [Run(**run).model_dump(mode="json", exclude={"extra", "serialized"}) for run in merged.values()]

    chain = RunnableLambda(lambda _: MESSAGES) | ChatOpenAI(model="m")
    chain.invoke(QUESTION, {"callbacks": [LangChainTracer(client=client)]})
    chained = runs()
    with tracing_context(enabled=True, client=client):
        wrap_openai(OpenAI()).chat.completions.create(model="m", messages=MESSAGES)
    return {"langsmith_langchain": chained, "langsmith_openai": runs()}


@contextmanager
def recorded(instrumentor: Any) -> Iterator[list[Any]]:
    """Yield a list that then holds the spans of one completion and of its parent."""
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    provider, exporter, spans = TracerProvider(resource=Resource({})), InMemorySpanExporter(), []
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    instrumentor.instrument(tracer_provider=provider)
    with provider.get_tracer("shop").start_as_current_span("request"):
        yield spans
    instrumentor.uninstrument()
    spans += exporter.get_finished_spans()


def span_logs() -> Logs:
    from google.protobuf.json_format import MessageToDict
    from openinference.instrumentation.openai import OpenAIInstrumentor as OpenInference
    from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
    from opentelemetry.instrumentation.openai_v2 import OpenAIInstrumentor
    from phoenix.trace.otel import decode_otlp_span
    from phoenix.trace.span_json_encoder import span_to_json

    with recorded(OpenAIInstrumentor()) as gen_ai:
        complete()
    with recorded(OpenInference()) as inference:
        complete()
    stored = encode_spans(inference).resource_spans[0].scope_spans
    return {
        "phoenix": [json.loads(span_to_json(decode_otlp_span(span))) for scope in stored for span in scope.spans],
        "otel_otlp": [MessageToDict(encode_spans(gen_ai))],
        "otel_console": [json.loads(span.to_json()) for span in gen_ai],
        "openinference_otlp": [MessageToDict(encode_spans(inference))],
        "openinference_console": [json.loads(span.to_json()) for span in inference],
    }


def langfuse_logs() -> Logs:
    """The SDK sends spans. Its types then hold them as the server's API returns them."""
    from langchain_openai import ChatOpenAI
    from langfuse import Langfuse
    from langfuse.api import ObservationsView, TraceWithFullDetails
    from langfuse.langchain import CallbackHandler
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    client = Langfuse(public_key="none", secret_key="none", base_url=STUB.url)
    search = {"name": "search", "description": "Finds the shop's policies.", "parameters": {"type": "object"}}
    ChatOpenAI(model="m").bind_tools([search]).invoke(MESSAGES, {"callbacks": [CallbackHandler(public_key="none")]})
    from langfuse.openai import OpenAI  # From here on, every call to OpenAI is recorded.

    with client.start_as_current_observation(as_type="retriever", name="search", input=QUESTION, output=[SOURCE]):
        OpenAI().chat.completions.create(model="m", messages=MESSAGES)
    client.shutdown()
    observations, time = [], "2026-01-01T00:00:00Z"
    for body in STUB.received["/api/public/otel/v1/traces"]:
        for span in ExportTraceServiceRequest.FromString(body).resource_spans[0].scope_spans[0].spans:
            sent = {one.key.removeprefix("langfuse.observation."): one.value.string_value for one in span.attributes}
            said = {key: json.loads(sent[key]) if sent[key][0] in "[{" else sent[key] for key in ("input", "output")}
            fixed = {"traceId": "t", "startTime": time, "usage": {"input": 1, "output": 1, "total": 2}}
            fixed |= {"level": "DEFAULT", "usageDetails": {}, "costDetails": {}, "environment": "default"}
            fixed |= {"name": span.name}
            observations.append(ObservationsView(id=span.span_id.hex(), type=sent["type"].upper(), **said, **fixed))
    handled = [one for one in observations if one.name == "ChatOpenAI"]
    observations = [one for one in observations if one not in handled]
    fixed = {"htmlPath": "/t", "scores": [], "tags": [], "public": False, "environment": "default"}
    trace = TraceWithFullDetails(id="t", timestamp=time, input=QUESTION, observations=observations, **fixed)
    return {
        "langfuse_observations": [{"data": [json.loads(one.json()) for one in observations], "meta": {"page": 1}}],
        "langfuse_langchain": [json.loads(one.json()) for one in handled],
        "langfuse_trace": [json.loads(trace.json())],
    }


def evaluation_logs() -> Logs:
    from deepeval.dataset import EvaluationDataset
    from deepeval.test_case import LLMTestCase, RetrievedContextData
    from ragas import MultiTurnSample, SingleTurnSample
    from ragas.messages import AIMessage, HumanMessage, ToolCall, ToolMessage
    from ragas.utils import REQUIRED_COLS_v1

    sample = SingleTurnSample(user_input=QUESTION, retrieved_contexts=[SYSTEM, SOURCE], response=REPLY).to_dict()
    call = AIMessage(content="", tool_calls=[ToolCall(name="search", args=QUERY)])
    turns = [HumanMessage(content=QUESTION), call, ToolMessage(content=SOURCE), AIMessage(content=REPLY)]
    contexts = [SYSTEM, RetrievedContextData(source="Policy", context=SOURCE)]
    case, dataset = LLMTestCase(input=QUESTION, actual_output=REPLY, retrieval_context=contexts), EvaluationDataset()
    dataset.add_test_case(case)
    with TemporaryDirectory() as folder:
        saved = json.loads(Path(dataset.save_as("jsonl", folder, include_test_cases=True)).read_text())
    return {
        "ragas": [sample],
        "ragas_old": [{REQUIRED_COLS_v1[name]: value for name, value in sample.items()}],
        "ragas_turns": [MultiTurnSample(user_input=turns).to_dict()],
        "deepeval": [saved],
        "deepeval_camel": [case.model_dump(mode="json", by_alias=True)],
    }


def vercel_logs() -> Logs:
    chat = {"system": SYSTEM, "question": QUESTION, "source": SOURCE, "reply": REPLY, "thought": THOUGHT}
    settings = os.environ | {"CHAT": json.dumps(chat | {"url": f"{STUB.url}/v1"})}
    script = (HERE / "vercel.mjs").read_bytes()
    return json.loads(subprocess.check_output(["node", "--input-type=module"], input=script, env=settings))


if __name__ == "__main__":
    # Langfuse comes last, since it patches OpenAI's client for good.
    makers = (openai_logs, anthropic_logs, ollama_logs, vercel_logs, langchain_logs, langsmith_logs, span_logs)
    for make in (*makers, evaluation_logs, langfuse_logs):
        for name, lines in make().items():
            (FIXTURES / f"{name}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
