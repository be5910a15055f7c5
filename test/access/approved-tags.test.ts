// An approver may start from the model's own arguments, which hold a tag and may be in an older version.
import { describe, expect, test } from "vitest";
import * as ai from "../../dist/runtime/integrations/ai.js";
import { Scratch } from "../support/scratch.js";
import { GRAPH_WAYS } from "./frameworks.js";
import { opener } from "./project.js";

const input = (fields) => `Type.Object({ ${fields} }, { additionalProperties: true })`;
const project = new Scratch({ "toolpin.config.json": '{ "scheme": "stable" }' })
  .tool(
    "pay",
    `versions: {
      1: { input: Type.Object({ to: Type.String(), amount: Type.Integer() }) },
      2: { input: ${input("payee: Type.String(), amount: Type.Integer()")}, changes: [renamed("to", "payee")] },
      3: { input: ${input("payee: Type.String(), amount: Type.Integer()")}, changes: [converted("amount")] },
    }`,
    'import { converted } from "toolpin";',
  )
  .tool(
    "tip",
    `versions: {
      1: { input: Type.Object({ dollars: Type.Integer() }) },
      2: { input: Type.Object({ cents: Type.Integer() }), changes: [renamed("dollars", "cents"), converted("cents")] },
    }`,
    'import { converted } from "toolpin";',
  );
project.write(
  "definitions/pay/adapters/v2-to-v3.ts",
  "export const upgrade = (args) => ({ payee: args.payee, amount: args.amount * 100 });\n",
);
project.write(
  "definitions/tip/adapters/v1-to-v2.ts",
  "export const upgrade = (args) => ({ cents: args.dollars * 100 });\n",
);
const generated = await project.cli("gen");
const open = opener((await project.load()).createToolbox, ["pay", "tip"]);
const payment = (schema_version, amount) => ({ schema_version, payee: "ann", amount });

describe.each(["stable", "tagged"])("under %s", (scheme) => {
  async function approveEdit(pin, edit, changes = {}) {
    const { toolbox, ran } = open();
    const run = await toolbox.start({ scheme, pins: { pay: pin } });
    const call = { name: "pay", arguments: payment(pin, 9) };
    const approved = { ...run.prepare(call), arguments: edit, ...changes };
    return { result: await run.dispatch(call, { approved }), ran };
  }

  test("an edit that is tagged as dollars is not read as cents", async () => {
    const { result, ran } = await approveEdit(2, payment(2, 5));
    expect(ran).toEqual([]);
    expect(result.error).toBe("schema_mismatch");
    expect(result.message).toContain("tagged with another version");
  });

  test.each([3, "3", null])("the approved version's tag is removed: %j", async (tag) => {
    const { ran } = await approveEdit(3, payment(tag, 5));
    expect(ran).toEqual([{ tool: "pay", args: { payee: "ann", amount: 5 } }]);
  });

  test("a tagged edit from before a deploy is upgraded", async () => {
    const { ran } = await approveEdit(2, payment(2, 5), { schema_version: 2 });
    expect(ran).toEqual([{ tool: "pay", args: { payee: "ann", amount: 500 } }]);
  });

  test("an approval that a deploy has outdated tells the model to ask again", async () => {
    const { result, ran } = await approveEdit(3, payment(3, 5), { tool: "wire" });
    expect(ran).toEqual([]);
    expect(result.error).toBe("not_authorized");
    expect(result.hint).toContain("send it again for a new approval");
  });
});

test("gen says that rules may be stale where a draft converts a field and keeps its name", async () => {
  expect(generated.stdout.match(/^.* has a new meaning in \w+ v\d/gm)).toEqual([
    '"amount" has a new meaning in pay v3',
  ]);
  await project.must("publish");
  expect((await project.cli("gen")).stdout).not.toContain("has a new meaning");
});

test("approvalResponse takes no call that could not be prepared", async () => {
  const { toolbox } = open();
  const run = await toolbox.start();
  const older = { toolName: "pay", input: payment(2, 5) };
  expect(() => ai.approvalResponse("a", ai.prepareCall(run, older))).toThrow("the same options");
  const prepared = ai.prepareCall(run, older, { olderNames: toolbox });
  expect(ai.approvalResponse("a", prepared).reason).toContain('"amount":500');
});

test.each(GRAPH_WAYS)("%s: an answer with no decisions says what was expected", async (_, ask) => {
  const { toolbox, ran } = open();
  const [run, options] = [await toolbox.start(), { approve: { pay: true } }];
  const turn = await ask(run, options, [["pay", payment(3, 5)]]);
  const told = await turn.reply(run, options, { type: "approve" });
  expect(ran).toEqual([]);
  expect(told.c0.text).toContain("{ decisions }, a list of 1 decision");
});
