// A tool loop for each official SDK, with no cast. sdks.test.ts runs these, and tsc checks them.
import type Anthropic from "@anthropic-ai/sdk";
import {
  ConverseCommand,
  type BedrockRuntimeClient,
  type Message,
} from "@aws-sdk/client-bedrock-runtime";
import type { Content, GoogleGenAI } from "@google/genai";
import type { Server as ServerV1 } from "@modelcontextprotocol/sdk/server/index.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import type * as v1 from "@modelcontextprotocol/sdk/types.js";
import type * as v2 from "@modelcontextprotocol/server";
import type OpenAI from "openai";
import type { Toolbox } from "../../runtime/index.js";

const model = "scripted";
const question = "How many A1 are there?";

export async function chat(client: OpenAI, toolbox: Toolbox, strict: boolean) {
  const run = await toolbox.start({ format: "openai-chat", strict });
  const messages: OpenAI.ChatCompletionMessageParam[] = [{ role: "user", content: question }];
  for (;;) {
    const response = await client.chat.completions.create({ model, messages, tools: run.tools });
    const results = await run.respond(response);
    const message = response.choices[0]?.message;
    if (!message || results.length === 0) return message?.content;
    messages.push(message, ...results);
  }
}

export async function responses(client: OpenAI, toolbox: Toolbox, strict: boolean) {
  const run = await toolbox.start({ format: "openai-responses", strict });
  let request: OpenAI.Responses.ResponseCreateParamsNonStreaming = { input: question };
  for (;;) {
    const response = await client.responses.create({ ...request, model, tools: run.tools });
    const results = await run.respond(response);
    if (results.length === 0) return response.output_text;
    request = { previous_response_id: response.id, input: results };
  }
}

export async function anthropic(client: Anthropic, toolbox: Toolbox, strict: boolean) {
  const run = await toolbox.start({ format: "anthropic", strict });
  const messages: Anthropic.MessageParam[] = [{ role: "user", content: question }];
  for (;;) {
    const request = { model, max_tokens: 1024, messages, tools: run.tools };
    const response = await client.messages.create(request);
    const results = await run.respond(response);
    if (results.length === 0) return response.content.find((block) => block.type === "text")?.text;
    messages.push({ role: "assistant", content: response.content }, ...results);
  }
}

export async function gemini(client: GoogleGenAI, toolbox: Toolbox) {
  const run = await toolbox.start({ format: "gemini" });
  const contents: Content[] = [{ role: "user", parts: [{ text: question }] }];
  for (;;) {
    const config = { tools: run.tools };
    const response = await client.models.generateContent({ model, contents, config });
    const results = await run.respond(response);
    const content = response.candidates?.[0]?.content;
    if (!content || results.length === 0) return response.text;
    contents.push(content, ...results);
  }
}

export async function bedrock(client: BedrockRuntimeClient, toolbox: Toolbox, strict: boolean) {
  const run = await toolbox.start({ format: "bedrock", strict });
  const messages: Message[] = [{ role: "user", content: [{ text: question }] }];
  for (;;) {
    const request = { modelId: model, messages, toolConfig: { tools: run.tools } };
    const response = await client.send(new ConverseCommand(request));
    const results = await run.respond(response);
    const message = response.output?.message;
    if (!message || results.length === 0) return message?.content?.[0]?.text;
    messages.push(message, ...results);
  }
}

export async function mcp(server: ServerV1, toolbox: Toolbox) {
  const run = await toolbox.start({ format: "mcp" });
  run.tools satisfies v1.Tool[] & v2.Tool[];
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: run.tools }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
    const [result = { content: [] }] = await run.respond(params);
    return result satisfies v1.CallToolResult & v2.CallToolResult;
  });
}

/** Only type-checked: the SDKs' other kinds of response pass, and another format's do not. */
export async function otherResponses(toolbox: Toolbox, openai: OpenAI, claude: Anthropic) {
  const forChat = await toolbox.start({ format: "openai-chat" });
  const forClaude = await toolbox.start({ format: "anthropic" });
  const request = { model, max_tokens: 1, messages: [], tools: forClaude.tools };
  await forClaude.respond(await claude.messages.stream(request).finalMessage());
  await forClaude.respond(await claude.beta.messages.create(request));
  const stream = openai.chat.completions.stream({ model, messages: [], tools: forChat.tools });
  await forChat.respond(await stream.finalChatCompletion());
  const forResponses = await toolbox.start({ format: "openai-responses" });
  await forResponses.respond(await openai.responses.stream({ model }).finalResponse());

  // @ts-expect-error Anthropic's response, for a run in OpenAI's format
  await forChat.respond(await claude.messages.create(request));
  // @ts-expect-error Anthropic's tools, in OpenAI's request
  await openai.chat.completions.create({ model, messages: [], tools: forClaude.tools });
}
