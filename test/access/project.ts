// One project, generated and published at each stage of its life, and the rules written for it once.
import { Scratch } from "../support/scratch.js";

const payVersions = [
  `1: { description: "Pay someone.",
    input: Type.Object({ to: Type.String(), dollars: Type.Integer(), memo: Type.String() }) },`,
  `2: { description: "Send money to a person.",
    input: Type.Object({ to: Type.String(), dollars: Type.Integer(), memo: Type.String() }) },`,
  `3: { description: "Send money to a person.",
    input: Type.Object({ to: Type.String(), dollars: Type.Integer(), note: Type.String() }),
    changes: [renamed("memo", "note")] },`,
  `4: { description: "Send money to a person.",
    input: Type.Object({ to: Type.String(), cents: Type.Integer(), note: Type.String() }),
    changes: [renamed("dollars", "cents"), converted("cents")] },`,
];

export const ADAPTER = "definitions/pay/adapters/v3-to-v4.ts";
const adapter = `import type { PayV3ToV4 } from "../../../generated/index.js";

export const upgrade: PayV3ToV4 = ({ dollars, ...rest }) => ({ ...rest, cents: dollars * 100 });
`;

/** The arguments of a payment of five dollars, in each version of `pay`. They hold no tag. */
const payments = [
  (to) => ({ to, dollars: 5, memo: "rent" }),
  (to) => ({ to, dollars: 5, memo: "rent" }),
  (to) => ({ to, dollars: 5, note: "rent" }),
  (to) => ({ to, cents: 500, note: "rent" }),
];

/** The same payment through `wire`, which the last stage merges into `pay`. */
export const wire = (to) => ({ iban: to, cents: 500, note: "rent" });

/** The deny rule. */
export const authorize = ({ tool, arguments: args }) =>
  tool === "pay" && args.to === "mallory" ? "Payments to mallory are blocked." : true;

/** The approval rule. */
export const approve = { pay: ({ to }) => to !== "savings" };

const STAGES = [
  { name: "the first version", version: 1, major: 1 },
  { name: "a reword", version: 2, major: 1 },
  { name: "a rename of a field", version: 3, major: 3 },
  { name: "dollars to cents", version: 4, major: 4 },
  { name: "a merge of tools", version: 4, major: 4, isMerged: true },
];

/**
 * The project as it ends, and each stage as it was deployed. A stage has:
 * - `open(options)`: a toolbox with the deny rule, and `ran`, which lists what its handlers were given;
 * - `payment(to)`: the arguments that its `pay` handler gets for five dollars;
 * - `call(to)`: what a model that was shown this stage sends, with the tag if the scheme has one.
 */
export async function generateStages(scheme = "stable") {
  const project = new Scratch({ "toolpin.config.json": JSON.stringify({ scheme }) });
  project.tool("balance", "versions: { 1: { input: Type.Object({}) } }");
  const stages = [];
  for (const { name, version, major, isMerged = false } of STAGES) {
    const versions = payVersions.slice(0, version).join("\n");
    project.tool("pay", `versions: { ${versions} }`, 'import { converted } from "toolpin";');
    if (version === 4) project.write(ADAPTER, adapter);
    project.tool(
      "wire",
      `${isMerged ? 'replacedBy: { tool: "pay", version: 4, changes: [renamed("iban", "to")] },' : ""}
      versions: {
        1: { input: Type.Object({ iban: Type.String(), cents: Type.Integer(), note: Type.String() }) },
      }`,
    );
    await project.must("gen");
    await project.must("publish");
    const { createToolbox } = await project.load();
    const payment = payments[version - 1];
    const tag = scheme === "stable" && major > 1 ? { schema_version: major } : {};
    const open = opener(createToolbox, isMerged ? ["balance", "pay"] : ["balance", "pay", "wire"]);
    stages.push({ name, isMerged, open, payment, call: (to) => ({ ...tag, ...payment(to) }) });
  }
  return { project, stages };
}

export function opener(createToolbox, tools = ["balance", "pay"]) {
  return (options = {}) => {
    const ran = [];
    const handler = (tool) => (args) => (ran.push({ tool, args }), { done: true });
    const handlers = Object.fromEntries(tools.map((tool) => [tool, handler(tool)]));
    return { toolbox: createToolbox({ handlers, authorize, ...options }), ran };
  };
}
