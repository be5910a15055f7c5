import { pathToFileURL } from "node:url";

/** A toolbox of the deploy in `bundle`. `ran` lists what its handlers were given. */
export async function openDeploy(bundle, options = {}) {
  const { createToolbox } = await import(/* @vite-ignore */ pathToFileURL(bundle).href);
  const ran = [];
  const handler = (tool, result) => (args) => (ran.push({ tool, args }), result);
  const handlers = { pay: handler("pay", { paid: true }), balance: handler("balance", "plenty") };
  return { toolbox: createToolbox({ handlers, ...options }), createToolbox, ran };
}
