// Under OpenAI's strict mode, renderers differ on a null in a field that is optional and nullable.
import { beforeAll, expect, test } from "vitest";
import { upgradeConversation } from "../../dist/runtime/operations/replay/upgrade-conversation.js";
import { migrateMessages } from "../../dist/runtime/toolbox/conversation/upgrade.js";
import { Scratch } from "../support/scratch.js";
import { CONVERSATIONS, jsonLines } from "./project.js";

let project;
let catalog;
let createToolbox;
beforeAll(async () => {
  const input = (name) =>
    `input: Type.Object({ ${name}: Type.Optional(Type.Union([Type.String(), Type.Null()])), tag: Type.Optional(Type.String()) })`;
  project = new Scratch().tool(
    "assign",
    `versions: { 1: { ${input("to")} }, 2: { ${input("owner")}, changes: [renamed("to", "owner")] } },`,
  );
  project.tool(
    "label",
    `versions: { 1: { input: Type.Object({ to: Type.Optional(Type.Union([Type.String(), Type.Null()])) }) },
    2: { input: Type.Object({ to: Type.Optional(Type.Union([Type.String(), Type.Null()])), extra: Type.Object({ a: Type.String() }, { additionalProperties: true }) }), changes: [backfilled("extra", { a: "a", b: "b" })] } },`,
  );
  await project.must("gen");
  ({ catalog, createToolbox } = await project.load());
});

const CLEAR = { set_to_null: true };
const chat = (name, args) =>
  CONVERSATIONS["openai-chat"]([{ id: "a", name, args, result: "Done." }]);
const upgrade = (args, renderer?) =>
  upgradeConversation(catalog, chat("assign_v1", args), { strict: true, renderer });

test.each([
  [1, { to: null, tag: null }, { owner: CLEAR, tag: null }],
  [1, { to: null, tag: "a" }, { owner: CLEAR, tag: "a" }],
  [2, { to: null, tag: null }, {}],
  [2, { to: null, tag: "a" }, { tag: "a" }],
  [undefined, { to: "ann", tag: null }, { owner: "ann" }],
  [undefined, { to: { set_to_null: true }, tag: null }, { owner: CLEAR, tag: null }],
])("renderer %s: %j is %j", (renderer, args, wanted) => {
  expect(upgrade(args, renderer).conversation).toEqual(chat("assign_v2", wanted));
});

test("a migrated run keeps its renderer, and so its spelling of null", () => {
  const { messages } = migrateMessages(catalog, chat("assign_v1", { to: null, tag: "a" }), {
    from: { assign: 1 },
    to: { assign: { tool: "assign", version: 2 } },
    strict: true,
    renderer: 1,
  });
  expect(messages).toEqual(chat("assign_v2", { owner: null, tag: "a" }));
});

test.each([null, "a"])("with no renderer, a call with two meanings is left (tag: %s)", (tag) => {
  expect(upgrade({ to: null, tag })).toMatchObject({
    upgraded: 0,
    left: [{ reason: "unknown_version", message: expect.stringContaining("--renderer") }],
  });
});

test("replay takes --renderer, and refuses one that does not exist", async () => {
  project.write("in", jsonLines(chat("assign_v1", { to: null, tag: null })));
  const replay = (...flags) => project.cli("replay", "in", "--strict", ...flags);
  expect(await replay()).toMatchObject({ code: 1, output: expect.stringContaining("--renderer") });
  expect(await replay("--renderer", "2")).toMatchObject({ code: 0 });
  expect(await replay("--renderer", "9")).toMatchObject({
    code: 2,
    output: expect.stringContaining("renderer must be"),
  });
});

/** What the handler gets when a new strict run answers the conversation's call. */
async function handled(conversation) {
  const seen = [];
  const handlers = { assign: (args) => (seen.push(args), "Done."), label: () => "Done." };
  const pins = { assign: Number(conversation[1].tool_calls[0].function.name.at(-1)) };
  const toolbox = createToolbox({ handlers });
  const run = await toolbox.start({ format: "openai-chat", strict: true, pins });
  await run.respond({ choices: [{ message: conversation[1], finish_reason: "tool_calls" }] });
  return seen;
}

const SPELLINGS = [
  [1, null, { owner: null }],
  [1, "ann", { owner: "ann" }],
  [2, null, {}],
  [2, CLEAR, { owner: null }],
  [2, "ann", { owner: "ann" }],
];

test.each(SPELLINGS)(
  "renderer %s: %j means the same in a new run",
  async (renderer, sent, meant) => {
    for (const turn of [
      { name: "assign_v1", args: { to: sent, tag: null } },
      { name: "assign_v2", args: { owner: sent, tag: null } },
      { name: "assign_v1", args: { to: sent, tag: null }, failed: true },
    ]) {
      const stored = CONVERSATIONS["openai-chat"]([{ id: "a", result: "Done.", ...turn }]);
      const { conversation } = upgradeConversation(catalog, stored, { strict: true, renderer });
      expect(await handled(conversation)).toEqual([meant]);
      const again = upgradeConversation(catalog, conversation, { strict: true, renderer: 2 });
      expect(again.conversation).toEqual(conversation);
    }
  },
);

test("a call that is only respelt keeps its tag", () => {
  const options = { strict: true, renderer: 1, scheme: "tagged" };
  const stored = chat("assign", { schema_version: 2, owner: null, tag: "a" });
  expect(upgradeConversation(catalog, stored, options).conversation).toEqual(
    chat("assign", { schema_version: 2, owner: CLEAR, tag: "a" }),
  );
});

test("a call that strict mode cannot write is left", () => {
  expect(
    upgradeConversation(catalog, chat("label_v1", { to: null }), { strict: true, renderer: 1 }),
  ).toMatchObject({
    upgraded: 0,
    left: [{ reason: "refused", message: expect.stringContaining("no way to write") }],
  });
});

test.each([
  ["openai-chat", { to: null }, {}],
  ["anthropic", { to: null }, { owner: null }],
  [undefined, { to: "ann", tag: null }, { owner: "ann" }],
  [undefined, { to: CLEAR, tag: "a" }, { owner: CLEAR, tag: "a" }],
])("a bare call in the format %s: %j is %j", (format, args, wanted) => {
  const options = { strict: true, renderer: 2, format };
  expect(
    upgradeConversation(catalog, [{ name: "assign_v1", arguments: args }], options).conversation,
  ).toEqual([{ name: "assign_v2", arguments: wanted }]);
});

test("replay asks for --format where providers read a bare call differently", async () => {
  project.write("bare", jsonLines({ name: "assign_v1", arguments: { to: null } }));
  const replay = (...flags) =>
    project.cli("replay", "bare", "--strict", "--renderer", "2", ...flags);
  expect(await replay()).toMatchObject({ code: 1, output: expect.stringContaining("--format") });
  expect(await replay("--format", "openai-chat")).toMatchObject({ code: 0 });
});
