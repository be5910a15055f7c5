// What bump does to the text. Each case edits the published original, in one shared project.
import { beforeAll, expect, test } from "vitest";
import type { Scratch } from "../support/scratch.js";
import { bumped, fileOf, published } from "./project.js";

const FILE = fileOf("note");
const HEAD = `// Notes.
import { Type } from "@sinclair/typebox";
import { defineTool } from "toolpin";

/** Shared. */
const title = Type.String({ description: "One line.", minLength: 1 }); // keep it short
const description = "Write a note.";
const limit = Type.Optional(Type.Integer({ maximum: 50 }));
const paging = { page: Type.Integer(), size: Type.Integer() };

export default defineTool({
  name: "note",
  versions: {
    // The first.
    1: `;
const VERSION = `{
      description,
      input: Type.Object({
        // Shown in lists.
        title,
        body: Type.String(), // may be long
        kind: Type.Union([Type.Literal("memo"), Type.Literal("todo")]),
        tags: Type.Optional(Type.Array(Type.String({ maxLength: 9 }))),
        target: Type.Union([Type.Object({ id: Type.Integer() }), Type.Null()]),
        limit,
        ...paging,
      }),
      output: { type: "object", properties: { id: { type: "string" } }, required: ["id"] },
    }`;
const ORIGINAL = `${HEAD}${VERSION},\n  },\n});\n`;

let project: Scratch;
beforeAll(async () => {
  project = await published({ [FILE]: ORIGINAL });
});

async function afterEdit(before: string | RegExp, after: string, original = ORIGINAL) {
  project.write(FILE, original);
  project.edit(FILE, before, after);
  await bumped(project);
  return project.read(FILE);
}

test.each([
  ["a description", "description,", 'description: "Write `${it}` */ down.",'],
  ["a field that was a constant", "title,", "title: Type.Number(),"],
  [
    "a new field",
    "        limit,\n",
    "        limit,\n        // Why not.\n        due: Type.Number(),\n",
  ],
  ["a deleted field", /        kind: .*\n/, ""],
  ["a deleted field that a constant still holds", "        limit,\n", ""],
  ["a renamed field", "kind:", "sort:"],
  ["another type", "body: Type.String()", "body: Type.Number()"],
  ["new options", "body: Type.String()", "body: Type.String({ maxLength: 5 })"],
  ["deleted options", "{ maxLength: 9 }", ""],
  ["a field made optional", "body: Type.String()", "body: Type.Optional(Type.String())"],
  [
    "a field made required",
    /Type.Optional\(Type.Array.*\)/,
    "Type.Array(Type.String({ maxLength: 9 }))",
  ],
  ["a new literal", 'Type.Literal("memo")', 'Type.Literal("idea"), Type.Literal("memo")'],
  ["a changed literal", '"todo"', '"task"'],
  ["a branch of a union", "id: Type.Integer()", "id: Type.Integer(), url: Type.String()"],
  [
    "the order of fields",
    "        limit,\n        ...paging,\n",
    "        ...paging,\n        limit,\n",
  ],
  ["an opened object", "      }),\n", "      }, { additionalProperties: true }),\n"],
  ["plain JSON", '"string" } }, required: ["id"]', '"number" }, at: {} }, required: ["id", "at"]'],
])(
  "%s: the old text comes back, and the edited text is the new version",
  async (_, before, after) => {
    const edited = VERSION.replace(before, () => after);
    expect(await afterEdit(before, after)).toBe(
      `${HEAD}${VERSION},\n    2: ${edited},\n  },\n});\n`,
    );
  },
);

test("an edited constant stays the user's, and the old version gets a copy", async () => {
  const text = await afterEdit("One line.", "A headline.");
  expect(text).toContain(`/** Shared. */
const title = Type.String({ description: "A headline.", minLength: 1 }); // keep it short
const titleV1 = Type.String({ description: "One line.", minLength: 1 });
const description`);
  expect(text).toContain(`1: ${VERSION.replace("title,", "title: titleV1,")},\n    2: ${VERSION},`);
});

test("a spread that changed is written out for the old version", async () => {
  const text = await afterEdit("size: Type.Integer()", "size: Type.Number()");
  expect(text).toContain("        page: paging.page,\n        size: Type.Integer(),\n");
});

test("a schema that a helper makes is written anew", async () => {
  const text = await afterEdit(
    /input: [^]*?\n {6}\}\)/,
    "input: Type.Partial(Type.Object({ title }))",
  );
  expect(text).toContain('kind: Type.Union([Type.Literal("memo"), Type.Literal("todo")]),');
  expect(text).not.toMatch(/verbatim|additionalProperties/);
});

test("a BOM, CRLF, tabs, single quotes and no semicolons are kept, in new lines too", async () => {
  const styled = (text: string) =>
    `\uFEFF${text.replaceAll("  ", "\t").replaceAll('"', "'").replaceAll(";", "").replaceAll("\n", "\r\n")}`;
  const edit = [/One line\.|\s*kind: .*/g, ""] as const;
  const plain = await afterEdit(...edit);
  expect(await afterEdit(...edit, styled(ORIGINAL))).toBe(styled(plain));
});

test("a version that is a constant, or spreads one, is overridden and not changed", async () => {
  const source = `import { Type } from "@sinclair/typebox";
import { defineTool, renamed } from "toolpin";
const first = { description: "Old.", input: Type.Object({ a: Type.String() }) };
const second = { ...first, input: Type.Object({ b: Type.String() }), changes: [renamed("a", "b")] };
export default defineTool({ name: "t", versions: { 1: first, 2: { ...second } } });
`;
  const other = await published({ [fileOf("t")]: source });
  other.edit(fileOf("t"), "Old.", "New.");
  await bumped(other);
  expect(other.read(fileOf("t"))).toContain(
    '{ 1: { ...first, description: "Old." }, 2: { ...second, description: "Old." }, 3: { ...second, changes: [] } }',
  );
});

test("a recursive schema is restored", async () => {
  const source = `import { Type } from "@sinclair/typebox";
import { defineTool } from "toolpin";
const node = Type.Recursive((Self) => Type.Object({ name: Type.String(), children: Type.Array(Self) }));
export default defineTool({ name: "t", versions: { 1: { input: Type.Object({ node }) } } });
`;
  const other = await published({ [fileOf("t")]: source });
  other.edit(fileOf("t"), "name: Type.String()", "name: Type.Number()");
  expect((await bumped(other)).minted).toHaveLength(1);
  expect(await other.tsc({ noUnusedLocals: true })).toEqual([]);
});

test("a version under `as const` is edited in place, also with TypeBox as a namespace", async () => {
  const entry = (type: string) => `{ input: T.Type.Object({ a: T.Type.${type}() }) } as const`;
  const source = (versions: string) => `import * as T from "@sinclair/typebox";
export default { name: "t", versions: { ${versions} } };\n`;
  const other = await published({ [fileOf("t")]: source(`1: ${entry("String")}`) });
  other.edit(fileOf("t"), "String", "Number");
  await bumped(other);
  expect(other.read(fileOf("t"))).toBe(source(`1: ${entry("String")}, 2: ${entry("Number")}`));
});
