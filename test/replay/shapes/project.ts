import { migrateMessages } from "../../../dist/runtime/toolbox/conversation/upgrade.js";
import { Scratch } from "../../support/scratch.js";

/** One call and its result in each version of `pay`. A negative amount has no form after v1. */
export const V1 = { name: "pay_v1", args: { dollars: 2 }, result: { receipt: "r" } };
export const V2 = { name: "pay_v2", args: { cents: 200 }, result: { proof: "r" } };
export const V3 = { name: "pay_v3", args: { sum_cents: 200 }, result: { proof: "r" } };
export const REFUSED = { name: "pay_v1", args: { dollars: -1 } };

export async function payProject() {
  const project = new Scratch({
    "definitions/pay/adapters/v1-to-v2.ts": `import { refuse } from "toolpin";
export const upgrade = ({ dollars }) => (dollars < 0 ? refuse("No refunds.") : { cents: dollars * 100 });
export const downgrade = ({ proof }) => ({ receipt: proof });
export const upgradeResult = ({ receipt }) => ({ proof: receipt });
`,
  });
  const proof = "output: Type.Object({ proof: Type.String() })";
  project.tool(
    "pay",
    `versions: {
      1: { input: Type.Object({ dollars: Type.Integer() }), output: Type.Object({ receipt: Type.String() }) },
      2: { input: Type.Object({ cents: Type.Integer() }), ${proof}, impact: "breaking" },
      3: { input: Type.Object({ sum_cents: Type.Integer() }), ${proof}, changes: [renamed("cents", "sum_cents")] },
    },`,
  );
  await project.must("gen");
  const { catalog, createToolbox } = await project.load();
  const ran = [];
  const toolbox = createToolbox({ handlers: { pay: (args) => (ran.push(args), V3.result) } });
  return {
    project,
    catalog,
    ran,
    runAt: (pay, options = {}) => toolbox.start({ pins: { pay }, ...options }),
    /** From v1 to v2, which is not the newest. */
    migrate: (messages, options = {}) =>
      migrateMessages(catalog, messages, {
        from: { pay: 1 },
        to: { pay: { tool: "pay", version: 2 } },
        ...options,
      }),
  };
}

export const throughJson = (value) => JSON.parse(JSON.stringify(value));
