// Tools whose schemas say more than their JSON does. Each refinement notes its runs in `log`.
import { Scratch } from "../support/scratch.js";

export const definition = (imports, body) =>
  `import { backfilled, converted, defineTool, renamed, ToolError, withChanges } from "toolpin";
import { hooks, log } from "../../support.js";
${imports}
export default defineTool({ ${body} });
`;

export const ZOD = 'import { z } from "zod";';

const BOOK = `name: "book",
  versions: {
    1: {
      input: z.object({
        who: z.string().refine((who) => who !== "nobody", "Name a guest."),
        day: z.string(),
        extras: z.array(z.object({ label: z.string() })).optional(),
      }),
    },
    2: {
      changes: [renamed("who", "guest"), renamed("extras[].label", "extras[].name")],
      examples: [{ guest: "banned", day: "2030-01-01" }],
      input: z.object({
        guest: z.string().refine(
          async (guest) => {
            log.push("refine");
            await hooks.during?.();
            if (guest === "crash") throw new Error("password=secret");
            if (guest === "busy") throw new ToolError("The guest list is locked.", { retryable: true });
            return guest !== "banned";
          },
          "This guest may not book.",
        ),
        day: z.string().transform((day) => {
          log.push("transform");
          if (day === "never") throw new Error("password=secret");
          return new Date(day);
        }),
        extras: z
          .array(z.object({ name: z.string().refine((name) => name === "cot", { error: (issue) => \`No \${issue.input}.\` }) }))
          .optional(),
        nights: z.number().default(2),
        cents: z.number().transform((dollars) => dollars * 100).default(500),
        tip: z.number().transform((dollars) => dollars * 100).prefault(1),
        fee: z.codec(z.number(), z.number(), { decode: (n) => n * 100, encode: (n) => n / 100 }).default(300),
      }),
    },
  }`;

const RESERVE = `name: "reserve",
  versions: { 1: { input: z.object({ person: z.string(), day: z.string() }) } },
  replacedBy: { tool: "book", version: 1, changes: [renamed("person", "who")] }`;

const one = (name, input) => `name: "${name}", versions: { 1: { input: ${input} } }`;

export const FILES = {
  "support.ts": `export const log: string[] = [];
export const hooks: { during?: () => unknown } = {};
`,
  "main.ts": 'export * from "./generated/index.js";\nexport * from "./support.js";\n',
  "definitions/book/tool.ts": definition(ZOD, BOOK),
  "definitions/reserve/tool.ts": definition(ZOD, RESERVE),
  "definitions/with_typebox/tool.ts": definition(
    'import Type from "typebox";',
    one(
      "with_typebox",
      `Type.Object({
        day: Type.Decode(Type.String(), (day) => new Date(day)),
        tags: Type.Array(Type.Refine(Type.String(), (tag) => log.push("refine") > 0 && tag !== "bad", () => "Not that tag.")),
        note: Type.Optional(Type.String()),
      })`,
    ),
  ),
  "definitions/with_valibot/tool.ts": definition(
    'import * as v from "valibot";\nimport { toStandardJsonSchema } from "@valibot/to-json-schema";',
    one(
      "with_valibot",
      `toStandardJsonSchema(v.object({
        day: v.pipe(v.string(), v.transform((day) => new Date(day))),
        tags: v.array(v.pipe(v.string(), v.check((tag) => log.push("refine") > 0 && tag !== "bad", "Not that tag."))),
        note: v.optional(v.string()),
      }))`,
    ),
  ),
  "definitions/with_arktype/tool.ts": definition(
    'import { type } from "arktype";',
    one(
      "with_arktype",
      `type({
        day: type("string").pipe((day) => new Date(day)),
        tags: type("string").narrow((tag, context) => (log.push("refine") > 0 && tag !== "bad") || context.reject({ message: "Not that tag." })).array(),
        note: type("string").optional(),
      })`,
    ),
  ),
  "definitions/plain/tool.ts": definition(
    'import { Type } from "@sinclair/typebox";',
    one("plain", "Type.Object({ day: Type.String() })"),
  ),
};

export async function generate(files = FILES) {
  const project = new Scratch(files);
  await project.must("gen");
  return project;
}

/** A toolbox whose handlers note what they get. It empties `log`. */
export function open({ createToolbox, catalog, log, hooks }, options = {}) {
  const [ran, events] = [[], []];
  log.length = 0;
  hooks.during = undefined;
  const handler = (args) => (log.push("handler"), ran.push(args), "done");
  const handlers = Object.fromEntries(catalog.tools.map(({ name }) => [name, handler]));
  const onEvent = (event) => events.push(event);
  return { toolbox: createToolbox({ handlers, onEvent, ...options }), ran, events };
}
