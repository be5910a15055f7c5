// One project as it was deployed at each point of its life, and real processes that run each deploy.
import { join } from "node:path";
import { run, Scratch } from "../support/scratch.js";

const PAY_IN_DOLLARS = `1: {
  description: "Pay someone.",
  input: Type.Object({ to: Type.String(), dollars: Type.Integer() }),
},`;
const PAY_IN_CENTS = `2: {
  description: "Pay someone.",
  input: Type.Object({ to: Type.String(), cents: Type.Integer() }),
  changes: [renamed("dollars", "cents"), converted("cents")],
},`;
const ADAPTER = `import type { PayV1ToV2 } from "../../../generated/index.js";

export const upgrade: PayV1ToV2 = ({ dollars, ...rest }) => ({ ...rest, cents: dollars * 100 });
`;
const BALANCE = `1: { description: "The balance.", input: Type.Object({}) },`;
const BALANCE_REWORDED = `2: { description: "The account's balance.", input: Type.Object({}) },`;

/** Each deploy, in order, and the edit that leads to it. */
const EDITS = {
  /** pay@1 takes `{ to, dollars }`, and balance@1 takes `{}`. */
  async dollars(project: Scratch) {
    project.tool("pay", `versions: { ${PAY_IN_DOLLARS} }`);
    project.tool("balance", `versions: { ${BALANCE} }`);
  },
  /** balance@2 differs in wording alone. */
  async reworded(project: Scratch) {
    project.tool("balance", `versions: { ${BALANCE} ${BALANCE_REWORDED} }`);
  },
  /** pay@2 takes `{ to, cents }`. Under `stable` its calls have `schema_version: 2`. */
  async cents(project: Scratch) {
    const preamble = 'import { converted } from "toolpin";';
    project.tool("pay", `versions: { ${PAY_IN_DOLLARS} ${PAY_IN_CENTS} }`, preamble);
    project.write("definitions/pay/adapters/v1-to-v2.ts", ADAPTER);
  },
  /** pay@1 is rejecting. */
  async sunset(project: Scratch) {
    const routing = { pay: { 1: { status: "rejecting" } } };
    project.write("definitions/routing.json", JSON.stringify(routing));
  },
  /** pay@1 and its adapter are gone. */
  async pruned(project: Scratch) {
    await project.must("publish");
    await project.must("prune", "pay", "--through", "1");
  },
};

export type Deploy = keyof typeof EDITS;

/**
 * Builds the deploys up to `last`. Of the result:
 * - `bundles[deploy]` is the path of that deploy's generated/index.ts, bundled for plain `node`;
 * - `open(deploy, options)` gives `{ toolbox, ran }` in this process. `ran` lists each `{ tool, args }`
 *   that a handler was given;
 * - `runScript(deploy, script, input)` starts a process, which calls the default export of the
 *   JavaScript module at the path `script` with `{ toolbox, createToolbox, input }`. It resolves to
 *   `{ output, ran }`, where `output` is what the script returned. Both go through JSON.
 */
export async function buildDeploys({ scheme = "stable", last = "pruned" } = {}) {
  const project = new Scratch({ "toolpin.config.json": JSON.stringify({ scheme }) });
  const bundles: Record<string, string> = {};
  for (const [deploy, edit] of Object.entries(EDITS)) {
    await edit(project);
    if (deploy !== "pruned") await project.must("gen");
    bundles[deploy] = await project.bundle("generated/index.ts");
    if (deploy === last) break;
  }

  async function open(deploy: Deploy, options = {}) {
    const { openDeploy } = await import("./open.js");
    return openDeploy(bundles[deploy], options);
  }

  async function runScript(deploy: Deploy, script: string, input: unknown = null) {
    const file = `node_modules/.bundles/${crypto.randomUUID()}.json`;
    project.write(file, JSON.stringify(input));
    const args = [join(import.meta.dirname, "process.js"), bundles[deploy], script, file];
    const { code, output } = await run(process.execPath, args, project.root);
    if (code !== 0) throw new Error(`${script} failed on the deploy "${deploy}":\n${output}`);
    return JSON.parse(project.read(file));
  }

  return { project, bundles, open, runScript };
}
