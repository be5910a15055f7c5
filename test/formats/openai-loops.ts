// Streamed tool loops with no cast. The openai-*-streams tests run these, and tsc checks them.
import type OpenAI from "openai";
import { assembleResponse, type Toolbox } from "../../runtime/index.js";

const model = "scripted";
const question = "How many A1 are there?";

export async function chat(client: OpenAI, toolbox: Toolbox) {
  const run = await toolbox.start({ format: "openai-chat" });
  const messages: OpenAI.ChatCompletionMessageParam[] = [{ role: "user", content: question }];
  for (;;) {
    const request = { model, messages, tools: run.tools };
    const stream = await client.chat.completions.create({ ...request, stream: true });
    const response = await assembleResponse("openai-chat", stream);
    const results = await run.respond(response);
    if (results.length === 0) return response.choices[0].message.content;
    messages.push(response.choices[0].message, ...results);
  }
}

export async function responses(client: OpenAI, toolbox: Toolbox) {
  const run = await toolbox.start({ format: "openai-responses" });
  let turn: Pick<OpenAI.Responses.ResponseCreateParams, "input" | "previous_response_id"> = {
    input: question,
  };
  for (;;) {
    const request = { ...turn, model, tools: run.tools };
    const events: OpenAI.Responses.ResponseStreamEvent[] = [];
    for await (const event of await client.responses.create({ ...request, stream: true })) {
      events.push(event);
    }
    const response = await assembleResponse("openai-responses", events);
    const results = await run.respond(response);
    if (results.length === 0) return response.status;
    turn = { previous_response_id: response.id, input: results };
  }
}
