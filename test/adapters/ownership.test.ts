import { format } from "prettier";
import { beforeEach, describe, expect, test } from "vitest";
import {
  backfilled,
  converted,
  dropped,
  renamed,
  sameMeaning,
} from "../../runtime/core/changes.js";
import { Scratch } from "../support/scratch.js";
import {
  integer,
  list,
  map,
  nullable,
  object,
  oneOf,
  open,
  planOf,
  text,
  union,
} from "./harness.js";

const FILE = "definitions/t/adapters/v1-to-v2.ts";
const GENERATED = "generated/t/adapters.ts";
const v1 = { input: object({ a: text }) };
const v2 = { input: object({ b: text }) };
const settled = { ...v2, changes: [renamed("a", "b")] };
const MINE = "export const upgrade = (args) => ({ b: args.a });\n";

const scratch = new Scratch();
beforeEach(() => {
  if (scratch.exists("definitions")) scratch.remove("definitions");
});

function planWith(saved, versions) {
  scratch.write(FILE, saved);
  return planOf(versions, scratch.root);
}

const stubOf = async (versions) => (await planOf(versions)).stubs.get(FILE);

describe("a stub", () => {
  const branches = (more) =>
    union(text, object({ k: oneOf("x", "it's"), "o?": text, ...more }), object({ k: oneOf("y") }));
  const rich = [
    {
      input: object({
        "a-b": text,
        u: branches({}),
        "m?": nullable(map(object({ e: oneOf("p", "q", "r") }))),
        l: list(object({ "toString?": text })),
        "d?": { default: { z: 1 } },
      }),
      output: open({ id: text }),
    },
    {
      input: object({
        "c-d": integer,
        u: branches({ n: integer }),
        "m?": nullable(map(object({ e: oneOf("p") }))),
        l: list(object({ "toString?": text, n: integer })),
      }),
      output: open({ n: integer }),
      changes: [dropped("d"), backfilled("u.n", 1e21)],
      declaredImpact: "breaking",
    },
  ];

  test.for([
    { singleQuote: true, semi: false, trailingComma: "none", arrowParens: "avoid", printWidth: 40 },
    {
      useTabs: true,
      bracketSpacing: false,
      quoteProps: "consistent",
      printWidth: 400,
      objectWrap: "collapse",
    },
    {
      experimentalTernaries: true,
      experimentalOperatorPosition: "start",
      endOfLine: "crlf",
      printWidth: 60,
    },
  ])("stays gen's, and is left as it is, after Prettier with %j", async (options) => {
    const stub = await stubOf(rich);
    const formatted = await format(stub, { parser: "typescript", ...options });
    expect(formatted).not.toBe(stub);
    const { adapters, stubs } = await planWith(`\uFEFF${formatted}`, rich);
    expect([adapters[0].owner, stubs.size]).toEqual(["stub", 0]);
    const lines = formatted.split("\n");
    expect(adapters[0].todos.length).toBeGreaterThan(3);
    for (const { line, message } of adapters[0].todos)
      expect(lines[line - 1]).toContain(message.slice(0, 3));
  });

  test.for([
    ["a comment", (stub) => `${stub}// later\n`],
    ["a space within a string", (stub) => stub.replace("v2 requires", "v2  requires")],
    ["a value", (stub) => stub.replace(/todo\([^]*?\n +\)/, "args.a")],
    ["its header", (stub) => stub.replace("Yours", "Mine")],
    ["its fingerprint", (stub) => stub.replace(/\/\/ toolpin-stub.*\n/, "")],
  ])("is the user's for ever after an edit to %s", async ([, edit]) => {
    const stub = await stubOf([v1, v2]);
    expect(edit(stub)).not.toBe(stub);
    const { adapters, stubs, generated } = await planWith(edit(stub), [v1, settled]);
    expect(adapters[0]).toMatchObject({ owner: "user", upgrade: { file: FILE, name: "upgrade" } });
    expect([stubs.size, generated.size]).toEqual([0, 0]);
  });

  test("is refreshed to the whole adapter once the step is settled", async () => {
    const { adapters, stubs } = await planWith(await stubOf([v1, v2]), [v1, settled]);
    expect(adapters[0]).toMatchObject({ owner: "stub", todos: [], file: FILE });
    expect(stubs.get(FILE)).toContain("(args) => ({ b: args.a })");
    expect((await planWith(stubs.get(FILE), [v1, settled])).stubs.size).toBe(0);
  });

  test("keeps its parameter while no field is carried", async () => {
    expect(await stubOf([v1, v2])).toContain("= (args) =>");
  });

  test('is complete for adapter: "custom", and asks for the new meaning for impact: "breaking"', async () => {
    const output = object({ total: integer });
    const custom = await planOf([
      { ...v1, output },
      { ...settled, output, customAdapter: true },
    ]);
    expect(custom.adapters[0]).toMatchObject({
      owner: "stub",
      todos: [],
      downgrade: { file: FILE },
    });
    const breaking = await planOf([v1, { ...v1, declaredImpact: "breaking" }]);
    expect(breaking.adapters[0].todos).toMatchObject([
      { message: expect.stringContaining("meaning") },
    ]);
  });
});

describe('impact: "breaking"', () => {
  const paid = { ...v1, output: object({ total: integer }) };
  const versions = (...changes) => [paid, { ...paid, declaredImpact: "breaking", changes }];
  const todosOf = ({ adapters }) => adapters[0].todos.map(({ message }) => message);
  const SAME = "export const upgrade = (args) => args;\n";

  test("leaves a todo on each side that has a schema", async () => {
    expect(todosOf(await planOf(versions()))).toEqual([
      expect.stringContaining("in the arguments"),
      expect.stringContaining("in the result"),
    ]);
  });

  test("asks an edited adapter for a downgrade, until a line says that none is needed", async () => {
    expect(todosOf(await planWith(SAME, versions()))).toEqual([
      expect.stringMatching(/sameMeaning\("", { side: "output" }\).*export const downgrade/),
    ]);
    const { adapters } = await planWith(SAME, versions(sameMeaning("", { side: "output" })));
    expect([adapters[0].todos, adapters[0].downgrade]).toEqual([[], undefined]);
  });
});

describe("a user's adapter", () => {
  test("is asked for the lines that its code cannot stand in for", async () => {
    const amount = (description) => ({ ...integer, description });
    const messages = async (older, newer, changes = []) => {
      const versions = [{ input: object(older) }, { input: object(newer), changes }];
      return (await planWith(MINE, versions)).adapters[0].todos.map(({ message }) => message);
    };
    const [dollars, cents] = [{ a: amount("In dollars") }, { a: amount("In cents") }];
    expect(await messages(dollars, cents)).toEqual([expect.stringContaining('converted("a")')]);
    expect(await messages(dollars, cents, [converted("a")])).toEqual([]);
    expect(await messages({ "n?": { ...integer, default: 1 } }, {}, [dropped("n")])).toEqual([
      expect.stringContaining('dropped("n", { as: 1 })'),
    ]);
  });

  const withOutput = (older, newer) => [
    { ...v1, output: object(older) },
    { ...v2, output: object(newer) },
  ];

  test("has its todos found under any name, but not in comments, strings or patterns", async () => {
    const code = [
      'import { todo as later } from "toolpin";',
      'import * as toolpin from "toolpin";',
      '// later("comment")',
      'const noise = [\'later("string")\', `later("template")`, /later("pattern")/, { todo() {} }.todo()];',
      "export function upgrade(args: { a: string }) {",
      '  return { b: `${later("first")}`, c: toolpin.todo(`second`), d: <string>args.a };',
      "}",
    ];
    const { adapters, problems } = await planWith(code.join("\r\n"), [v1, v2]);
    expect(problems).toEqual([]);
    expect(adapters[0].todos).toEqual([
      { message: "first", line: 6 },
      { message: "second", line: 6 },
    ]);
  });

  test("borrows a whole downgrade", async () => {
    const { adapters, generated } = await planWith(
      MINE,
      withOutput({ a: text }, { a: text, n: text }),
    );
    expect(adapters[0]).toMatchObject({
      upgrade: { file: FILE },
      downgrade: { file: GENERATED },
      todos: [],
    });
    expect(generated.get(GENERATED)).toContain("({ a: result.a })");
  });

  test("is asked for a downgrade that gen cannot write", async () => {
    const { adapters, generated } = await planWith(MINE, withOutput({ a: text }, { a: integer }));
    expect(adapters[0].todos).toMatchObject([
      { message: expect.stringContaining("export const downgrade: TV2ToV1") },
    ]);
    expect(generated.get(GENERATED)).toContain("todo(");
  });

  test("has its own downgrade used even where none is needed", async () => {
    const code = `${MINE}const back = (result) => result;\nexport { back as downgrade };`;
    const { adapters } = await planWith(code, withOutput({ a: text }, { a: text }));
    expect(adapters[0].downgrade).toEqual({ file: FILE, name: "downgrade" });
  });

  test.for([
    ["", "adapter-export-missing", 1],
    ["export default () => ({});", "adapter-export-missing", 1],
    [`${MINE}export * from "./more.js";`, "adapter-export-missing", 2],
    [`${MINE}\nconst broken = {;`, "adapter-unreadable", 3],
  ])("is reported, and kept, when it is %j", async ([code, problem, line]) => {
    const { problems, stubs } = await planWith(code, [v1, v2]);
    expect(problems).toMatchObject([{ code: problem, file: FILE, line }]);
    expect(stubs.size).toBe(0);
  });
});

test("a file named for no step is an orphan; helpers and tests are not", async () => {
  const names = [
    "v2-to-v3.ts",
    "v1-to-other-v1.ts",
    "v1-to-v2.js",
    "shared.ts",
    "v1-to-v2.test.ts",
  ];
  for (const name of names) scratch.write(`definitions/t/adapters/${name}`, MINE);
  const { orphans } = await planWith(MINE, [v1, v2]);
  expect(new Set(orphans.map((file) => file.split("/").at(-1)))).toEqual(
    new Set(names.slice(0, 3)),
  );
});
