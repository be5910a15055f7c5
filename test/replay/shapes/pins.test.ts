// Which version a stored call is read in and taken to, through `toolbox.migrate`.
import { expect, test } from "vitest";
import { buildDeploys } from "../../deploys/project.js";
import { CONVERSATIONS } from "../project.js";

const { open } = await buildDeploys({ scheme: "plain" });
const { toolbox: first } = await open("dollars");
const checkpoint = (await first.start({ format: "openai-chat" })).checkpoint();

const chat = CONVERSATIONS["openai-chat"];
const pending = (args) =>
  chat([
    { id: "a", name: "pay", args, result: "" },
    { id: "b", name: "balance", args: {}, result: "" },
  ]).slice(0, 2);
const stored = pending({ to: "ada", dollars: 2 });

test("a pending call is rewritten while its adapter exists", async () => {
  const { toolbox } = await open("sunset");
  const { messages, left } = await toolbox.migrate(checkpoint, { messages: stored });
  expect([messages, left]).toEqual([pending({ to: "ada", cents: 200 }), []]);
});

test("in a pruned version it is answered with an error, and the call beside it still waits", async () => {
  const { toolbox } = await open("pruned");
  const { messages, left } = await toolbox.migrate(checkpoint, { messages: stored });
  expect(left).toMatchObject([{ name: "pay", reason: "unknown_version" }]);
  expect(messages).toEqual([
    ...JSON.parse(JSON.stringify(stored).replace('"name":"pay"', '"name":"pay_v1"')),
    { role: "tool", tool_call_id: "a", content: expect.stringContaining("was not run") },
  ]);
});
