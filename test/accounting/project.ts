// Many small tools in one project, so that one gen and one check serve a whole test file.
import { Scratch } from "../support/scratch.js";

export { integer, list, map, nullable, object, open, text, union } from "../adapters/harness.js";

export const flag = { type: "boolean" };

/**
 * Each tool is `{ versions, upgrade?, downgrade?, replacedBy? }`. `changes`, `replacedBy` and the first
 * step's adapters are source text.
 */
export async function projectOf(tools) {
  const project = new Scratch();
  for (const [name, { versions, upgrade, downgrade, replacedBy }] of Object.entries(tools)) {
    const entries = versions.map(({ changes = "", ...version }, index) => {
      const fields = JSON.stringify({
        description: "A tool.",
        input: { type: "object" },
        ...version,
      });
      return `${index + 1}: { ...${fields}, changes: [${changes}] }`;
    });
    const more = replacedBy ? `replacedBy: ${replacedBy},` : "";
    project.tool(
      name,
      `versions: { ${entries.join(",\n")} }, ${more}`,
      'import { converted } from "toolpin";',
    );
    if (!upgrade && !downgrade) continue;
    project.write(
      `definitions/${name}/adapters/v1-to-v2.ts`,
      `import { refuse } from "toolpin";
export const upgrade = ${upgrade ?? "(args) => args"};
${downgrade ? `export const downgrade = ${downgrade};` : ""}`,
    );
  }
  await project.must("gen");
  const { createToolbox } = await project.load();
  let handler;
  const served = Object.keys(tools).filter((name) => !tools[name].replacedBy);
  const toolbox = createToolbox({
    handlers: Object.fromEntries(served.map((name) => [name, (args) => handler(args)])),
  });
  return {
    project,
    /** What the handler gets, or else the failure. */
    call: async (name, args) => {
      let received;
      handler = (given) => void (received = given);
      const outcome = await toolbox.dispatch({ name, arguments: args });
      return received ?? outcome;
    },
    /** What the caller gets for the handler's result: a result, or an error's code. */
    answer: async (name, result) => {
      handler = () => result;
      const outcome = await toolbox.dispatch({ name, arguments: {} });
      return outcome.ok ? outcome.result : outcome.error;
    },
  };
}

/** A node with `fields`, whose `kids` are nodes too. */
export function tree(node) {
  const withKids = {
    ...node,
    properties: { ...node.properties, kids: { type: "array", items: { $ref: "#/$defs/node" } } },
  };
  return { ...withKids, $defs: { node: withKids } };
}
