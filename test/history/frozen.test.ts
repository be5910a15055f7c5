// What a published file freezes beside the contract, and what the stable scheme adds to that.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { bump } from "../../generator/commands/bump/bump.js";
import { check } from "../../generator/commands/check/check.js";
import { generate } from "../../generator/commands/gen/generate.js";
import { prune } from "../../generator/commands/prune/prune.js";
import { publish } from "../../generator/commands/publish/publish.js";
import { loadProject } from "../../generator/load/project.js";
import { parsePublished, publishedText } from "../../generator/project/published-file.js";
import { hasArgument } from "../../generator/project/tag.js";
import { Scratch } from "../support/scratch.js";
import { checkCodes, codesOf, git, refusal } from "./project.js";

const TOOL = "definitions/find/tool.ts";
const frozen = (version) => `definitions/find/published/v${version}.json`;
const AGAINST = { against: "HEAD" };
const IMPORTS = 'import { converted, sameMeaning } from "toolpin";';

const text = (...names) => names.map((name) => `${name}: Type.String()`).join(", ");
const optional = (name) => `${name}: Type.Optional(Type.String())`;
const version = (number, fields, more = "") =>
  `${number}: { description: "Find ${number}.", input: Type.Object({ ${fields} }), ${more} },`;
const V1 = version(1, text("q"));
const V2 = version(2, text("query"), 'changes: [renamed("q", "query")],');

class Project extends Scratch {
  constructor(scheme, versions = [], keys = "") {
    super({ ".gitignore": "node_modules\ngenerated\n" });
    this.use(scheme);
    if (versions.length > 0) this.declare(versions, keys);
  }
  use = (scheme) => this.write("toolpin.config.json", JSON.stringify({ scheme }));
  declare = (versions, keys = "", name = "find") =>
    this.tool(name, `${keys} versions: {\n${versions.join("\n")}\n},`, IMPORTS);
  json = (file) => JSON.parse(this.read(file));
  refused = async () => codesOf(await refusal(generate(this.root)));
  prune = (through) => prune(this.root, { tool: "find", through, force: true });
  entry = async () => (await this.load("generated/find/index.ts")).tool;
  declared = async (key) =>
    (await loadProject(this.root)).project.tools[0].versions.map((one) => one[key]);

  async commit() {
    if (!this.exists(".git")) await git(this.root, "init", "-b", "main");
    await git(this.root, "add", "-A");
    await git(this.root, "commit", "-m", "Change");
  }

  async ship() {
    await publish(this.root);
    await this.commit();
    return this;
  }
}

describe("the tag's key", () => {
  const field = { properties: { schema_version: { type: "string" } } };
  test.each([
    [true, "a field", { input: field }],
    [true, "a union's branch", { input: { anyOf: [{ $ref: "#/$defs/a" }], $defs: { a: field } } }],
    [true, "a name that is only required", { input: { required: ["schema_version"] } }],
    [true, "a dependency", { input: { dependentRequired: { a: ["schema_version"] } } }],
    [true, "an alias", { input: {}, aliases: [{ from: "schema_version", to: "revision" }] }],
    [false, "a nested field", { input: { properties: { meta: field } } }],
    [false, "a result's field", { input: {}, output: field }],
  ])("is taken (%s) by %s", (taken, _, contract) => {
    expect(hasArgument(contract, "schema_version")).toBe(taken);
  });

  test("is fixed at the first break, in gen and against a ref", async () => {
    const project = await new Project("stable", [V1, V2]).ship();
    expect((await project.entry()).tagKey).toBeUndefined();
    project.declare([V1, V2, version(3, `${text("query")}, ${optional("schema_version")}`)]);
    expect(await refusal(generate(project.root))).toMatchObject([
      { code: "tag-key-taken", remedy: "Give the argument another name in v3." },
    ]);

    project.use("suffix");
    await publish(project.root);
    project.use("stable");
    await generate(project.root);
    expect((await project.entry()).tagKey).toBe("toolpin_version");
    expect(await checkCodes(project.root, AGAINST)).toEqual(["tag-key-moved"]);
  });

  test("outlives the version that decided it", async () => {
    const first = version(1, text("schema_version"));
    const second = version(2, text("revision"), 'changes: [renamed("schema_version", "revision")]');
    const project = await new Project("stable", [first, second]).ship();
    await project.prune(1);
    expect((await project.entry()).tagKey).toBe("toolpin_version");
    expect(await check(project.root, AGAINST)).toMatchObject({ problems: [], warnings: [] });
  });

  test("is not needed by a tool that has both names, until it breaks", async () => {
    const both = text("schema_version", "toolpin_version");
    const first = version(1, `${both}, ${text("q")}`);
    const project = await new Project("stable", [first]).ship();
    project.declare([first, V2.replace("query:", `${both}, query:`)]);
    expect(await project.refused()).toContain("tag-key-taken");
  });
});

describe("the untagged major", () => {
  const V3 = version(3, text("query"));

  test("does not move with unversioned, before or after it is pruned", async () => {
    const project = await new Project("stable", [V1, V2, V3]).ship();
    project.declare([V1, V2, V3], "unversioned: [3],");
    expect(await project.refused()).toEqual(["bare-name-moved"]);
    expect(codesOf(await refusal(publish(project.root, { updateFixtures: true })))).toEqual([
      "bare-name-moved",
    ]);

    project.declare([V1, V2, V3]);
    await project.prune(1);
    expect((await project.entry()).tombstones).toMatchObject([{ version: 1, major: 1 }]);
    project.edit(TOOL, "versions:", "unversioned: [2], versions:");
    expect(await project.refused()).toEqual(["bare-name-moved"]);
  });

  test("may be named by any of its versions, a draft included", async () => {
    const project = await new Project("stable", [V1, V2], "unversioned: [2],").ship();
    project.declare([V1, V2, V3], "unversioned: [3],");
    await publish(project.root);
    expect(await check(project.root, AGAINST)).toMatchObject({ problems: [], warnings: [] });
    project.declare([V1, V2, V3]);
    expect(await project.refused()).toEqual(["bare-name-moved"]);
  });

  test("is compared with the ref, when the files that record it were published again", async () => {
    const project = await new Project("stable", [V1, V2]).ship();
    project.remove("definitions/find/published");
    project.declare([V1, V2], "unversioned: [2],");
    await publish(project.root);
    expect(await checkCodes(project.root)).toEqual([]);
    expect(await checkCodes(project.root, AGAINST)).toEqual(["bare-name-moved"]);
  });

  test("can be chosen by a project that moves to stable, and may be several", async () => {
    const project = await new Project("suffix", [V1, V2, V3]).ship();
    project.use("stable");
    project.declare([V1, V2, V3], "unversioned: [1, 3],");
    await generate(project.root);
    const { problems, warnings } = await check(project.root, AGAINST);
    expect([problems, codesOf(warnings)]).toEqual([[], ["declaration-unrecorded"]]);
    await project.ship();
    expect(project.json(frozen(3)).naming.untagged_majors).toEqual([1, 2]);
    project.declare([V1, V2, V3], "unversioned: [3],");
    expect(await project.refused()).toEqual(["bare-name-moved"]);
  });

  test("stays in the catalog of a tool that is pruned whole", async () => {
    const keys = 'unversioned: [2], replacedBy: { tool: "search", version: 1 },';
    const project = new Project("stable", [V1, V2], keys);
    project.declare([version(1, text("query"))], "", "search");
    await project.ship();
    await project.prune(2);
    expect(await project.entry()).toMatchObject({ unversioned: [2], versions: [] });
    expect(await check(project.root, AGAINST)).toMatchObject({ problems: [], warnings: [] });
  });

  test("is not left by a draft whose older versions are pruned", async () => {
    const project = await new Project("stable", [V1]).ship();
    project.declare([V1, version(2, text("q"))]);
    expect(await refusal(project.prune(1))).toMatchObject([
      { code: "successor-draft", message: expect.stringContaining("major that begins at v1") },
    ]);
  });

  test("cannot come to hold a break, and pruning mends one", async () => {
    const project = await new Project("stable", [V1, version(2, text("q"))]).ship();
    project.declare([V1, version(2, text("q"), 'changes: [converted("q")]')]);
    expect(await project.refused()).toContain("break-inside-major");
    await project.prune(1);
    expect(await checkCodes(project.root, AGAINST)).toEqual([]);
  });

  test("under another scheme, crossing a break fails check with generated/ out of git", async () => {
    const project = await new Project("suffix", [V1, V2], "unversioned: [1],").ship();
    project.declare([V1, V2], "unversioned: [2],");
    await generate(project.root);
    expect(await checkCodes(project.root)).toEqual(["bare-name-moved"]);
    await publish(project.root);
    expect(await checkCodes(project.root, AGAINST)).toEqual(["bare-name-moved"]);
  });
});

describe("a published step", () => {
  const REGION = 'renamedValues("region", { eu: "eu-west-1" })';
  const first = version(1, text("region", "zone"));
  const second = (...changes) =>
    version(2, text("region", "zone"), `changes: [${changes.join()}],`);

  test("keeps its changes", async () => {
    const project = await new Project("suffix", [first, second(REGION)]).ship();
    const edited = REGION.replace("west", "north");
    for (const changes of [[edited], [], [REGION, 'renamedValues("zone", { a: "b" })']]) {
      project.declare([first, second(...changes)]);
      expect(await project.refused()).toEqual(["published-step-edited"]);
    }

    project.declare([first, second(edited)]);
    await publish(project.root, { updateFixtures: true });
    expect(await checkCodes(project.root)).toEqual([]);
    expect((await check(project.root, AGAINST)).problems).toMatchObject([
      { code: "published-step-edited", message: expect.stringContaining(`- ${REGION}`) },
    ]);
  });

  test("may gain the line that a later release asks for", async () => {
    const limit = (options) => `limit: Type.Optional(Type.Integer(${options}))`;
    const defaulted = version(2, limit("{ default: 10 }"), 'changes: [sameMeaning("limit")]');
    const project = new Project("stable", [version(1, limit("")), defaulted]);
    await publish(project.root);
    const entry = parsePublished(project.json(frozen(2)), frozen(2));
    project.write(frozen(2), publishedText({ ...entry, step: undefined }));
    await project.commit();

    await generate(project.root);
    expect(await checkCodes(project.root, AGAINST)).toEqual([]);
    expect((await publish(project.root)).updated).toMatchObject([{ version: 2 }]);
    expect(await check(project.root, AGAINST)).toMatchObject({ problems: [], warnings: [] });
  });

  test("is minted twice by branches that differ only in its changes", async () => {
    const project = await new Project("suffix", [first]).ship();
    await git(project.root, "branch", "ours");
    await project.declare([first, second(REGION)]).ship();
    await git(project.root, "checkout", "ours");
    await project.declare([first, second(REGION.replace("west", "north"))]).ship();
    expect(await checkCodes(project.root, { against: "main" })).toEqual(["version-minted-twice"]);
  });

  test("into a replacement may only be pointed further along its chain", async () => {
    const into = (tool, number, more = "") =>
      `replacedBy: { tool: "${tool}", version: ${number}, ${more} },`;
    const project = new Project("suffix", [first], into("search", 1, `changes: [${REGION}]`));
    project.declare([first, second()], "", "search").declare([first], "", "other");
    await project.ship();
    for (const keys of [into("other", 1), into("search", 1), ""]) {
      project.declare([first], keys);
      expect(await project.refused()).toEqual(["published-step-edited"]);
    }
    project.declare([first], into("other", 1));
    await publish(project.root, { updateFixtures: true });
    expect(await checkCodes(project.root, AGAINST)).toEqual(["published-step-edited"]);

    await git(project.root, "checkout", ".");
    project.declare([first], into("search", 2, `changes: [${REGION}]`));
    await publish(project.root);
    expect(await checkCodes(project.root, AGAINST)).toEqual([]);
  });
});

describe("format 1", () => {
  const NOTE = "definitions/find_note/tool.ts";
  const stored = async () => {
    const project = new Project("suffix");
    cpSync(join(import.meta.dirname, "../stored/format-1"), project.root, { recursive: true });
    await generate(project.root);
    await project.commit();
    return project;
  };
  const formats = (project) =>
    Object.values(project.snapshot("definitions/find_note/published")).map(
      (file) => JSON.parse(file).format,
    );

  test("migrates with the tool's next version, which is no edit in either direction", async () => {
    const project = await stored();
    await git(project.root, "branch", "old");
    await bump(project.root, { tool: "find_note" });
    await project.ship();
    expect(formats(project)).toEqual([1, 2, 2, 2]);
    const clean = { problems: [], warnings: [] };
    expect(await check(project.root, { against: "old" })).toMatchObject(clean);

    await bump(project.root, { tool: "find_note" });
    expect(await publish(project.root)).toMatchObject({ published: [{ version: 5 }], updated: [] });
    await project.commit();

    await git(project.root, "checkout", "old", "--", "definitions/find_note/published/v3.json");
    expect(await checkCodes(project.root, AGAINST)).toEqual([]);
    await git(project.root, "checkout", "--force", "old");
    await generate(project.root);
    expect(await check(project.root, { against: "main" })).toMatchObject(clean);
  });

  test("moves to stable, where publish freezes the untagged major", async () => {
    const project = await stored();
    project.use("stable");
    await publish(project.root);
    expect(await check(project.root, AGAINST)).toMatchObject({ problems: [], warnings: [] });
    project.edit(NOTE, /(unversioned: .*\n\s*)?versions:/, "unversioned: [3], versions:");
    expect(await project.refused()).toEqual(["bare-name-moved"]);
  });

  test("in the ref still shows where a replacedBy pointed", async () => {
    const project = new Project("suffix", [V1], 'replacedBy: { tool: "search", version: 1 },');
    project.declare([V1], "", "search").declare([V1], "", "other");
    await publish(project.root);
    const { naming, replacement, ...entry } = parsePublished(project.json(frozen(1)), frozen(1));
    expect([naming, replacement]).not.toContain(undefined);
    project.write(frozen(1), publishedText(entry));
    await project.commit();
    project.edit(TOOL, '"search"', '"other"');
    await publish(project.root);
    expect(await checkCodes(project.root, AGAINST)).toEqual(["published-step-edited"]);
  });
});

test("a key that a later release adds to format 2 is kept, and is under the checksum", async () => {
  const project = new Project("suffix", [V1]);
  await publish(project.root);
  const entry = { ...parsePublished(project.json(frozen(1)), frozen(1)), later: "key" };
  project.write(frozen(1), publishedText(entry));
  await publish(project.declare([V1], "unversioned: [1],").root);
  expect(project.json(frozen(1))).toMatchObject({ later: "key", naming: { unversioned: [1] } });
  project.edit(frozen(1), '"later": "key"', '"later": "other"');
  expect(await project.refused()).toEqual(["published-file-edited"]);
});

describe("bump and prune under stable", () => {
  const limit = (value) => `limit: Type.Optional(Type.Integer({ default: ${value} }))`;
  const swap = 'changes: [renamedValues("q", { a: "b", b: "a" })], untagged: "refused",';

  test("untagged stays with its step, and goes when that is pruned", async () => {
    const project = await new Project("stable", [V1, version(2, text("q"), swap)]).ship();
    project.edit(TOOL, "Find 2.", "Find things.");
    await bump(project.root);
    expect(await project.declared("untagged")).toEqual([undefined, "refused", undefined]);
    await publish(project.root);
    await project.prune(1);
    expect(await project.declared("untagged")).toEqual([undefined, undefined]);
    expect(await check(project.root, AGAINST)).toMatchObject({ problems: [], warnings: [] });
  });

  test.each([
    ["a first version", [V1]],
    ["a reworded version", [V1, version(2, text("q"))]],
    ["a version that begins a major", [V1, V2]],
  ])("untagged that is written for an edit of %s goes with it", async (_, versions) => {
    const project = await new Project("stable", versions).ship();
    const edited = versions.at(-1).replace(" }), ", `, ${limit(5)} }), untagged: "older", `);
    project.declare([...versions.slice(0, -1), edited]);
    await bump(project.root);
    expect(await project.declared("untagged")).toEqual([...versions.map(() => undefined), "older"]);
    await generate(project.root);
  });

  test("a change of meaning that fits the published step too goes to the new version", async () => {
    const project = await new Project("stable", [V1, version(2, text("q"))]).ship();
    project.declare([V1, version(2, text("q"), swap).replace("Find 2.", "Swapped.")]);
    await bump(project.root);
    expect((await project.declared("changes")).map(({ length }) => length)).toEqual([0, 0, 1]);
    await publish(project.root);
    expect(project.json(frozen(3))).toMatchObject({ major: 3, step: { untagged: "refused" } });
  });
});
