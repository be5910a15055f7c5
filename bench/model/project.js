import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { buildSync } from "esbuild";
import { emptyProject, toolpin, write } from "../project.js";

/** A `stable` project with each tool published as version 1, and the cases in cases.jsonl. */
export function publishedProject({ tools, cases }) {
  const root = emptyProject();
  write(root, "toolpin.config.json", '{ "scheme": "stable" }');
  write(root, "cases.jsonl", cases.map((each) => `${JSON.stringify(each)}\n`).join(""));
  draft(root, tools, {});
  toolpin(root, "publish");
  return root;
}

/** Replaces the drafts. An edit, by tool name, is `{ description }` or `{ rename: [from, to] }`. */
export function draft(root, tools, edits) {
  for (const { name, description, inputSchema } of tools) {
    const edit = edits[name] ?? {};
    const input = edit.rename ? renameInSchema(inputSchema, edit.rename) : inputSchema;
    write(
      root,
      `definitions/${name}/tool.ts`,
      `import { defineTool, renamed } from "toolpin";
      export default defineTool({
        ...${JSON.stringify({ name, description: edit.description ?? description, input })},
        changes: [${edit.rename ? `renamed(...${JSON.stringify(edit.rename)})` : ""}],
      });`,
    );
  }
  toolpin(root, "gen");
}

export function renameKey(object, [from, to]) {
  return Object.fromEntries(
    Object.entries(object).map(([key, value]) => [key === from ? to : key, value]),
  );
}

function renameInSchema(schema, [from, to]) {
  return {
    ...schema,
    required: schema.required.map((key) => (key === from ? to : key)),
    properties: renameKey(schema.properties, [from, to]),
  };
}

/** The project's toolbox, whose handlers return `results`, by tool name. */
export async function loadToolbox(root, results) {
  buildSync({
    absWorkingDir: root,
    entryPoints: ["generated/index.ts"],
    bundle: true,
    packages: "external",
    format: "esm",
    outfile: "bundle.js",
  });
  const { createToolbox } = await import(pathToFileURL(join(root, "bundle.js")).href);
  const handlers = Object.entries(results).map(([name, result]) => [name, () => result]);
  return createToolbox({ handlers: Object.fromEntries(handlers) });
}
