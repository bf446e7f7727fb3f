// Prints the Vercel AI SDK's fixtures, by name. build.py runs it in the folder that holds node_modules.
import { createOpenAI } from "@ai-sdk/openai";
import { JsonTraceSerializer } from "@opentelemetry/otlp-transformer";
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { generateText, readUIMessageStream, stepCountIs, streamText, tool } from "ai";
import { MockLanguageModelV3, simulateReadableStream } from "ai/test";
import { z } from "zod";

const { url, system, question, source, reply, thought } = JSON.parse(process.env.CHAT);
const messages = [{ role: "user", content: question }];
const search = tool({ inputSchema: z.object({ query: z.string() }), execute: async () => ({ policy: source }) });
const request = { system, messages, tools: { search }, stopWhen: stepCountIs(2) };

const exporter = new InMemorySpanExporter();
const tracer = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).getTracer("shop");
const { response } = await generateText({
  ...request,
  model: createOpenAI({ baseURL: url, apiKey: "none" }).chat("m"),
  experimental_telemetry: { isEnabled: true, tracer },
});

// UI messages are built from a stream, which the SDK's own mock model gives.
const written = (kind, delta) => ["start", "delta", "end"].map((step) => ({ type: `${kind}-${step}`, id: kind, delta }));
const finish = (unified) => ({ type: "finish", finishReason: { unified }, usage: { inputTokens: {}, outputTokens: {} } });
const steps = [
  [{ type: "tool-call", toolCallId: "call_1", toolName: "search", input: '{"query":"returns"}' }, finish("tool-calls")],
  [...written("reasoning", thought), ...written("text", reply), finish("stop")],
];
const model = new MockLanguageModelV3({
  doStream: async () => ({ stream: simulateReadableStream({ chunks: steps.shift() }) }),
});
let answer;
for await (answer of readUIMessageStream({ stream: streamText({ ...request, model }).toUIMessageStream() }));

const typed = (role, text) => ({ id: role, role, parts: [{ type: "text", text }] });
console.log(
  JSON.stringify({
    vercel_model_messages: [{ system, messages: [...messages, ...response.messages] }],
    vercel_spans: [JSON.parse(new TextDecoder().decode(JsonTraceSerializer.serializeRequest(exporter.getFinishedSpans())))],
    vercel_ui_messages: [[typed("system", system), typed("user", question), answer]],
  }),
);
