import { beforeAll, describe, expect, test } from "vitest";
import type { CallEvent } from "../../runtime/index.js";
import { toTools } from "../../runtime/integrations/ai.js";
import { upgradeConversation } from "../../runtime/operations/replay/upgrade-conversation.js";
import type { Scratch } from "../support/scratch.js";
import { ADAPTER, ADD_COMMENT, FINISHED, splitProject } from "./project.js";

const comment = { name: "issues", arguments: { method: "comment", text: "Hi" } };
const create = { name: "issues", arguments: { method: "create", text: "Bug" } };

let generated: Awaited<ReturnType<Scratch["load"]>>;
beforeAll(async () => {
  const project = splitProject({
    [ADAPTER]: `${FINISHED}
      export const upgradeResultForAddComment = ({ id }) => ({ comment_id: id });`,
    "definitions/write/adapters/v1-to-issues-v2.ts": `
      export const upgrade = ({ reply, text }, sendTo) =>
        reply ? sendTo("add_comment", { markdown: text }) : { title: text };`,
    "definitions/agents.ts": `import { defineAgents } from "toolpin";
      export default defineAgents({
        before: { issues: 1 },
        narrow: { issues: 2 },
        everything: { issues: 2, add_comment: 2 },
      });`,
  }).tool(
    "write",
    `versions: { 1: { input: Type.Object({ reply: Type.Boolean(), text: Type.String() }) } },
     replacedBy: { tool: "issues", version: 2, splitsInto: { add_comment: 2 } },`,
  );
  await project.must("gen");
  await project.must("check", "--allow-drafts");
  generated = await project.load();
}, 120_000);

function open(options = {}) {
  const ran: unknown[] = [];
  const handlers = {
    issues: (args: unknown) => (ran.push(["issues", args]), { id: 1 }),
    add_comment: (args: unknown) => (ran.push(["add_comment", args]), { comment: 2 }),
  };
  return { ran, toolbox: generated.createToolbox({ handlers, ...options }) };
}

describe("a call that is sent on", () => {
  test("goes up the other tool's chain, and is answered in the shape that was promised", async () => {
    const events: CallEvent[] = [];
    const { toolbox, ran } = open({ onEvent: (event: CallEvent) => events.push(event) });
    expect(await toolbox.dispatch(comment)).toMatchObject({ tool: "issues", result: { id: 2 } });
    expect(await toolbox.dispatch(create)).toMatchObject({ tool: "issues", result: { id: 1 } });
    expect(ran).toEqual([
      ["add_comment", { markdown: "Hi" }],
      ["issues", { title: "Bug" }],
    ]);
    expect(events.find(({ type }) => type === "call")?.steps.map(({ to }) => to)).toEqual([
      { tool: "add_comment", version: 1 },
      { tool: "add_comment", version: 2 },
    ]);
  });

  test("warns of a value that its branch ignores", async () => {
    const call = { ...comment, arguments: { ...comment.arguments, notify: true } };
    const { warnings } = await open().toolbox.dispatch(call);
    expect(warnings).toContainEqual(expect.objectContaining({ code: "ignored", path: "notify" }));
  });

  test("reaches each of the tools that wholly replace its own", async () => {
    const { toolbox, ran } = open();
    for (const reply of [true, false])
      await toolbox.dispatch({ name: "write", arguments: { reply, text: "x" } });
    expect(ran).toEqual([
      ["add_comment", { markdown: "x" }],
      ["issues", { title: "x" }],
    ]);
  });

  test("is shown to authorize and prepare as the other tool's", async () => {
    const { toolbox, ran } = open({
      authorize: (call: { tool: string }) => call.tool !== "add_comment",
    });
    expect(await toolbox.dispatch(comment)).toMatchObject({ error: "not_authorized" });
    expect(ran).toEqual([]);
    expect(await toolbox.dispatch(create)).toMatchObject({ ok: true });
    expect(toolbox.prepare(comment)).toMatchObject({
      tool: "add_comment",
      schema_version: 2,
      arguments: { markdown: "Hi" },
      calledAs: { tool: "issues", version: 1 },
    });
  });

  test("takes an edit for the other tool, and no approval for its own", async () => {
    const { toolbox, ran } = open();
    const before = { tool: "issues", schema_version: 1, arguments: comment.arguments };
    for (const call of [comment, create])
      expect(await toolbox.dispatch(call, { approved: before })).toMatchObject({
        error: "not_authorized",
      });
    const approved = { ...toolbox.prepare(comment), arguments: { markdown: "Edited" } };
    expect(await toolbox.dispatch(comment, { approved })).toMatchObject({ result: { id: 2 } });
    expect(ran).toEqual([["add_comment", { markdown: "Edited" }]]);
  });

  test.each([
    [{ 1: { killed: "temporary" } }, "schema_version_killed"],
    [{ 1: { status: "rejecting" }, 2: { killed: "permanent" } }, "schema_version_killed"],
    [{ 1: { status: "rejecting" } }, undefined],
    [{ 2: { killed: "permanent" } }, undefined],
  ])("under the other tool's rows %j gives %s", async (rows, error) => {
    const { toolbox } = open({ routing: { add_comment: rows } });
    expect((await toolbox.dispatch(comment)).error).toBe(error);
    expect(await toolbox.dispatch(create)).toMatchObject({ ok: true });
  });

  test("is stopped by a kill that comes while authorize decides", async () => {
    const { toolbox, ran } = open({
      authorize: () => (toolbox.setRouting({ add_comment: { 1: { killed: "temporary" } } }), true),
    });
    expect(await toolbox.dispatch(comment)).toMatchObject({ error: "schema_version_killed" });
    expect(ran).toEqual([]);
  });

  test("gives no agent a tool that it lacks, and takes no job from one pinned before", async () => {
    const { toolbox } = open();
    const errorOf = async (agent: string, call: object) =>
      (await toolbox.dispatch(call, { agent })).error;
    expect(await errorOf("before", comment)).toBeUndefined();
    expect(await errorOf("everything", comment)).toBeUndefined();
    expect(await errorOf("narrow", create)).toBeUndefined();
    expect(await errorOf("narrow", comment)).toBe("not_authorized");
    const write = { name: "write", arguments: { reply: true, text: "x" } };
    expect(await errorOf("narrow", write)).toBe("not_authorized");
  });

  test("is never copied to its own tool's shadow handler", async () => {
    const copies: unknown[] = [];
    const { toolbox } = open({
      routing: { issues: { 2: { status: "shadow" } } },
      shadowHandlers: { issues: (args: unknown) => (copies.push(args), { id: 1 }) },
    });
    await toolbox.dispatch(comment);
    await toolbox.dispatch(create);
    await expect.poll(() => copies).toEqual([{ title: "Bug" }]);
  });

  test("waits for a person where approve has a rule on the other tool", async () => {
    const { toolbox, ran } = open();
    const run = await toolbox.start({ agent: "before" });
    const tools = toTools(run, { approve: { add_comment: true } });
    const issues = tools.issues as Record<
      "needsApproval" | "execute",
      (...args: unknown[]) => unknown
    >;
    const options = { toolCallId: "1", messages: [] };
    expect(await issues.needsApproval(comment.arguments, options)).toBe(true);
    expect(await issues.needsApproval(create.arguments, options)).toBe(false);
    await expect(issues.execute(comment.arguments, options)).rejects.toThrow(/nobody was asked/);
    expect(ran).toEqual([]);
    expect(() => toTools(run, { approve: { write: true } })).toThrow(
      /replaced by "issues" and "add_comment"/,
    );
  });

  test("is answered with the text of a tool that was removed since", async () => {
    const project = splitProject().tool("add_comment", `${ADD_COMMENT} removed: "Send an email.",`);
    await project.must("gen");
    const toolbox = (await project.load()).createToolbox({
      handlers: { issues: () => ({ id: 1 }) },
    });
    expect(await toolbox.dispatch(comment)).toMatchObject({
      tool: "issues",
      hint: "Send an email.",
    });
    expect(await toolbox.dispatch(create)).toMatchObject({ ok: true });
  }, 60_000);

  test("is rewritten in a stored conversation, with its result", () => {
    const exchange = (name: string, input: object, result: object) => [
      { role: "assistant", content: [{ type: "tool_use", id: "1", name, input }] },
      {
        role: "user",
        content: [{ type: "tool_result", tool_use_id: "1", content: JSON.stringify(result) }],
      },
    ];
    const stored = exchange("issues", comment.arguments, { id: 2 });
    expect(upgradeConversation(generated.catalog, stored).conversation).toEqual(
      exchange("add_comment", { schema_version: 2, markdown: "Hi" }, { comment: 2 }),
    );
  });
});
