// Under OpenAI's strict mode, renderers differ on a null in a field that is optional and nullable.
import { beforeAll, expect, test } from "vitest";
import { upgradeConversation } from "../../dist/runtime/operations/replay/upgrade-conversation.js";
import { Scratch } from "../support/scratch.js";
import { CONVERSATIONS, jsonLines } from "./project.js";

let project;
let catalog;
beforeAll(async () => {
  const input = (name) =>
    `input: Type.Object({ ${name}: Type.Optional(Type.Union([Type.String(), Type.Null()])), tag: Type.Optional(Type.String()) })`;
  project = new Scratch().tool(
    "assign",
    `versions: { 1: { ${input("to")} }, 2: { ${input("owner")}, changes: [renamed("to", "owner")] } },`,
  );
  await project.must("gen");
  ({ catalog } = await project.load());
});

const chat = (name, args) =>
  CONVERSATIONS["openai-chat"]([{ id: "a", name, args, result: "Done." }]);
const upgrade = (args, renderer?) =>
  upgradeConversation(catalog, chat("assign_v1", args), { strict: true, renderer });

test.each([
  [1, { to: null, tag: null }, { owner: null }],
  [1, { to: null, tag: "a" }, { owner: null, tag: "a" }],
  [2, { to: null, tag: null }, {}],
  [2, { to: null, tag: "a" }, { tag: "a" }],
  [undefined, { to: "ann", tag: null }, { owner: "ann" }],
  [undefined, { to: { set_to_null: true }, tag: null }, { owner: null }],
])("renderer %s: %j is %j", (renderer, args, wanted) => {
  expect(upgrade(args, renderer).conversation).toEqual(chat("assign_v2", wanted));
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
