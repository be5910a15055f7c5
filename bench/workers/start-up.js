// <root> <eager | a compiled entry file> <arguments as JSON> [tool name]: seconds from import to the first answer.
import { readFileSync } from "node:fs";
import { join } from "node:path";

const [root, entry, text, listedName] = process.argv.slice(2);
const schemas = entry === "eager" ? readFileSync(join(root, "schemas.json"), "utf8") : "";
const handler = async (args) => args.priority;

const start = performance.now();
let result;
if (entry === "eager") {
  const ajv = new (await import("ajv")).Ajv();
  const validators = JSON.parse(schemas).map((schema) => ajv.compile(schema));
  const args = JSON.parse(text);
  result = validators[4](args) && (await handler(args));
} else {
  const { catalog, createToolbox } = await import(join(root, entry));
  const toolbox = createToolbox({
    handlers: Object.fromEntries(catalog.tools.map(({ name }) => [name, handler])),
  });
  ({ result } = await toolbox.dispatch({ name: listedName, arguments: text }));
}
if (result !== "high") throw new Error("The first call failed.");
console.log((performance.now() - start) / 1000);
