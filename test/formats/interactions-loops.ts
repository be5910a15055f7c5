// Tool loops for Gemini's Interactions API, with no cast. interactions.test.ts runs these, and
// sdks.test.ts has tsc check them.
import type { GoogleGenAI, Interactions } from "@google/genai";
import { assembleResponse, type Toolbox } from "../../runtime/index.js";

const model = "scripted";
const question = "How many A1 are there?";
const format = "gemini-interactions";

/** The server keeps the conversation. */
export async function whole(client: GoogleGenAI, toolbox: Toolbox) {
  const run = await toolbox.start({ format });
  const request = { model, tools: run.tools };
  let interaction = await client.interactions.create({ ...request, input: question });
  for (;;) {
    const input = await run.respond(interaction);
    if (input.length === 0) return interaction.output_text;
    const previous_interaction_id = interaction.id;
    interaction = await client.interactions.create({ ...request, previous_interaction_id, input });
  }
}

/** The application keeps the conversation. */
export async function streamed(client: GoogleGenAI, toolbox: Toolbox) {
  const run = await toolbox.start({ format });
  const input: Interactions.Step[] = [
    { type: "user_input", content: [{ type: "text", text: question }] },
  ];
  for (;;) {
    const request = { model, input, tools: run.tools, store: false };
    const stream = await client.interactions.create({ ...request, stream: true });
    const interaction = await assembleResponse(format, stream);
    const results = await run.respond(interaction);
    if (results.length === 0)
      return interaction.steps.find((step) => step.type === "model_output")?.content?.[0]?.text;
    input.push(...interaction.steps, ...results);
  }
}

export async function oneStream(client: GoogleGenAI, toolbox: Toolbox) {
  const run = await toolbox.start({ format });
  const request = { model, input: question, tools: run.tools };
  return run.respond(await client.interactions.create({ ...request, stream: true }));
}

/** Only type-checked. */
export async function otherResponses(client: GoogleGenAI, toolbox: Toolbox) {
  const run = await toolbox.start({ format });
  await run.respond(await client.interactions.get("id"));
  const events: Interactions.InteractionSSEEvent[] = [];
  await run.respond(events);
  // @ts-expect-error The response of generateContent
  await run.respond(await client.models.generateContent({ model, contents: question }));
}
