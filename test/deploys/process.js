// One process of a deploy. Arguments: its bundle, a script, and a file that holds the script's input.
// The file is then overwritten with what came of it.
import { readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { openDeploy } from "./open.js";

const [bundle, script, file] = process.argv.slice(2);
const { toolbox, createToolbox, ran } = await openDeploy(bundle);
const { default: main } = await import(pathToFileURL(script).href);
const input = JSON.parse(readFileSync(file, "utf8"));
const output = await main({ toolbox, createToolbox, input });
await toolbox.close();
writeFileSync(file, JSON.stringify({ output, ran }));
