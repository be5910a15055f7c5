// Whole projects: definitions through gen, tsc and dispatch.
import { beforeAll, expect, test } from "vitest";
import { Scratch } from "../support/scratch.js";

const input = (fields, more = "") => `{ input: Type.Object({ ${fields} }), ${more} }`;
const versions = (...all) =>
  `versions: { ${all.map((one, index) => `${index + 1}: ${one}`).join(", ")} },`;
const S = "Type.String()";

/** As imported: a closed part admits "x1" by its pattern, and another part declares it. */
const patterned = (name, more = "") =>
  `{ input: ${JSON.stringify({
    type: "object",
    allOf: [
      {
        properties: { [name]: { type: "string" } },
        patternProperties: { "^x": { type: "integer" } },
        additionalProperties: false,
      },
      { properties: { x1: { minimum: 1 } } },
    ],
  })}, verbatim: true, ${more} }`;

const project = new Scratch()
  .tool("parts", versions(patterned("a"), patterned("b", 'changes: [renamed("a", "b")]')))
  .tool(
    "edit",
    versions(
      input(`path: ${S}, oldText: ${S}, newText: ${S}`),
      input(`path: ${S}, edits: Type.Array(Type.Object({ oldText: ${S}, newText: ${S} }))`),
    ),
  )
  .tool("guess", versions(input(`a: ${S}`), input(`b: ${S}`)))
  .tool(
    "limit",
    versions(
      input("limit: Type.Optional(Type.Integer({ default: 10 }))"),
      input(
        "limit: Type.Optional(Type.Integer({ default: 100 })), page: Type.Integer({ default: 1 })",
      ),
    ),
  )
  .tool(
    "usage",
    versions(
      input("", "output: Type.Object({ bytes: Type.Integer() })"),
      input("", "output: Type.Object({ bytes: Type.Integer(), sharedBytes: Type.Integer() })"),
    ),
  )
  .tool(
    "returns",
    versions(
      input(`x: Type.Optional(${S}), y: Type.Optional(${S})`),
      input("", 'changes: [dropped("x", { ignore: true }), dropped("y", { ignore: true })]'),
      input(`z: Type.Optional(${S})`),
      input(`z: Type.Optional(${S}), x: Type.Optional(${S})`),
    ),
  )
  .tool(
    "issue_read",
    versions(
      input(
        'method: Type.Union([Type.Literal("get"), Type.Literal("comments")]), number: Type.Integer(), page: Type.Optional(Type.Integer())',
        `output: Type.Object({ text: ${S}, method: ${S} })`,
      ),
    ),
  )
  .tool(
    "get_issue",
    `${versions(input("id: Type.Integer()", `output: Type.Object({ body: ${S} })`))}
    replacedBy: { tool: "issue_read", version: 1, changes: [renamed("id", "number"), backfilled("method", "get"), renamed("body", "text", { side: "output" })] },`,
  )
  .tool(
    "get_comments",
    `${versions(input("number: Type.Integer(), page: Type.Optional(Type.Integer())"))}
    replacedBy: { tool: "issue_read", version: 1 },`,
  );

const fill = (file, value) => {
  project.edit(`definitions/${file}`, /todo\(\s*'[^]*?',?\s*\)/, value);
  project.edit(`definitions/${file}`, /import \{ todo \}.*\n/, "");
};

let first, suggestion, errorsBefore, toolbox;
beforeAll(async () => {
  first = await project.must("gen");
  suggestion = project.read("definitions/guess/adapters/v1-to-v2.ts");
  errorsBefore = await project.tsc();
  fill("edit/adapters/v1-to-v2.ts", "[{ oldText: args.oldText, newText: args.newText }]");
  fill("get_comments/adapters/v1-to-issue_read-v1.ts", '"comments"');
  project.edit(
    "definitions/guess/tool.ts",
    `b: ${S} }),`,
    `b: ${S} }), changes: [renamed("a", "b")]`,
  );
  await project.must("gen");
  const echo = (args) => args;
  const handlers = {
    edit: echo,
    guess: echo,
    parts: echo,
    limit: echo,
    returns: echo,
    usage: () => ({ bytes: 1, sharedBytes: 2 }),
    issue_read: ({ method, number }) => ({ method, text: `${method} ${number}` }),
  };
  toolbox = (await project.load()).createToolbox({ handlers });
}, 180_000);

const call = (name, args) => toolbox.dispatch({ name, arguments: args });

test("the only compile errors are the todos, and settling them leaves none", async () => {
  expect(
    errorsBefore.map((line) => /^definitions\/(\w+)\/adapters.*'never'/.exec(line)?.[1]),
  ).toEqual(["edit", "get_comments", "guess"]);
  expect(await project.tsc()).toEqual([]);
}, 120_000);

test("a stub that carries path and asks for edits serves old calls once finished", async () => {
  const { result } = await call("edit_v1", { path: "p", oldText: "o", newText: "n" });
  expect(result).toEqual({ path: "p", edits: [{ oldText: "o", newText: "n" }] });
});

test("a rename is suggested, and pasting the suggestion is enough", async () => {
  expect(suggestion).toContain('renamed("a", "b")');
  expect((await call("guess_v1", { a: "x" })).result).toEqual({ b: "x" });
});

test("an old call keeps its own default, and gets that of a new required field", async () => {
  expect((await call("limit_v1", {})).result).toEqual({ limit: 10, page: 1 });
});

test("a field that one part declares and a closed part admits by pattern arrives", async () => {
  expect((await call("parts_v1", { a: "a", x1: 1, x2: 2 })).result).toEqual({
    b: "a",
    x1: 1,
    x2: 2,
  });
});

test("a closed old result does not gain the new field", async () => {
  expect((await call("usage_v1", {})).result).toEqual({ bytes: 1 });
});

test("an ignored field that returns later is refused, with a warning from gen", async () => {
  expect(first.output).toContain('"x" returns in v4');
  expect(await call("returns_v1", { x: "1" })).toMatchObject({ error: "schema_migration_failed" });
  expect(await call("returns_v1", { y: "1" })).toMatchObject({
    ok: true,
    warnings: expect.arrayContaining([expect.objectContaining({ code: "ignored", path: "y" })]),
  });
});

test("two tools merged into one each keep working, results included", async () => {
  expect((await call("get_issue_v1", { id: 7 })).result).toEqual({ body: "get 7" });
  expect((await call("get_comments_v1", { number: 7 })).result).toMatchObject({
    text: "comments 7",
  });
});

test("behind a hand-written adapter, an ignored field that returns later fails gen", async () => {
  const withX = "input: Type.Object({ x: Type.Optional(Type.String()) })";
  const own = new Scratch({
    "definitions/a/adapters/v1-to-v2.ts": "export const upgrade = () => ({});",
  }).tool(
    "a",
    `versions: { 1: { ${withX} }, 2: { input: Type.Object({}), changes: [dropped("x", { ignore: true })] }, 3: { ${withX} } }`,
  );
  expect(await own.cli("gen")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("would lose its value"),
  });
});
