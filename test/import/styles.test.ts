import { Ajv } from "ajv";
import { beforeAll, expect, test } from "vitest";
import { z } from "zod";
import { STRICTEST } from "../adapters/harness.js";
import { Scratch } from "../support/scratch.js";

const text = { type: "string" };
const ref = (path) => ({ $ref: `#/${path}` });
const withField = (f, more = {}) => ({ type: "object", properties: { f }, ...more });
const zod = (f) => z.toJSONSchema(z.object({ f }), { io: "input", target: "draft-7" });

// A schema as each generator spells it, and values of `f` on both sides of what it accepts.
// prettier-ignore
const STYLES = {
  zod_json: [zod(z.json()), [[1, { a: null }]]],
  zod_loose: [zod(z.looseObject({ a: z.string() })), [{ a: "", z: 1 }, {}]],
  zod_record: [zod(z.record(z.enum(["a"]), z.number())), [{ a: 1 }, { a: "" }, { b: 1 }]],
  zod_tuple: [zod(z.tuple([z.string()], z.number())), [["a", 1], ["a", "b"]]],
  zod_3: [
    withField({ type: "object", properties: { from: text, to: ref("properties/f/properties/from"), next: ref("properties/f") }, additionalProperties: false }),
    [{ next: { to: "" } }, { next: { to: 1 } }]],
  pydantic: [
    withField({ anyOf: [ref("$defs/Page_Cat_"), { type: "null" }], default: null }, {
      title: "Arguments",
      $defs: { Page_Cat_: { title: "Page[Cat]", type: "object", properties: { size: { title: "Size", type: "integer", default: null } } } } }),
    [null, {}, { size: null }]],
  go: [withField({ type: ["null", "array"], items: true }, { additionalProperties: { not: {} } }), [null, [1], {}]],
  serde: [withField({ type: "string", title: null, description: null, readOnly: null }), ["", null]],
  schemars: [
    withField({ allOf: [ref("definitions/Shape")] }, { definitions: { Shape: { oneOf: [
      { type: "string", enum: ["Dot"] },
      { type: "object", required: ["Group"], properties: { Group: { type: "array", items: ref("definitions/Shape") } }, additionalProperties: false }] } } }),
    ["Dot", { Group: ["Dot"] }, { Group: ["Line"] }]],
  openapi: [
    withField({ properties: { type: { ...text, nullable: true, "x-order": 1 }, required: { type: "integer", format: "uint8" } } }),
    ["no type", { type: null }, { required: "" }]],
};
const names = Object.keys(STYLES);

/** Each tool leaves the next style for its own, and then gains a field. */
function history(name, index) {
  const [schema] = STYLES[name];
  const [other] = STYLES[names[(index + 1) % names.length]];
  return [other, schema, { ...schema, properties: { ...schema.properties, note: text } }];
}

const project = new Scratch();
let report;
let toolbox;

beforeAll(async () => {
  const files = [0, 1, 2].map((step) => {
    const tools = names.map((name, index) => {
      const schema = history(name, index)[step];
      return { name, inputSchema: schema, outputSchema: schema };
    });
    project.write(`${step}.json`, JSON.stringify({ tools }));
    return `${step}.json`;
  });
  await project.must("import", ...files);
  report = JSON.parse((await project.must("gen", "--json")).stdout);
  const handlers = Object.fromEntries(names.map((name) => [name, () => ({})]));
  toolbox = (await project.load()).createToolbox({ handlers });
}, 120_000);

test.each(names)("%s is served as listed, and judged as ajv judges it", async (name) => {
  const [schema, values] = STYLES[name];
  const run = await toolbox.start({ pins: { [name]: 2 } });
  expect(run.tools[0].inputSchema).toEqual(schema);
  const accepts = new Ajv({ strict: false, logger: false, validateSchema: false }).compile(schema);
  for (const f of values) {
    const { error } = run.prepare({ name, arguments: { f } });
    expect(error, JSON.stringify(f)).toBe(accepts({ f }) ? undefined : "schema_mismatch");
  }
});

test("the strictest tsc objects only to the todos", async () => {
  const errors = await project.tsc({ ...STRICTEST, types: ["node"] });
  expect(errors.filter((line) => !/TS2345: .*type 'never'\.$/.test(line))).toEqual([]);
  expect(errors).toHaveLength(report.todos.length);
}, 120_000);
