// A streamed turn for each SDK, as in docs/streams.md, with no cast. tsc checks these.
import type Anthropic from "@anthropic-ai/sdk";
import {
  ConverseStreamCommand,
  type BedrockRuntimeClient,
  type Message,
} from "@aws-sdk/client-bedrock-runtime";
import type { Content, GoogleGenAI } from "@google/genai";
import { assembleResponse, type Toolbox } from "../../runtime/index.js";

const model = "scripted";

export async function anthropic(
  client: Anthropic,
  toolbox: Toolbox,
  messages: Anthropic.MessageParam[],
) {
  const run = await toolbox.start({ format: "anthropic" });
  const request = { model, max_tokens: 1024, messages, tools: run.tools };
  const stream = await client.messages.create({ ...request, stream: true });
  const response = await assembleResponse("anthropic", stream);
  messages.push({ role: "assistant", content: response.content }, ...(await run.respond(response)));
  return response;
}

export async function anthropicBetaHelper(
  client: Anthropic,
  toolbox: Toolbox,
  messages: Anthropic.Beta.BetaMessageParam[],
) {
  const run = await toolbox.start({ format: "anthropic" });
  const stream = client.beta.messages.stream({
    model,
    max_tokens: 1024,
    messages,
    tools: run.tools,
  });
  const response = await assembleResponse("anthropic", stream);
  messages.push({ role: "assistant", content: response.content }, ...(await run.respond(response)));
  return response satisfies Anthropic.Beta.BetaMessage;
}

export async function gemini(client: GoogleGenAI, toolbox: Toolbox, contents: Content[]) {
  const run = await toolbox.start({ format: "gemini" });
  const stream = await client.models.generateContentStream({
    model,
    contents,
    config: { tools: run.tools },
  });
  const response = await assembleResponse("gemini", stream);
  const content = response.candidates?.[0]?.content;
  if (content) contents.push(content, ...(await run.respond(response)));
  return response;
}

export async function bedrock(client: BedrockRuntimeClient, toolbox: Toolbox, messages: Message[]) {
  const run = await toolbox.start({ format: "bedrock" });
  const request = { modelId: model, messages, toolConfig: { tools: run.tools } };
  const { stream } = await client.send(new ConverseStreamCommand(request));
  const response = await assembleResponse("bedrock", stream ?? []);
  messages.push(response.output.message, ...(await run.respond(response)));
  return response;
}

/** Only type-checked: `respond` takes a stream of its own format. */
export async function straightToRespond(toolbox: Toolbox, claude: Anthropic, google: GoogleGenAI) {
  const run = await toolbox.start({ format: "anthropic" });
  await run.respond(claude.messages.stream({ model, max_tokens: 1, messages: [] }));
  // @ts-expect-error Gemini's stream, for a run in Anthropic's format
  await run.respond(await google.models.generateContentStream({ model, contents: [] }));
}
