import { beforeAll, expect, test } from "vitest";
import { Scratch } from "../support/scratch.js";

const project = new Scratch({
  "toolpin.config.json": '{ "scheme": "stable" }',
  "definitions/pay/adapters/v1-to-v2.ts":
    "export const upgrade = (args) => ({ amount: args.amount * 100 });",
});
const replay = async (records, ...flags) => {
  project.write("calls.jsonl", records.map((record) => JSON.stringify(record)).join("\n"));
  return JSON.parse((await project.cli("replay", "calls.jsonl", "--json", ...flags)).stdout);
};
const counts = ({ versions }) => versions.map(({ schema_version, ok }) => [schema_version, ok]);

beforeAll(async () => {
  const input = "input: Type.Object({ amount: Type.Integer() })";
  project.tool(
    "pay",
    `versions: {
      1: { ${input} },
      2: { ${input}, changes: [converted("amount")], untagged: "refused" },
      3: { ${input}, description: "Pay." },
    },`,
    'import { converted } from "toolpin";',
  );
  await project.must("publish");
});

test("a tagged call counts under its major's newest version, and is saved without its tag", async () => {
  const tagged = { name: "pay", arguments: { schema_version: 2, amount: 500 } };
  expect(counts(await replay([tagged], "--save"))).toEqual([[3, 1]]);
  expect(JSON.parse(project.read("definitions/pay/fixtures/v3.json")).calls).toEqual([
    { amount: 500 },
  ]);
  await project.must("check");
});

test("a call with two meanings is read as older only if it was answered, here on a later line", async () => {
  const use = { type: "tool_use", id: "a", name: "pay", input: { amount: 5 } };
  const call = { role: "assistant", content: [use] };
  const result = {
    role: "user",
    content: [{ type: "tool_result", tool_use_id: "a", content: "ok" }],
  };
  expect((await replay([call])).failure_counts.unknown_version).toBe(1);
  expect(counts(await replay([call, result]))).toEqual([[1, 1]]);

  await replay([call, result], "--upgrade", "--out", "new.jsonl");
  expect(project.read("new.jsonl")).toContain('"input":{"schema_version":2,"amount":500}');
});

test("--scheme stable reads such calls in a project with another scheme", async () => {
  project.write("toolpin.config.json", '{ "scheme": "suffix" }');
  const calls = [{ name: "pay", arguments: { schema_version: 2, amount: 500 } }];
  expect(counts(await replay(calls, "--scheme", "stable"))).toEqual([[3, 1]]);
});
