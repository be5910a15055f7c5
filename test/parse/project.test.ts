import { expect, test } from "vitest";
import { definition, FILES, generate, open, ZOD } from "./project.js";

const USAGE = `import { defineTool, type ShortToolDefinition, type ToolDefinition } from "toolpin";
import { z } from "zod";
import { createToolbox, type BookV1ToV2 } from "./generated/index.js";

type Same<A, B> = 0 extends 1 & A ? false : [A, B] extends [B, A] ? true : false;
const is = <Wanted>() => <Got>(_: Got, ...__: Same<Got, Wanted> extends true ? [] : [never]) => {};

const toolbox = createToolbox({
  handlers: {
    book: (args) => [is<Date>()(args.day), is<number>()(args.cents)],
    with_typebox: (args) => [is<Date>()(args.day), is<string[]>()(args.tags)],
    with_valibot: (args) => is<Date>()(args.day),
    with_arktype: (args) => is<Date>()(args.day),
    plain: (args) => is<string>()(args.day),
    short: (args) => (is<URL>()(args), { at: "2030-01-01" }),
  },
  versionHandlers: { book: { 1: (args) => is<string>()(args.day), 2: (args) => is<Date>()(args.day) } },
  shadowHandlers: { book: (args) => is<Date>()(args.day) },
  authorize: (call) => call.tool !== "book" || (is<string>()(call.arguments.day), true),
});
const prepared = toolbox.prepare({ name: "book_v1" });
if (prepared.ok && prepared.tool === "book") is<string>()(prepared.arguments.day);
export const upgrade: BookV1ToV2 = ({ who, day }) => (is<string>()(day), { guest: who, day });

const input = z.object({});
defineTool({ name: "a", versions: { "1": { input }, 2: { input: { type: "object" }, impact: "breaking" } } });
const versioned: ToolDefinition = defineTool({ name: "a", versions: { 1: { input } } });
const short: ShortToolDefinition = defineTool({ name: "a", input, title: "A", removed: "Gone." });
export const again: [ToolDefinition, ShortToolDefinition] = [defineTool(versioned), defineTool(short)];
// @ts-expect-error
defineTool({ name: "a", titel: "A", versions: { 1: { input } } });
// @ts-expect-error
defineTool({ name: "a", versions: { 1: { input, descripton: "A" } } });
// @ts-expect-error
defineTool({ name: "a", versions: { 1: { input }, v2: { input } } });
// @ts-expect-error
defineTool({ name: "a", versions: { 1: { input: "text" } } });
// @ts-expect-error
defineTool({ name: "a", versions: { 1: { input, impact: "huge" } } });
// @ts-expect-error
defineTool({ name: "a", input, descripton: "A" });
// @ts-expect-error
defineTool({ name: "a", input, versions: { 1: { input } } });
// @ts-expect-error
is<string>()(new Date());
`;

const SHORT = `name: "short",
  input: z.object({ link: z.string() }).transform(({ link }) => new URL(link)),
  output: z.object({ at: z.string() })`;

const project = await generate({
  ...FILES,
  "definitions/short/tool.ts": definition(ZOD, SHORT),
  "usage.ts": USAGE,
});

test.each([
  ["nodenext", { declaration: true }],
  ["bundler", { module: "esnext", moduleResolution: "bundler", verbatimModuleSyntax: true }],
])("under %s, only handlers have the library's output type", async (_, options) => {
  expect(await project.tsc(options)).toEqual([]);
});

test("calls and examples that a refinement refuses fail no command and no fixture", async () => {
  await project.must("publish");
  await project.must("check");
  const { code, output } = await project.vitest();
  expect(output).toMatch(/Tests +\d+ passed/);
  expect(code).toBe(0);
});

test("in the short form the newest schema parses, and a result is held to its JSON", async () => {
  project.edit(
    "definitions/short/tool.ts",
    "link: z.string()",
    "link: z.string(), n: z.number().optional()",
  );
  await project.must("gen");
  const app = await project.load("main.ts");
  const handlers = Object.fromEntries(
    app.catalog.tools.map(({ name }) => [name, ({ host }) => ({ at: host || 1 })]),
  );
  const { toolbox } = open(app, { handlers });
  const send = (link) => toolbox.dispatch({ name: "short_v1", arguments: { link } });
  expect(await send("https://a.example/b")).toMatchObject({ result: { at: "a.example" } });
  expect(await send("data:,")).toMatchObject({ error: "result_invalid" });
});

test("a spent line of changes may stay in a short tool, or be deleted, with no gen", async () => {
  const file = "definitions/find/tool.ts";
  const find = (body) => definition(ZOD, `name: "find", ${body}`);
  const short = await generate({
    "support.ts": FILES["support.ts"],
    "main.ts": FILES["main.ts"],
    [file]: find("input: z.object({ q: z.string() })"),
  });
  await short.must("publish");
  const [line, input] = [
    'changes: [renamed("q", "query")],',
    "input: z.object({ query: z.string().trim() })",
  ];
  short.write(file, find(line + input));
  await short.must("publish");
  for (const body of [line + input, input]) {
    short.write(file, find(body));
    const { toolbox, ran } = open(await short.load("main.ts"));
    await toolbox.dispatch({ name: "find_v1", arguments: { q: " cats " } });
    expect(ran).toEqual([{ query: "cats" }]);
  }
});
