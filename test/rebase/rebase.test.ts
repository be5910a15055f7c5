import { describe, expect, test, vi } from "vitest";
import { bump } from "../../generator/commands/bump/bump.js";
import { publish } from "../../generator/commands/publish/publish.js";
import { refusal } from "../history/project.js";
import { bin, run } from "../support/scratch.js";
import { Repo, source, TOOL, type Spec } from "./repo.js";

vi.setConfig({ testTimeout: 120_000 });

const V1: Spec = { fields: ["title", "body"] };
const plus = (...fields: string[]): Spec => ({ fields: [...V1.fields, ...fields] });
const adapter = (step: string) => `definitions/ticket/adapters/${step}.ts`;
const upgrade = (type: string, code: string) =>
  `import type { Ticket${type} } from "../../../generated/ticket/types.js";\n\nexport const upgrade: Ticket${type} = (args) => (${code});\n`;

/** main and feature each publish one v2. */
const branches = (repo: Repo, theirs = plus("team?"), ours = plus("due?")) =>
  repo.diverge(
    () => repo.release([V1]),
    () => repo.release([V1, theirs]),
    () => repo.release([V1, ours]),
  );
const BOTH = ["title body", "title body team", "title body team due"];

describe.each([
  { short: false, library: "typebox" },
  { short: true, library: "zod" },
])("%o", (style) => {
  test("in a merge, several versions on each side keep every edit, and a second run changes nothing", async () => {
    const repo = new Repo(style);
    const theirs = [
      V1,
      plus("team?"),
      { fields: ["title", "details", "team?"], rest: 'changes: [renamed("body", "details")],' },
    ];
    const examples = 'examples: [{ title: "VPN", body: "Down", queue: "it" }],';
    const ours = [
      V1,
      { ...plus("due?"), description: "File a ticket." },
      {
        ...plus("due?", "queue"),
        description: "File a ticket.",
        rest: `changes: [backfilled("queue", "general")],\n${examples}`,
      },
    ];
    const releases = (specs: Spec[]) => async () => {
      await repo.release(specs.slice(0, 2));
      await repo.release(specs);
    };
    await repo.diverge(() => repo.release([V1]), releases(theirs), releases(ours));
    await repo.conflict("merge", "main");

    expect(await repo.rebase()).toMatchObject({
      problems: [],
      renumbered: [
        { from: 2, to: 4, published: true },
        { from: 3, to: 5, published: true },
      ],
    });
    expect((await repo.fields()).slice(2)).toEqual([
      "title details team",
      "title details team due",
      "title details team due queue",
    ]);
    expect((await repo.versions()).at(-1)).toMatchObject({
      contract: { description: "File a ticket." },
      examples: [{ title: "VPN", details: "Down", queue: "it" }],
    });
    const done = repo.scratch.snapshot();
    expect((await repo.rebase()).problems).toEqual([]);
    expect(repo.scratch.snapshot()).toEqual(done);
    await repo.commit();
    await repo.passes();
    expect(await repo.rebase()).toMatchObject({ renumbered: [], problems: [] });
    expect(repo.scratch.snapshot()).toEqual(done);
  });

  test("in a git rebase, at each commit that stops, with adapters on both sides", async () => {
    const repo = new Repo(style);
    await repo.diverge(
      () => repo.release([V1]),
      () =>
        repo.release([V1, plus("team")], {
          [adapter("v1-to-v2")]: upgrade("V1ToV2", '{ ...args, team: "a" }'),
        }),
      async () => {
        await repo.release([V1, plus("due")], {
          [adapter("v1-to-v2")]: upgrade("V1ToV2", '{ ...args, due: "b" }'),
        });
        await repo.release([V1, plus("due"), plus("due", "tag")], {
          [adapter("v2-to-v3")]: upgrade("V2ToV3", '{ ...args, tag: "c" }'),
        });
      },
    );
    await repo.conflict("rebase", "main");
    expect((await repo.rebase()).problems).toEqual([]);
    repo.edit(adapter("v2-to-v3"), "export", "// Mended.\nexport");
    await repo.git("add", "--all");
    await repo.conflict("rebase", "--continue");
    expect((await repo.rebase()).problems).toEqual([]);
    await repo.git("add", "--all");
    await repo.git("rebase", "--continue");

    await repo.passes();
    expect(await repo.fields()).toEqual([...BOTH, "title body team due tag"]);
    expect(repo.read(adapter("v1-to-v2"))).toBe(upgrade("V1ToV2", '{ ...args, team: "a" }'));
    expect(repo.read(adapter("v2-to-v3"))).toBe(
      upgrade("V2ToV3", '{ ...args, due: "b" }').replace("export", "// Mended.\nexport"),
    );
    expect(repo.read(adapter("v3-to-v4"))).toBe(upgrade("V3ToV4", '{ ...args, tag: "c" }'));
  });

  test.each([
    ["merge", "ours"],
    ["merge", "theirs"],
    ["rebase", "theirs"],
  ])("after a %s that took %s", async (command, side) => {
    const repo = await branches(new Repo(style));
    await repo.git(command, "-X", side, "main");
    expect((await repo.rebase()).problems).toEqual([]);
    expect(await repo.fields()).toEqual(BOTH);
    await repo.passes();
  });

  test("a draft stays a draft", async () => {
    const repo = new Repo(style);
    await repo.diverge(
      () => repo.release([V1]),
      () => repo.release([V1, plus("team?")]),
      () => repo.release([V1, plus("due?")], {}, true),
    );
    await repo.conflict("merge", "main");
    expect(await repo.rebase()).toMatchObject({
      problems: [],
      renumbered: [{ to: 3, published: false }],
    });
    expect(await repo.fields()).toEqual(BOTH);
    expect(repo.exists("definitions/ticket/published/v3.json")).toBe(false);
    await publish(repo.root);
    await repo.commit();
    await repo.rebase();
    await repo.passes();
  });

  test("two edits of one thing are refused with nothing written, until they are resolved", async () => {
    const repo = new Repo(style);
    const theirs = { ...plus("team?"), description: "Theirs." };
    await branches(repo, theirs, { ...V1, description: "Ours." });
    await repo.conflict("merge", "main");
    const before = repo.scratch.snapshot();
    expect(await refusal(repo.rebase())).toMatchObject([
      {
        code: "rebase-conflict",
        message: expect.stringContaining("both branches changed description"),
      },
    ]);
    await refusal(repo.rebase(true));
    expect(repo.scratch.snapshot()).toEqual(before);

    repo.write(TOOL, source([V1, theirs, { ...theirs, description: "Both." }], style));
    expect((await repo.rebase(true)).problems).toEqual([]);
    expect((await repo.versions()).map(({ published }) => published?.contract.description)).toEqual(
      ["Open a ticket.", "Theirs.", "Both."],
    );
    await repo.passes();
  });
});

test.each([
  {
    short: true,
    library: "typebox",
    fields: [
      'Type.String({ description: "Why." })',
      "Type.Optional(Type.String({ minLength: 0 }))",
    ],
  },
  {
    short: false,
    library: "zod",
    fields: ['z.string().describe("Why.")', "z.string().min(0).optional()"],
  },
])("edits of two keywords of one field are both kept: $library", async ({ fields, ...style }) => {
  const [theirs, ours] = fields.map((code) => ({ fields: ["title", `body: ${code}`] }));
  const repo = await branches(new Repo(style), theirs, ours);
  await repo.conflict("merge", "main");
  expect((await repo.rebase()).problems).toEqual([]);
  expect((await repo.versions())[2].input).toMatchObject({
    properties: { body: { description: "Why.", minLength: 0 } },
    required: ["title"],
  });
});

test("a field that one side renamed and the other edited is a conflict", async () => {
  const repo = await branches(
    new Repo(),
    { fields: ["title", "details"], rest: 'changes: [renamed("body", "details")],' },
    { fields: ["title", "body?"] },
  );
  await repo.conflict("merge", "main");
  expect(await refusal(repo.rebase())).toMatchObject([
    { message: expect.stringContaining("input.body") },
  ]);
});

test("a merge by hand that lost their edit is refused", async () => {
  const repo = await branches(new Repo());
  await repo.conflict("merge", "main");
  repo.write(TOOL, source([V1, plus("team?"), plus("due?")]));
  expect(await refusal(repo.rebase())).toMatchObject([
    { code: "rebase-failed", message: expect.stringContaining("input.team") },
  ]);
});

test("an adapter of ours that would drop their field is reported, and passes once it is mended", async () => {
  const repo = new Repo();
  await repo.diverge(
    () => repo.release([V1]),
    () => repo.release([V1, plus("team?")]),
    () =>
      repo.release([V1, plus("due")], {
        [adapter("v1-to-v2")]: upgrade(
          "V1ToV2",
          '{ title: args.title, body: args.body, due: "b" }',
        ),
      }),
  );
  await repo.conflict("merge", "main");
  const { problems } = await repo.rebase();
  expect(problems).toMatchObject([
    { file: adapter("v2-to-v3"), message: expect.stringContaining("team") },
  ]);
  expect(repo.exists(adapter("v1-to-v2"))).toBe(false);
  repo.edit(adapter("v2-to-v3"), "title: args.title", "team: args.team, title: args.title");
  expect((await repo.rebase()).problems).toEqual([]);
  await repo.passes();
});

test.each([false, true])(
  "pins, routing rows, saved calls and replacements follow, with CRLF (short: %s)",
  async (short) => {
    const repo = new Repo({ short });
    const agents = (pins: string) => ({
      "definitions/agents.ts": `import { defineAgents } from "toolpin";\n\nexport default defineAgents({\n  ${pins}\n});\n`,
    });
    const routing = (row: object) => ({
      "definitions/routing.json": JSON.stringify({ ticket: { 2: row } }, null, 2),
    });
    const saved = (call: object) => ({
      "definitions/ticket/fixtures/v2.json": JSON.stringify({ format: 1, calls: [call] }),
    });
    const old = (rest: string) => ({
      "definitions/old/tool.ts": source([V1]).replace('"ticket",', `"old",${rest}`),
    });
    const theirs = {
      fields: ["title", "body", "team"],
      rest: 'changes: [backfilled("team", "a")],',
    };
    await repo.diverge(
      () => repo.release([V1], { ...agents("a: { ticket: 1 },"), ...old("") }),
      () =>
        repo.release([V1, theirs], {
          ...agents("a: { ticket: 2 },\n  b: { ticket: 2 },"),
          ...routing({ migration_url: "https://example.com/t" }),
          ...saved({ title: "t", body: "b", team: "x" }),
        }),
      () =>
        repo.release([V1, plus("due?")], {
          ...agents("a: { ticket: 2 },\n  c: { ticket: 2 },"),
          ...routing({ status: "active" }),
          ...saved({ title: "o", body: "b", due: "y" }),
          ...old('\n  replacedBy: { tool: "ticket", version: 2 },'),
          "definitions/old/adapters/v1-to-ticket-v2.ts":
            'import type { OldV1ToTicketV2 } from "../../../generated/old/types.js";\n\nexport const upgrade: OldV1ToTicketV2 = (args) => ({ ...args });\n',
        }),
    );
    await repo.git("config", "core.autocrlf", "true");
    await repo.git("rm", "-rq", "--cached", ".");
    await repo.git("reset", "--hard");
    await repo.conflict("merge", "main");

    const moved = "definitions/old/adapters/v1-to-ticket-v3.ts";
    expect((await repo.rebase()).problems).toContainEqual(expect.objectContaining({ file: moved }));
    expect(repo.read(moved)).toContain("upgrade: OldV1ToTicketV3");
    repo.edit(moved, "...args", '...args, team: "a"');
    expect((await repo.rebase()).problems).toEqual([]);
    await repo.passes();
    expect(repo.read("definitions/agents.ts")).toContain(
      "a: { ticket: 3 },\r\n  b: { ticket: 2 },\r\n  c: { ticket: 3 },",
    );
    expect(JSON.parse(repo.read("definitions/routing.json"))).toEqual({
      ticket: { 2: { migration_url: "https://example.com/t" }, 3: { status: "active" } },
    });
    expect((await repo.versions()).map(({ savedCalls }) => savedCalls)).toEqual([
      [],
      [{ title: "t", body: "b", team: "x" }],
      [{ title: "o", body: "b", due: "y", team: "a" }],
    ]);
    expect(repo.read(TOOL)).not.toMatch(/[^\r]\n/);
  },
);

test("constants that both sides edited and bumped", async () => {
  const repo = new Repo();
  const start = `import { Type } from "@sinclair/typebox";
import { defineTool } from "toolpin";

const input = Type.Object({
  title: Type.String(),
});

export default defineTool({
  name: "ticket",
  versions: {
    1: { description: "Open a ticket.", input },
  },
});
`;
  const add = (field: string) => async () => {
    repo.edit(
      TOOL,
      "Type.String(),\n",
      `Type.String(),\n  // About ${field}.\n  ${field}: Type.Optional(Type.String()),\n`,
    );
    await bump(repo.root);
    await publish(repo.root);
    await repo.commit();
  };
  await repo.diverge(() => repo.release([V1], { [TOOL]: start }), add("team"), add("due"));
  await repo.conflict("merge", "main");
  expect((await repo.rebase()).problems).toEqual([]);
  expect(await repo.fields()).toEqual(["title", "title team", "title team due"]);
  expect(repo.read(TOOL)).toMatch(/About team[^]*About due/);
  await repo.passes();
});

test("the command asks for a merge first, and works from main too", async () => {
  const repo = await branches(new Repo());
  const cli = () => run(process.execPath, [bin, "rebase", "main"], repo.root);
  expect(await cli()).toMatchObject({ code: 2, stderr: expect.stringContaining("ref-not-merged") });
  await repo.git("checkout", "main");
  await repo.conflict("merge", "feature");
  expect(await cli()).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("ticket@2 is now v3"),
  });
  expect(await repo.fields()).toEqual(BOTH);
});
