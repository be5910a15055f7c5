import * as fs from "node:fs";
import { expect, test } from "vitest";
import { repository, Scratch } from "../support/scratch.js";

const tool = (from: string, more = "") => `import * as z from "${from}";
import { defineTool } from "toolpin";
const tree = z.object({ get children() { return z.array(tree); } });
export default defineTool({
  name: "book",
  description: "Books a room.",
  input: z.object({
    mail: z.email(),
    at: z.iso.datetime(),
    length: z.iso.duration(),
    key: z.base64(),
    guests: z.int(),
    note: z.nullable(z.string()),
    pair: z.tuple([z.string(), z.number()]),
    kind: z.discriminatedUnion("is", [z.object({ is: z.literal("a") }), z.object({ is: z.literal("b") })]),
    tree,${more}
  }),
});
`;
const FILE = "definitions/book/tool.ts";

// Zod 3.25 holds the first release of Zod 4 as zod/v4.
test("a project with only Zod goes from 4.0 to the newest, and to zod/mini, with no edit", async () => {
  const project = new Scratch({ [FILE]: tool("zod/v4") });
  for (const name of fs.readdirSync(project.path("node_modules"))) {
    if (name !== "toolpin") fs.unlinkSync(project.path(`node_modules/${name}`));
  }
  fs.symlinkSync(`${repository}/node_modules/zod3`, project.path("node_modules/zod"));
  await project.must("gen");
  await project.must("publish");
  const before = project.snapshot("generated");

  fs.unlinkSync(project.path("node_modules/zod"));
  fs.symlinkSync(`${repository}/node_modules/zod`, project.path("node_modules/zod"));
  await project.must("check");
  project.write(FILE, tool("zod/mini"));
  await project.must("gen");
  expect(project.snapshot("generated")).toEqual(before);

  project.write(FILE, tool("zod", "floor: z.optional(z.int()),"));
  await project.must("gen");
  await project.must("publish");
  const [first, second] = [1, 2].map((version) =>
    JSON.parse(project.read(`definitions/book/published/v${version}.json`)),
  );
  expect(second.impact).toBe("additive");
  expect(second.contract.input.properties.at).toEqual(first.contract.input.properties.at);
  expect(second.source).toEqual(first.source);
});

test("Valibot, ArkType and TypeBox 1 tools are generated, published and checked", async () => {
  const definition = (name, imports, input) => [
    `definitions/${name}/tool.ts`,
    `${imports}; import { defineTool } from "toolpin";
    export default defineTool({ name: "${name}", description: "Finds.", input: ${input} });`,
  ];
  const project = new Scratch(
    Object.fromEntries([
      definition("ark", 'import { type } from "arktype"', 'type({ q: "string.email" })'),
      definition("box", 'import Type from "typebox"', "Type.Object({ q: Type.String() })"),
      definition(
        "vali",
        'import * as v from "valibot"; import { toStandardJsonSchema } from "@valibot/to-json-schema"',
        "toStandardJsonSchema(v.object({ q: v.string() }))",
      ),
    ]),
  );
  await project.must("gen");
  await project.must("publish");
  await project.must("check");
  for (const name of ["ark", "box", "vali"]) {
    const { contract } = JSON.parse(project.read(`definitions/${name}/published/v1.json`));
    expect(contract.input).toMatchObject({ required: ["q"], additionalProperties: false });
  }
});
