// Each request is a process of its own. It serves four chats: in UI and in model messages, each with
// the SDK's own yes and with one that is bound to the prepared call.
import { join } from "node:path";
import { generateText, stepCountIs } from "ai";
import { beforeAll, expect, test } from "vitest";
import { rethrowFrom, toTools } from "../../dist/runtime/integrations/ai.js";
import { modelCalling } from "../access/frameworks.js";
import { buildDeploys } from "./project.js";

const dollars = { to: "ann", dollars: 2 };
const cents = { to: "ann", cents: 200 };
const tagged = { schema_version: 2, ...cents };
const CHATS = ["ui", "model"].flatMap((shape) =>
  [true, false].map((isBound) => ({ shape, isBound })),
);
const inEach = (expected) => CHATS.map(() => expected);

let deploys, inDollars;
const serve = (deploy, chats) =>
  deploys.runScript(deploy, join(import.meta.dirname, "ai-chat.js"), chats);
async function pause(deploy, pay) {
  const { output, ran } = await serve(
    deploy,
    CHATS.map((chat) => ({ ...chat, pay })),
  );
  expect(ran).toEqual([]);
  return output;
}

beforeAll(async () => {
  deploys = await buildDeploys();
  inDollars = await pause("dollars", dollars);
});

test.each([
  ["cents", 1, dollars],
  ["sunset", 2, tagged],
])(
  "on the deploy %s, the approved call runs once, in a run on version %i",
  async (deploy, pay, call) => {
    const { output, ran } = await serve(deploy, inDollars);
    expect(ran).toEqual(inEach({ tool: "pay", args: cents }));
    const shown = { calls: [call], results: ["text"] };
    expect(output).toMatchObject(
      inDollars.map(({ checkpoint: { run_id } }) => ({
        checkpoint: { run_id, pins: { pay } },
        shown,
      })),
    );
  },
);

const refused = { results: [expect.stringMatching(/^error-/)] };

test("after its version is pruned, it is refused and the chat goes on", async () => {
  const { output, ran } = await serve("pruned", inDollars);
  expect(ran).toEqual([]);
  expect(output).toMatchObject(inEach({ checkpoint: { pins: { pay: 2 } }, shown: refused }));
});

test("after a rollback that leaves its version, it runs", async () => {
  const { output, ran } = await serve("dollars", await pause("reworded", dollars));
  expect(ran).toEqual(inEach({ tool: "pay", args: dollars }));
  expect(output).toMatchObject(inEach({ checkpoint: { pins: { balance: 1 } } }));
});

test("after a rollback that takes its version away, it is refused and the chat goes on", async () => {
  const { output, ran } = await serve("dollars", await pause("cents", tagged));
  expect(ran).toEqual([]);
  expect(output).toMatchObject(inEach({ checkpoint: { pins: { pay: 2 } }, shown: refused }));
});

test("rethrowFrom gives the host a chosen exception, which the model never reads", async () => {
  const down = new Error("secret");
  const handlers = { pay: () => Promise.reject(down), balance: () => 0 };
  const { toolbox } = await deploys.open("dollars", { handlers, rethrow: () => true });
  const tools = { ...toTools(await toolbox.start()) };
  const request = {
    model: modelCalling([["pay", dollars]]),
    tools,
    prompt: "Pay.",
    stopWhen: stepCountIs(2),
  };
  await expect(generateText({ ...request, prepareStep: () => rethrowFrom(tools) })).rejects.toBe(
    down,
  );
  expect(rethrowFrom(tools)).toBeUndefined();

  const { response, content } = await generateText(request);
  expect(JSON.stringify(response.messages)).not.toContain("secret");
  expect(content.at(-1).error.cause).toBe(down);
  expect(() => rethrowFrom(tools)).toThrow(down);
});
