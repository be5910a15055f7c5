// The model against a real run, in which every tool has had a breaking step.
import OpenAI from "openai";
import { RENAMES } from "./changes.js";
import { draft, loadToolbox, publishedProject, renameKey } from "./project.js";
import { printRate } from "./rates.js";
import { askUnconstrained, completion } from "./unconstrained.js";

/** What each handler returns. No prompt holds a value, so an answer that does has read the result. */
const RESULTS = {
  get_current_weather: { conditions: "hail" },
  Weather_1_GetWeather: { conditions: "fog" },
  todo: { tasks_left: 17 },
  Movies_3_FindMovies: { title: "Zephyr" },
};

async function startRun({ corpus }) {
  const root = publishedProject(corpus);
  draft(root, corpus.tools, RENAMES);
  const toolbox = await loadToolbox(root, RESULTS);
  return toolbox.start({ format: "openai-chat" });
}

/** Every fourth case, for the parts that take several turns. */
const sampleOfCases = ({ corpus }) => corpus.cases.filter((_, index) => index % 4 === 0);
const messageOf = (response) => response.choices[0].message;
const wasServed = (replies) =>
  replies.length > 0 && replies.every(({ content }) => JSON.parse(content).error === undefined);
const quotesResult = (answer, reply) =>
  Object.values(JSON.parse(reply.content)).every((value) =>
    answer.content.toLowerCase().includes(String(value).toLowerCase()),
  );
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
    loops.push({ whole, quoted: whole && quotesResult(last, messages.at(-2)) });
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

/** Each conversation begins with the right call less its tag, and with the run's real refusal. */
export async function hints(settings) {
  const run = await startRun(settings);
  const free = [];
  const madeToCall = [];
  for (const [seed, { prompt, expect }] of sampleOfCases(settings).entries()) {
    const args = renameKey(expect.arguments, RENAMES[expect.name].rename);
    const untagged = completion([{ name: expect.name, arguments: args }]);
    const refusal = await run.respond(untagged);
    if (wasServed(refusal)) throw new Error(`A call with no tag was served: ${prompt}`);
    const messages = [{ role: "user", content: prompt }, messageOf(untagged), ...refusal];
    free.push((await freeTurn(settings, run, messages, { seed })).served);
    madeToCall.push((await freeTurn(settings, run, messages, { seed, mustCall: true })).served);
  }
  printRate("Corrected after the hint", free);
  printRate("Corrected when made to call again", madeToCall);
}
