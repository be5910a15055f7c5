// Migration and inheritance where agents, replacements, splits and removals decide the versions.
import { beforeAll, describe, expect, test } from "vitest";
import { Scratch } from "../support/scratch.js";

const NUMBER = "input: Type.Object({ number: Type.Integer() })";
const searches = [1, 2, 3].map(
  (n) => `${n}: { description: "Search, ${n}.", input: Type.Object({ q: Type.String() }) },`,
);
const FAX = `versions: { 1: { ${NUMBER} } }`;
const FILES = `1: { input: Type.Object({ path: Type.String(), erase: Type.Boolean() }) },`;

let before;
let after;
beforeAll(async () => {
  const project = new Scratch({
    "toolpin.config.json": '{ "scheme": "stable" }',
    "definitions/agents.ts": `import { defineAgents } from "toolpin";
export default defineAgents({ support: { search: 2, issue_read: 3 }, research: { search: 3 } });`,
  });
  project.tool("search", `versions: { ${searches.join("")} }`);
  project.tool(
    "get_issue",
    `replacedBy: { tool: "issue_read", version: 2 }, versions: { 1: { ${NUMBER} } }`,
  );
  const reads = [1, 2, 3].map((n) => `${n}: { description: "Read, ${n}.", ${NUMBER} },`);
  project.tool("issue_read", `versions: { ${reads.join("")} }`);
  project.tool("fax", FAX);
  project.tool("files", `versions: { ${FILES} }`);
  project.tool(
    "note",
    `versions: {
      1: { input: Type.Object({ text: Type.String() }) },
      2: { input: Type.Object({ text: Type.Unknown() }) },
    }`,
  );
  await project.must("gen");
  before = await project.load();

  project.tool("fax", `removed: "Send an email.", ${FAX}`);
  project.tool("erase", "versions: { 1: { input: Type.Object({ path: Type.String() }) } }");
  project.tool(
    "files",
    `versions: { ${FILES} 2: {
      input: Type.Object({ path: Type.String() }),
      splitsInto: { erase: 1 },
    } }`,
  );
  project.write(
    "definitions/files/adapters/v1-to-v2.ts",
    `export const upgrade = ({ path, erase }, sendTo) => erase ? sendTo("erase", { path }) : { path };`,
  );
  await project.must("gen");
  after = await project.load();
}, 120_000);

function open({ createToolbox, catalog }, routing = {}) {
  const handled = catalog.tools.filter(({ replacedBy, removed }) => !replacedBy && !removed);
  const handlers = handled.map(({ name }) => [name, (args) => ({ by: name, ...args })]);
  return createToolbox({ handlers: Object.fromEntries(handlers), routing });
}

const ended = (tool, version = 1) => ({ [tool]: { [version]: { status: "rejecting" } } });
const saved = async (options) => (await open(before).start(options)).checkpoint();
const call = (name, input) => [
  { role: "assistant", content: [{ type: "tool_use", id: "1", name, input }] },
];
const send = (run, [{ content }]) =>
  run.dispatch({ name: content[0].name, arguments: content[0].input });

describe("migrate", () => {
  test("an agent's pin goes to the version in agents.ts, whatever became of its other pins", async () => {
    const toolbox = open(after, { ...ended("search"), ...ended("issue_read", 3) });
    const { run } = await toolbox.migrate(await saved({ agent: "support", pins: { search: 1 } }));
    expect(run.agent).toBe("support");
    expect(run.pins).toEqual({ search: 2 });
  });

  test("a replaced tool's pin goes to its replacement, with its calls", async () => {
    const { run, moved, messages } = await open(after, ended("get_issue")).migrate(
      await saved({ pins: { get_issue: 1 } }),
      { messages: call("get_issue", { number: 7 }) },
    );
    expect(moved).toEqual([{ tool: "get_issue", from: 1, to: 3, replacedBy: "issue_read" }]);
    expect((await send(run, messages)).result).toEqual({ by: "issue_read", number: 7 });
  });

  test("two pins merge into the one that did not have to move", async () => {
    const both = await saved({ pins: { get_issue: 1, issue_read: 2 } });
    const { run, moved } = await open(after, ended("get_issue")).migrate(both);
    expect(run.pins).toEqual({ issue_read: 2 });
    expect(moved).toEqual([{ tool: "get_issue", from: 1, to: 2, replacedBy: "issue_read" }]);
  });

  test("a pin cannot merge into a version from before the replacement", async () => {
    const toolbox = open(after, ended("get_issue"));
    const { run, withdrawn } = await toolbox.migrate(
      await saved({ pins: { get_issue: 1, issue_read: 1 } }),
    );
    expect(withdrawn).toMatchObject([{ tool: "get_issue" }]);
    const drained = await toolbox.migrate(run.checkpoint(), { to: "newest" });
    expect(drained.run.checkpoint().pins).toEqual({ issue_read: 3 });
  });

  test("past a split, the run gets the tool that does the rest of the job", async () => {
    const { run, messages } = await open(after, ended("files")).migrate(
      await saved({ pins: { files: 1 } }),
      { messages: call("files", { path: "a", erase: true }) },
    );
    expect(run.pins).toEqual({ erase: 1, files: 2 });
    expect((await send(run, messages)).result).toEqual({ by: "erase", path: "a" });
  });

  test('a removed tool stays listed as in resume, and "newest" lets it go', async () => {
    const checkpoint = await saved({ pins: { fax: 1 } });
    const toolbox = open(after);
    expect((await toolbox.migrate(checkpoint)).run.checkpoint()).toEqual(checkpoint);
    const { run, withdrawn } = await toolbox.migrate(checkpoint, { to: "newest" });
    expect(withdrawn).toEqual([{ tool: "fax", version: 1, reason: "fax was removed." }]);
    expect(await run.dispatch({ name: "fax" })).toMatchObject({ hint: "Send an email." });
  });

  test("a tool that the deploy lacks altogether is refused retryably, also for an agent", async () => {
    const checkpoint = (await open(after).start({ pins: { erase: 1 } })).checkpoint();
    const { run } = await open(before).migrate(checkpoint, { agent: "research" });
    expect(await run.dispatch({ name: "erase" })).toMatchObject({ retryable: true });
  });

  test("a wider field may be spelt otherwise in strict mode, so it waits for the messages", async () => {
    const toolbox = open(after, ended("note"));
    const options = { format: "openai-chat", pins: { note: 1 } };
    expect((await toolbox.migrate(await saved(options))).moved).toHaveLength(1);
    const strict = await toolbox.migrate(await saved({ ...options, strict: true }));
    expect(strict.withdrawn).toMatchObject([{ tool: "note" }]);
  });
});

describe("a child run", () => {
  const retired = { search: { 1: { status: "retired" } } };
  const pins = { search: 1, issue_read: 2, note: 1 };

  test("inherits its parent's pins and settings, even a retired pin", async () => {
    const toolbox = open(after, retired);
    const parent = await toolbox.resume(await saved({ pins, format: "anthropic", agent: "eu" }));
    await expect(toolbox.start({ pins })).rejects.toMatchObject({ code: "pin_refused" });
    const child = await toolbox.start({ parent });
    expect(child).toMatchObject({ bundleId: parent.bundleId, agent: "eu" });
    expect(child.id).not.toBe(parent.id);
  });

  test("inherits the pins that it repeats, and any other is checked as in start", async () => {
    const toolbox = open(after, retired);
    const parent = await saved({ pins });
    const child = await toolbox.start({ parent, pins: { search: 1, erase: 1 } });
    expect(child.pins).toEqual({ search: 1, erase: 1 });
    const newer = await saved({ pins: { search: 2 } });
    await expect(toolbox.start({ parent: newer, pins: { search: 1 } })).rejects.toMatchObject({
      code: "pin_refused",
    });
  });

  test("of another agent has that agent's tools, in the parent's versions", async () => {
    const toolbox = open(after, retired);
    const parent = await saved({ pins: { search: 1, note: 1 } });
    const child = await toolbox.start({ parent, agent: "support" });
    expect(child.pins).toEqual({ search: 1, issue_read: 3 });
    await expect(
      toolbox.start({ parent, agent: "support", pins: { note: 1 } }),
    ).rejects.toMatchObject({ code: "pin_refused" });
  });

  test("inherits a withdrawn pin as withdrawn, and no pin that has ended", async () => {
    const checkpoint = (await open(after).start({ pins: { erase: 1, note: 1 } })).checkpoint();
    const { run: parent } = await open(before).migrate(checkpoint);
    const child = await open(before).start({ parent });
    expect((await open(after).migrate(child.checkpoint())).run.pins).toEqual(checkpoint.pins);
    await expect(open(after, ended("note")).start({ parent })).rejects.toMatchObject({
      code: "bundle_expired",
    });
  });
});
