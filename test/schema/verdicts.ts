import { visitSchemas } from "../../runtime/schema/walk.js";
import { Scratch } from "../support/scratch.js";

type Group = { description: string; schema: unknown; tests: { data: unknown; valid: boolean }[] };

/** An object whose one field has `schema`, with its references moved along. */
function underField(schema) {
  const value = structuredClone(schema);
  visitSchemas(value, (node) => {
    if (node.$ref !== undefined) node.$ref = node.$ref.replace(/^#(?=\/|$)/, "#/properties/value");
  });
  return { type: "object", properties: { value }, required: ["value"] };
}

/** Takes each schema through import, gen and dispatch, as an input and as an output. */
export async function judgeCases(groups: Group[]) {
  const tools = groups.flatMap(({ schema }, index) => [
    { name: `input${index}`, inputSchema: underField(schema) },
    { name: `output${index}`, inputSchema: { type: "object" }, outputSchema: underField(schema) },
  ]);
  const project = new Scratch({ "tools.json": JSON.stringify(tools) });
  const imported = await project.cli("import", "tools.json");
  if (imported.code !== 0) return { refused: imported.output.split("\n"), wrong: [] };
  await project.must("gen");
  const { createToolbox } = await project.load();
  const handlers = Object.fromEntries(tools.map(({ name }) => [name, (args) => args]));
  const toolbox = createToolbox({ handlers });

  const wrong: string[] = [];
  for (const [index, { description, tests }] of groups.entries()) {
    for (const { data, valid } of tests) {
      const sent = JSON.stringify({ value: data });
      for (const [side, refusal] of [
        ["input", "schema_mismatch"],
        ["output", "result_invalid"],
      ]) {
        const { error } = await toolbox.dispatch({ name: `${side}${index}`, arguments: sent });
        if (error !== (valid ? undefined : refusal)) {
          wrong.push(`${description}, as ${side}: ${sent} gave ${error ?? "ok"}`);
        }
      }
    }
  }
  return { refused: [], wrong };
}
