// What a process tells the fleet of its versions, and what others can conclude from that.
import type { Catalog } from "../core/catalog.js";
import { own } from "../core/json.js";
import type { DeployRecord } from "./records.js";

export async function describeDeploy({ tools, scheme }: Catalog): Promise<DeployRecord> {
  const newest = Object.fromEntries(
    tools.flatMap(({ name, versions, replacedBy, removed }) =>
      replacedBy || removed ? [] : versions.slice(-1).map(({ version }) => [name, version]),
    ),
  );
  const held = tools.map(({ name, replacedBy, removed, versions }) => ({
    name,
    replacedBy,
    removed,
    versions: versions.map(({ version, major, compiled }) => ({
      version,
      major,
      hash: compiled.hash,
    })),
  }));
  const contents = { newest, scheme, tools: held };
  const bytes = new TextEncoder().encode(JSON.stringify(contents));
  const digest = new DataView(await crypto.subtle.digest("SHA-256", bytes));
  return { id: digest.getBigUint64(0).toString(36), ...contents };
}

type DeployedTool = NonNullable<DeployRecord["tools"]>[number];

const toolsByName = new WeakMap<DeployRecord, Map<string, DeployedTool>>();

function toolIn(deploy: DeployRecord, name: string): DeployedTool | undefined {
  const tools = toolsByName.get(deploy) ?? new Map(deploy.tools?.map((tool) => [tool.name, tool]));
  toolsByName.set(deploy, tools);
  return tools.get(name);
}

export function knowsTool(deploy: DeployRecord, tool: string): boolean {
  return toolIn(deploy, tool) !== undefined || own(deploy.newest, tool) !== undefined;
}

/**
 * Whether the deploy can resume a run that is pinned to this version. Where either side has no hash,
 * as in the first release's records, the number decides.
 */
export function holds(
  deploy: DeployRecord,
  tool: string,
  version: number,
  hash: string | undefined,
): boolean {
  if (deploy.tools === undefined) return version <= (own(deploy.newest, tool) ?? 0);
  const theirs = toolIn(deploy, tool);
  // A removed tool never stops a run.
  if (theirs?.removed !== undefined) return true;
  const held = theirs?.versions.find((each) => each.version === version);
  return held !== undefined && (hash === undefined || (held.hash ?? hash) === hash);
}
