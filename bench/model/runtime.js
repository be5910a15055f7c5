// The model against a real run, in which every tool has had a breaking step.
import OpenAI from "openai";
import { RENAMES } from "./changes.js";
import { draft, loadToolbox, publishedProject, renameKey } from "./project.js";
import { printRate } from "./rates.js";
import { askUnconstrained, completion } from "./unconstrained.js";

/** No prompt holds this, so an answer that does has come from the handler. */
const HANDLER_TEXT = "Zephyr";

async function startRun({ corpus }) {
  const root = publishedProject(corpus);
  draft(root, corpus.tools, RENAMES);
  const toolbox = await loadToolbox(root, corpus.tools, () => ({ result: HANDLER_TEXT }));
  return toolbox.start({ format: "openai-chat" });
}

/** Every fourth case, for the parts that take several turns. */
const sampleOfCases = ({ corpus }) => corpus.cases.filter((_, index) => index % 4 === 0);
const messageOf = (response) => response.choices[0].message;
const wasServed = (replies) =>
  replies.length > 0 && replies.every(({ content }) => content.includes(HANDLER_TEXT));
const hasTag = (call) => Number(JSON.parse(call.function.arguments).schema_version) === 2;

/** Asks for the next turn with no grammar, and answers it through `respond`. */
async function freeTurn(settings, run, messages, options) {
  const response = await askUnconstrained(settings, { messages, tools: run.tools }, options);
  const replies = await run.respond(response);
  settings.record([...messages, messageOf(response), ...replies]);
  return { calls: messageOf(response).tool_calls ?? [], served: wasServed(replies) };
}

/** Whole loops through the official client: a call, its result, and an answer in words. */
export async function loop(settings) {
  const run = await startRun(settings);
  const client = new OpenAI({ baseURL: `${settings.origin}/v1`, apiKey: "unused" });
  const loops = [];
  for (const [seed, { prompt }] of sampleOfCases(settings).entries()) {
    const messages = [{ role: "user", content: prompt }];
    for (let turn = 0; turn < 4 && messages.at(-1).role !== "assistant"; turn += 1) {
      const response = await client.chat.completions.create({
        model: settings.model,
        messages,
        tools: run.tools,
        temperature: settings.temperature,
        max_tokens: settings.maxTokens,
        seed,
      });
      messages.push(messageOf(response), ...(await run.respond(response)));
    }
    settings.record(messages);
    const last = messages.at(-1);
    const whole =
      last.role === "assistant" && wasServed(messages.filter(({ role }) => role === "tool"));
    loops.push({ whole, quoted: whole && last.content.includes(HANDLER_TEXT) });
  }
  printRate(
    "Loops with a served call and then an answer",
    loops.map(({ whole }) => whole),
  );
  printRate(
    "Loops whose answer holds the handler's result",
    loops.map(({ quoted }) => quoted),
  );
}

export async function tag(settings) {
  const run = await startRun(settings);
  const turns = [];
  for (const [seed, { prompt }] of settings.corpus.cases.entries())
    turns.push(await freeTurn(settings, run, [{ role: "user", content: prompt }], { seed }));
  const called = turns.filter(({ calls }) => calls.length > 0);
  printRate(
    "Prompts answered with a call",
    turns.map(({ calls }) => calls.length > 0),
  );
  printRate(
    "Calls with the tag",
    called.map(({ calls }) => calls.every(hasTag)),
  );
  printRate(
    "Calls served at the first try",
    called.map(({ served }) => served),
  );
}

/** Wrong calls, made from a case's key. They are put in the model's mouth, and really refused. */
const MISTAKES = {
  "no tag": ({ name, arguments: args }) => renameKey(args, RENAMES[name].rename),
  "older arguments": ({ arguments: args }) => args,
};

export async function hints(settings) {
  const run = await startRun(settings);
  for (const [mistake, wrongArguments] of Object.entries(MISTAKES)) {
    const free = [];
    const madeToCall = [];
    for (const [seed, { prompt, expect }] of sampleOfCases(settings).entries()) {
      const wrong = completion([{ name: expect.name, arguments: wrongArguments(expect) }]);
      const refusal = await run.respond(wrong);
      if (wasServed(refusal)) throw new Error(`A call with ${mistake} was served: ${prompt}`);
      const messages = [{ role: "user", content: prompt }, messageOf(wrong), ...refusal];
      free.push((await freeTurn(settings, run, messages, { seed })).served);
      madeToCall.push((await freeTurn(settings, run, messages, { seed, mustCall: true })).served);
    }
    printRate(`Corrected after the hint for ${mistake}`, free);
    printRate(`The same, when made to call again`, madeToCall);
  }
}
