import { beforeAll, expect, test } from "vitest";
import { Scratch, toolSource } from "../support/scratch.js";

const NASTY =
  '*/ process.exit(7); /* `${process.exit(7)}` {{name}} }}} </script> "\\ \u2028\n// @ts-expect-error\n@ts-expect-error';
const NAMES = [
  "../../escape",
  "a-b",
  "a.b",
  "A_B",
  "constructor",
  "__proto__",
  "9 lives",
  "*/`${x}`{{y}}",
  "search",
  "searchV1",
];

const project = new Scratch();

beforeAll(async () => {
  const field = `{ [nasty]: Type.Literal(nasty, { description: nasty, default: nasty }), ["__proto__"]: Type.Optional(Type.String()) }`;
  for (const [index, name] of NAMES.entries()) {
    const versions = `versions: {
      1: { description: nasty, input: { type: "object", properties: ${field} } },
      2: { description: nasty + "!", input: { type: "object", properties: ${field} } },
    }`;
    project.write(
      `definitions/t${index}/tool.ts`,
      toolSource(name, versions, `const nasty = ${JSON.stringify(NASTY)};`),
    );
  }
  project.tool(
    "shapes",
    `versions: {
      1: { input: Type.Object({ stale: Type.Optional(Type.String()) }) },
      2: {
        changes: [dropped("stale")],
        input: Type.Object({
          limit: Type.Optional(Type.Integer({ default: 10, description: "How many." })),
          refused: Type.Optional(Type.Integer({ default: "100" })),
          pair: Type.Optional(Type.Tuple([Type.Number(), Type.String()])),
          counts: Type.Optional(Type.Record(Type.String(), Type.Number())),
          tree: Type.Optional(Type.Recursive((Self) => Type.Object({ children: Type.Array(Self) }))),
          pet: Type.Optional(Type.Union([
            Type.Object({ kind: Type.Literal("cat"), lives: Type.Number() }),
            Type.Object({ kind: Type.Literal("dog") }),
            Type.Null(),
          ])),
        }, { additionalProperties: true }),
        output: Type.Object({ total: Type.Number() }),
      },
    }`,
  );
  await project.must("gen");
});

test("the types say what the schemas say", async () => {
  project.write(
    "use.ts",
    `import { createToolbox, type Handlers, type ShapesHandler, type ShapesV2Input } from "./generated/index.js";

    export const shapes: ShapesHandler<{ user: string }> = (args, call) => {
      const filled: number = args.limit + call.context.user.length;
      // @ts-expect-error a default that its schema refuses is never filled in
      args.refused.toFixed();
      // @ts-expect-error handlers see only the newest shape, also of an open object
      args.stale;
      const pair: [number, string] | undefined = args.pair;
      const lives = args.pet?.kind === "cat" ? args.pet.lives : 0;
      const depth = args.tree?.children[0]?.children.length ?? args.counts?.any ?? 0;
      return { total: filled + lives + depth + (pair?.[0] ?? 0) };
    };
    export const sent: ShapesV2Input = {};
    // @ts-expect-error the result is typed
    export const wrong: ShapesHandler = () => ({ total: "many" });
    // @ts-expect-error every tool needs a handler
    createToolbox({ handlers: { shapes } });

    declare const handlers: Handlers<{ user: string }>;
    const toolbox = createToolbox({ handlers });
    // @ts-expect-error there is no v3
    void toolbox.start({ pins: { shapes: 3 } });
    `,
  );
  const options = {
    exactOptionalPropertyTypes: true,
    noUncheckedIndexedAccess: true,
    verbatimModuleSyntax: true,
  };
  expect(await project.tsc(options)).toEqual([]);
});

test("descriptions become hover docs", () => {
  expect(project.read("generated/shapes/types.ts")).toContain(
    "   * How many.\n   * @default 10\n   */\n  limit: number;",
  );
});

test("names and descriptions stay text, and no file leaves its folder", async () => {
  const outside = Object.keys(project.snapshot()).filter(
    (file) => !/^(definitions|generated)\//.test(file),
  );
  expect(
    outside.filter((file) => !["package.json", "tsconfig.json", "use.ts"].includes(file)),
  ).toEqual([]);

  const { createToolbox } = await project.load();
  const handlers = Object.fromEntries([...NAMES, "shapes"].map((name) => [name, (args) => args]));
  const toolbox = createToolbox({ handlers });
  for (const name of NAMES) {
    const answer = await toolbox.dispatch({ name: `${name}_v1`, arguments: {} });
    expect(answer).toMatchObject({ ok: true, tool: name, result: { [NASTY]: NASTY } });
  }
  const run = await toolbox.start({ pins: { "a-b": 1 } });
  expect(run.tools[0].description).toBe(NASTY);
  expect((await project.vitest("generated/t7")).code).toBe(0);
});
