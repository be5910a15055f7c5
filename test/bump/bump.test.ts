import { describe, expect, test } from "vitest";
import { bump } from "../../generator/commands/bump/bump.js";
import { generate } from "../../generator/commands/gen/generate.js";
import { publish } from "../../generator/commands/publish/publish.js";
import { checkCodes } from "../history/project.js";
import { Scratch, toolSource } from "../support/scratch.js";
import { bumped, fileOf, published, refused, versionsOf } from "./project.js";

const FILE = fileOf("ticket");
const V1 = `1: { description: "Open.", input: Type.Object({ body: Type.String(), old }) },`;
const V2 = `2: {
    description: "Open it.",
    input: Type.Object({ details: Type.String(), queue: Type.Optional(Type.String()), owner }),
    changes: [renamed("body", "details"), dropped("old"), backfilled("owner", "me")],
    examples: [{ details: "VPN", owner: "ann" }],
  },`;
const CONSTANTS = `const old = Type.Optional(Type.Boolean({ description: "Unused." }));
const owner = Type.String({ description: "Who." });`;
const ticket = (...versions: string[]) =>
  toolSource("ticket", `versions: {\n  ${versions.join("\n  ")}\n  },`, CONSTANTS);
const twoVersions = () => published({ [FILE]: ticket(V1, V2) });
const kinds = ({ changes }) => changes.map(({ kind }) => kind);

describe("what was written for the edit goes to the new version", () => {
  test("changes, examples and impact; the published step is as it was", async () => {
    const project = await twoVersions();
    project.edit(FILE, "details: Type", "text: Type");
    project.edit(FILE, 'details: "VPN"', 'text: "VPN"');
    project.edit(FILE, '"me")],', '"me"), renamed("details", "text")],\n    impact: "breaking",');
    expect((await bumped(project)).notes).toEqual([]);

    const [, v2, v3] = await versionsOf(project, "ticket");
    expect(project.read(FILE)).toContain(V2);
    expect(v2.declaredImpact).toBeUndefined();
    expect(v3).toMatchObject({
      changes: [{ from: "details", to: "text" }],
      examples: [{ text: "VPN", owner: "ann" }],
      declaredImpact: "breaking",
    });
  });

  test.each([
    ["written for the edit", "", true, [undefined, "breaking"]],
    ["published", 'impact: "breaking",', true, ["breaking", undefined]],
    ["of unknown age", "", false, ["breaking", "breaking"]],
  ])(
    "impact that is %s, after a breaking step with its own adapter",
    async (_, label, hasOutput, impacts) => {
      const amount = (type: string, rest = "") =>
        `{ input: Type.Object({ amount: Type.${type}() }), ${rest} }`;
      const source = (second: string) =>
        toolSource("ticket", `versions: { 1: ${amount("Number")}, 2: ${second} },`);
      const project = await published({
        [FILE]: source(amount("Integer", label)),
        "definitions/ticket/adapters/v1-to-v2.ts":
          "export const upgrade = ({ amount }) => ({ amount: Math.round(amount) });",
      });
      if (!hasOutput) project.remove("generated");
      project.write(
        FILE,
        source(amount("Integer", 'description: "In cents.", impact: "breaking"')),
      );
      await bumped(project);
      expect(
        (await versionsOf(project, "ticket")).slice(1).map((one) => one.declaredImpact),
      ).toEqual(impacts);
    },
  );

  test("impact that gen saw before the edit, as under --watch", async () => {
    const project = await twoVersions();
    project.edit(FILE, '"Open it.",', '"Open it.", impact: "breaking",');
    await generate(project.root);
    project.edit(FILE, "Open it.", "Open it now.");
    await bumped(project);
    const impacts = (await versionsOf(project, "ticket")).map((one) => one.declaredImpact);
    expect(impacts).toEqual([undefined, undefined, "breaking"]);
  });

  test("a label or an example that was added after publishing is not taken away", async () => {
    const project = await published({
      [FILE]: ticket(V1, V1.replace("1:", "2:").replace("Open.", "Other.")),
    });
    project.edit(FILE, '"Other.",', '"Other.", impact: "breaking", examples: [{ body: "VPN" }],');
    project.write("definitions/ticket/adapters/v1-to-v2.ts", "export const upgrade = (x) => x;");
    await generate(project.root);
    const { notes } = await bumped(project, { tool: "ticket" });
    expect((await versionsOf(project, "ticket"))[1]).toMatchObject({
      declaredImpact: "breaking",
      examples: [{ body: "VPN" }],
    });
    expect(notes[0].message).toContain("is on both");
  });

  test("a change that fits both steps, after a hand-written adapter", async () => {
    const way = 'way: Type.Union([Type.Literal("up"), Type.Literal("down")])';
    const project = await published({
      [FILE]: ticket(
        `1: { input: Type.Object({ ${way} }) },`,
        `2: { description: "Turn.", adapter: "custom", input: Type.Object({ ${way} }) },`,
      ),
      "definitions/ticket/adapters/v1-to-v2.ts": "export const upgrade = (x) => x;",
    });
    const swap = 'changes: [renamedValues("way", { up: "down", down: "up" })]';
    project.edit(FILE, '"Turn.",', `"Turn back.", ${swap},`);
    const { notes } = await bumped(project);
    expect((await versionsOf(project, "ticket")).map(kinds)).toEqual([[], [], ["renamedValues"]]);
    expect(notes).toMatchObject([{ message: expect.stringContaining('"custom" stays with v2') }]);
  });

  test("changes that a helper gathers are written as calls, and no comment is lost", async () => {
    const project = await published({
      [FILE]: ticket(V1, V2.replace(/changes: .*/, "changes: steps,")).replace(
        "const old",
        `// Agreed with support.
const steps = [renamed("body", "details")].concat(dropped("old", { ignore: true }), backfilled("owner", "me")); // so far
const old`,
      ),
    });
    project.edit(FILE, "details: Type", "text: Type");
    project.edit(FILE, 'details: "VPN"', 'text: "VPN"');
    project.edit(FILE, '"me"))', '"me"), renamed("details", "text"))');
    await bumped(project);
    const text = project.read(FILE);
    expect(text).toContain('changes: [renamed("details", "text")]');
    expect(text).toContain('dropped("old", { ignore: true })');
    expect(text).toContain("// Agreed with support.\n// so far\n\nconst old");
    await publish(project.root);
    expect(await checkCodes(project.root)).toEqual([]);
  });

  test("changes on a base that every version spreads", async () => {
    const project = await published({
      [FILE]: toolSource(
        "ticket",
        'versions: { 1: base, 2: { ...base, description: "Two." } },',
        "const base = { input: Type.Object({ a: Type.String() }) };",
      ),
    });
    project.edit(FILE, "a: Type.String() })", 'b: Type.String() }), changes: [renamed("a", "b")]');
    await bumped(project);
    expect((await versionsOf(project, "ticket")).map(kinds)).toEqual([[], [], ["renamed"]]);
  });

  test("a change that fits both steps is placed by the recorded results", async () => {
    const project = await twoVersions();
    project.edit(FILE, "Type.Optional(Type.String())", "Type.String()");
    project.edit(FILE, '"me")', '"me"), backfilled("queue", "general")');
    project.edit(FILE, '"ann"', '"ann", queue: "it"');
    await bumped(project);
    const [, v2, v3] = await versionsOf(project, "ticket");
    expect(kinds(v2)).toEqual(["renamed", "dropped", "backfilled"]);
    expect(v3.changes).toMatchObject([{ path: "queue" }]);
    await publish(project.root);
    expect(await checkCodes(project.root)).toEqual([]);
  });

  test("changes on a first version, with an alias that outlasts its line", async () => {
    const project = await published({ [FILE]: ticket(V1) });
    project.edit(
      FILE,
      "body: Type.String(), old })",
      'text: Type.String(), old }), changes: [renamed("body", "text", { alias: true })]',
    );
    await bumped(project);
    expect(project.read(FILE)).toContain(V1);
    await publish(project.root);

    project.edit(FILE, ", { alias: true }", "");
    await bumped(project);
    const aliases = (await versionsOf(project, "ticket")).map(({ contract }) => contract.aliases);
    expect(aliases).toEqual([
      undefined,
      [{ from: "body", to: "text" }],
      [{ from: "body", to: "text" }],
    ]);
  });

  test("a change that fits neither step is refused, and a deleted one is pointed out", async () => {
    const project = await twoVersions();
    project.edit(FILE, "details: Type", "text: Type");
    project.edit(FILE, 'details: "VPN"', 'text: "VPN"');
    project.edit(FILE, '"body", "details"', '"body", "text"');
    const [problem] = await refused(project, () => bump(project.root));
    expect(problem.message).toContain('renamed("body", "text") fits neither');

    project.edit(FILE, '"body", "text"', '"details", "text"');
    expect((await bumped(project)).notes[0].message).toContain("put them back");
  });

  test("an example that fits neither version is refused", async () => {
    const project = await twoVersions();
    project.edit(FILE, "Open it.", "Open one.");
    project.edit(FILE, '"VPN"', "5");
    expect(await refused(project, () => bump(project.root))).toMatchObject([
      { code: "invalid-example" },
    ]);
  });
});

describe("an edit that no new version would take", () => {
  test("to an older version is refused, unless it is discarded", async () => {
    const project = await twoVersions();
    project.edit(FILE, '"Open."', '"Opens."');
    const [problem] = await refused(project, () => bump(project.root));
    expect(problem).toMatchObject({
      code: "edit-stranded",
      message: expect.stringContaining('+ "Opens."'),
    });
    expect((await bumped(project, { discard: true })).minted).toEqual([]);
    expect(project.read(FILE)).toBe(ticket(V1, V2));
  });

  test("is not excused by a like keyword elsewhere", async () => {
    const project = await twoVersions();
    project.write(
      fileOf("new"),
      toolSource("new", "versions: { 1: { input: Type.Object({ body: Type.Number() }) } },"),
    );
    project.edit(FILE, "body: Type.String()", "body: Type.Number()");
    project.edit(FILE, "Type.Optional(Type.String())", "Type.Optional(Type.Number())");
    expect(await refused(project, () => bump(project.root))).toMatchObject([
      { code: "edit-stranded" },
    ]);
  });

  test("is not one to a schema that the newest version has under another name", async () => {
    const version = (number: number, name: string) =>
      `${number}: { input: Type.Object({ ${name}: Type.Optional(owner) }) },`;
    const project = await published({
      [FILE]: ticket(version(1, "a"), version(2, "b")),
      "definitions/ticket/adapters/v1-to-v2.ts":
        "export const upgrade = ({ a }) => (a === undefined ? {} : { b: a });",
    });
    project.edit(FILE, 'String({ description: "Who."', 'Number({ minimum: 1, description: "Id."');
    expect((await bumped(project)).minted).toMatchObject([{ version: 3 }]);
  });

  test("includes changes and impact that are written under a draft", async () => {
    const project = await twoVersions();
    await bumped(project, { tool: "ticket" });
    project.edit(FILE, 'String({ description: "Who."', 'String({ description: "Whose."');
    project.edit(FILE, '"me")],', '"me"), dropped("queue")], impact: "breaking",');
    project.edit(FILE, '"ann" }', '"ann" }, { draft: true }');
    expect(await refused(project, () => bump(project.root))).toMatchObject([
      { code: "edit-stranded", at: ["versions", 2, "changes"] },
      { code: "edit-stranded", at: ["versions", 2, "impact"] },
    ]);
    const { notes } = await bumped(project, { discard: true });
    expect(project.read(FILE)).toContain(V2.replace("owner })", "owner: ownerV2 })"));
    expect(notes).toMatchObject([{ message: expect.stringContaining('{"draft":true}') }]);
  });

  test("is refused beside an edit of the newest version too", async () => {
    const project = await twoVersions();
    project.edit(FILE, "Unused.", "Ignored.");
    project.edit(FILE, "Who.", "Whose.");
    expect(await refused(project, () => bump(project.root))).toMatchObject([
      { at: expect.arrayContaining([1]) },
    ]);
  });

  test("is refused under a draft; one that the draft shares only needs restoring", async () => {
    const project = await twoVersions();
    await bumped(project, { tool: "ticket" });
    project.edit(FILE, "Open it.", "Open one.");
    const [problem] = await refused(project, () => bump(project.root));
    expect(problem.remedy).toContain("v3 is a draft");

    project.edit(FILE, "Open one.", "Open it.");
    project.edit(FILE, "Who.", "Whose.");
    expect(await bumped(project)).toMatchObject({ restored: [{ version: 2 }], minted: [] });
    expect(JSON.stringify((await versionsOf(project, "ticket"))[2].contract)).toContain("Whose.");
  });
});

describe("a module that several tools share", () => {
  const SHARED = "definitions/shared.ts";
  const tool = (name: string, extra = "") =>
    toolSource(
      name,
      `${extra} versions: { 1: { input: Type.Object({ repo }) } },`,
      'import { repo } from "../shared.js";',
    );
  const files = {
    [SHARED]: `import { Type } from "@sinclair/typebox";\nexport const repo = Type.String({ description: "Name." });\n`,
    [fileOf("a")]: tool("a"),
    [fileOf("b")]: tool("b"),
    [fileOf("gone")]: tool("gone", 'replacedBy: { tool: "a", version: 1 },'),
  };

  test("keeps the edit; each tool gains a version, but a replaced one is only restored", async () => {
    const project = await published(files);
    project.edit(SHARED, "Name.", "Full name.");
    const shared = project.read(SHARED);
    const { restored, minted } = await bumped(project);
    expect(restored.map(({ tool }) => tool)).toEqual(["a", "b", "gone"]);
    expect(minted.map(({ tool }) => tool)).toEqual(["a", "b"]);
    expect(project.read(SHARED)).toBe(shared);
    expect(project.read(fileOf("a"))).toContain(
      'const repoV1 = Type.String({ description: "Name." });',
    );
    expect(project.read(fileOf("gone"))).not.toContain("shared.js");
    await publish(project.root);
    expect(await checkCodes(project.root)).toEqual([]);
    expect(await refused(project, () => bump(project.root, { tool: "gone" }))).toMatchObject([
      { code: "tool-replaced" },
    ]);
  });

  test("can be bumped one tool at a time", async () => {
    const project = await published(files);
    project.edit(SHARED, "Name.", "Full name.");
    const { notes } = await bump(project.root, { tool: "a" });
    expect(notes.map(({ tool }) => tool)).toEqual(["b", "gone"]);
    expect(project.read(fileOf("b"))).toBe(files[fileOf("b")]);
    expect((await bumped(project)).minted).toMatchObject([{ tool: "b" }]);
  });
});

test("a result that is not the edit is not written", async () => {
  const project = await published({
    [fileOf("a")]: toolSource(
      "a",
      "versions: { 1: { input: Type.Object({ x: Type.String() }) } },",
    ),
    [fileOf("b")]: toolSource(
      "b",
      "versions: { 1: { input: a.versions[1].input } },",
      'import a from "../a/tool.js";',
    ),
  });
  project.edit(fileOf("a"), "String", "Number");
  const [problem] = await refused(project, () => bump(project.root));
  expect(problem).toMatchObject({ code: "bump-failed", file: fileOf("b") });
});

test("a file that is not UTF-8 is left alone", async () => {
  const project = await twoVersions();
  project.write(FILE, Buffer.from(`// café\n${ticket(V1, V2)}`, "latin1"));
  expect(await refused(project, () => bump(project.root, { tool: "ticket" }))).toMatchObject([
    { message: expect.stringContaining("not UTF-8") },
  ]);
});

test("imported definitions stay verbatim, and keep sharing their constants", async () => {
  const owner = { type: "string", description: "The account that owns the repository." };
  const list = (description: string) =>
    JSON.stringify([
      {
        name: "t",
        description,
        inputSchema: { type: "object", properties: { owner }, required: ["owner"] },
      },
    ]);
  const project = new Scratch({ "1.json": list("First."), "2.json": list("Second.") });
  await project.must("import", "1.json", "2.json");
  await publish(project.root);
  project.edit(fileOf("t"), "The account", "The user");
  await bumped(project);
  expect((await versionsOf(project, "t")).map(({ verbatim }) => verbatim)).toEqual([
    true,
    true,
    true,
  ]);
  expect(project.read(fileOf("t")).match(/The account/g)).toHaveLength(1);
});

test("the command starts the next version where no edit is pending", async () => {
  const project = await twoVersions();
  expect((await project.must("bump")).stdout).toContain("No published version is edited.");
  expect(await project.cli("bump", "tickt")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Did you mean ticket?"),
  });
  expect(JSON.parse((await project.must("bump", "ticket", "--json")).stdout)).toEqual({
    ok: true,
    restored: [],
    minted: [{ tool: "ticket", version: 3, file: FILE, edited: false }],
    notes: [],
  });
  expect(project.read(FILE)).toBe(
    ticket(V1, V2, V2.replace("2:", "3:").replace(/ *changes.*\n/, "")),
  );
  expect((await generate(project.root)).plan.stubs.size).toBe(0);
});
