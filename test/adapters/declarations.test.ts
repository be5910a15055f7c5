// `converted`, `sameMeaning` and `dropped(..., { as })` through the life of a project.
import { expect, test } from "vitest";
import { bump } from "../../generator/commands/bump/bump.js";
import { check } from "../../generator/commands/check/check.js";
import { generate } from "../../generator/commands/gen/generate.js";
import { prune } from "../../generator/commands/prune/prune.js";
import { publish } from "../../generator/commands/publish/publish.js";
import { fileOf, versionsOf } from "../bump/project.js";
import { checkCodes, codesOf, git } from "../history/project.js";
import { Scratch } from "../support/scratch.js";

const IMPORTS = 'import { converted, sameMeaning } from "toolpin";';
const FILE = fileOf("pay");
const ADAPTER = "definitions/pay/adapters/v1-to-v2.ts";
const version = (number, fields, rest = "") =>
  `${number}: { input: Type.Object({ ${fields} }), ${rest} },`;
const pay = (...versions) =>
  new Scratch().tool("pay", `versions: {\n${versions.join("\n")}\n},`, IMPORTS);
const amount = (unit) => `amount: Type.Integer({ description: "In ${unit}.", minimum: 1 })`;
const times = (factor) =>
  `export const upgrade = (args: any) => ({ ...args, amount: args.amount * ${factor} });\n`;

test("converted makes a step breaking, must be carried out, and moves with its edit at a bump", async () => {
  const project = pay(
    version(1, amount("dollars")),
    version(2, amount("cents"), 'changes: [converted("amount")]'),
  );
  await generate(project.root);
  expect(project.read("generated/pay/CHANGELOG.md")).toMatch(/v2 \(breaking\)[^]*value-converted/);
  expect(await checkCodes(project.root, { allowDrafts: true })).toEqual(["adapter-unfinished"]);

  project.write(ADAPTER, times(1));
  await generate(project.root);
  expect(await checkCodes(project.root, { allowDrafts: true })).toEqual([
    "adapter-skips-conversion",
  ]);
  expect(project.read("generated/pay/v1.test.ts")).toContain('about: "conversion"');

  project.write(ADAPTER, times(100));
  expect((await publish(project.root)).published[1]).toMatchObject({ impact: "breaking" });
  expect(await checkCodes(project.root)).toEqual([]);

  project.edit(FILE, "In cents.", "In whole cents.");
  await bump(project.root);
  project.edit(FILE, "In whole cents.", "In micros.");
  project.edit(FILE, "3: {", '3: { changes: [sameMeaning("amount")],');
  await publish(project.root);
  project.edit(FILE, "In micros.", "In millionths.");
  project.edit(FILE, 'sameMeaning("amount")', 'sameMeaning("amount"), converted("amount")');
  await bump(project.root);
  const kinds = (await versionsOf(project, "pay")).map(({ changes }) =>
    changes.map(({ kind }) => kind),
  );
  expect(kinds).toEqual([[], ["converted"], ["sameMeaning"], ["converted"]]);

  project.write("definitions/pay/adapters/v3-to-v4.ts", times(1000));
  await publish(project.root);
  await prune(project.root, { tool: "pay", through: 2, force: true });
  expect(project.read(FILE)).not.toContain("sameMeaning");
  expect(await checkCodes(project.root)).toEqual([]);
}, 120_000);

test("converted works in replacedBy", async () => {
  const project = new Scratch()
    .tool("charge", `versions: { ${version(1, amount("cents"))} }`)
    .tool(
      "pay",
      `versions: { ${version(1, amount("dollars"))} }, replacedBy: { tool: "charge", version: 1, changes: [converted("amount")] }`,
      IMPORTS,
    );
  const stub = "definitions/pay/adapters/v1-to-charge-v1.ts";
  await generate(project.root);
  expect(project.read(stub)).toContain('"amount" changes its meaning from pay v1 to charge v1');
  project.write(stub, times(100));
  await publish(project.root);
  expect(await checkCodes(project.root)).toEqual([]);
}, 120_000);

test("a hand-written adapter that leaves out a field with a new default is asked too", async () => {
  const project = pay(
    version(1, "limit: Type.Optional(Type.Integer())"),
    version(2, "limit: Type.Optional(Type.Integer({ default: 10 }))"),
  );
  const codesWith = async (code) => {
    project.write(ADAPTER, `export const upgrade = (args: any) => (${code});\n`);
    await generate(project.root);
    return checkCodes(project.root, { allowDrafts: true });
  };
  expect(await codesWith("args")).toEqual(["adapter-skips-default"]);
  expect(await codesWith("{ limit: args.limit ?? 1000 }")).toEqual([]);
}, 120_000);

test("an answer can be corrected on a published version, which check --against reports", async () => {
  const project = pay(
    version(
      1,
      "dry_run: Type.Optional(Type.Boolean({ default: true })), limit: Type.Optional(Type.Integer())",
    ),
    version(
      2,
      "limit: Type.Optional(Type.Integer({ default: 10 }))",
      'changes: [dropped("dry_run", { as: true }), sameMeaning("limit")]',
    ),
  );
  await publish(project.root);
  project.write(".gitignore", "node_modules\n");
  await git(project.root, "init", "-b", "main");
  await git(project.root, "add", ".");
  await git(project.root, "commit", "-m", "Publish");

  project.edit(FILE, "as: true", "as: false");
  project.edit(FILE, 'sameMeaning("limit")', 'backfilled("limit", 1000)');
  await expect(generate(project.root)).rejects.toThrow("what it means has changed");
  await publish(project.root, { updateFixtures: true });
  expect(await checkCodes(project.root)).toEqual([]);
  const { problems } = await check(project.root, { against: "main" });
  expect(codesOf(problems)).toEqual(["published-step-edited"]);
}, 120_000);

test("sameMeaning accounts for the null or empty object that a move loses, whoever wrote the adapter", async () => {
  const login = "login: Type.Optional(Type.String())";
  const project = pay(
    version(1, `assignee: Type.Optional(Type.Union([Type.Object({ ${login} }), Type.Null()]))`),
    version(2, login, 'changes: [renamed("assignee.login", "login"), sameMeaning("assignee")]'),
  );
  const codes = async () => {
    await generate(project.root);
    return checkCodes(project.root, { allowDrafts: true });
  };
  expect(await codes()).toEqual([]);
  project.write(
    ADAPTER,
    "export const upgrade = (args: any) => ({ login: args.assignee?.login });",
  );
  expect(await codes()).toEqual([]);
  project.edit(FILE, ', sameMeaning("assignee")', "");
  expect(await codes()).toEqual(["adapter-loses-field"]);
  project.write(
    ADAPTER,
    `import { refuse } from "toolpin";
export const upgrade = ({ assignee }: any) =>
  assignee === undefined ? {} : { login: assignee?.login ?? refuse("Name a login.") };`,
  );
  expect(await codes()).toEqual([]);
}, 120_000);
