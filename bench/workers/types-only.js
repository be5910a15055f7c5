// <tool list...>: json-schema-to-typescript makes each input's type. Prints how many.
import { readFileSync } from "node:fs";
import { compile } from "json-schema-to-typescript";

const tools = process.argv.slice(2).flatMap((file) => JSON.parse(readFileSync(file, "utf8")).tools);
for (const { name, inputSchema } of tools) await compile(inputSchema, name);
console.log(tools.length);
