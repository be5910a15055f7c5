// How tools, versions and steps are named in generated code and on disk.
import { posix } from "node:path";
import type { Config, Step, Tool } from "./model.js";

/**
 * Gives each name a PascalCase identifier that no other has. Names that differ only in case or
 * punctuation are told apart by a number, in the order given.
 */
export function typeNames(names: readonly string[]): Map<string, string> {
  const bases = new Set(names.map(pascalCase));
  const taken = new Set<string>();
  return new Map(
    names.map((name) => {
      const base = pascalCase(name).replace(/^(?=\d|$)/, "Tool");
      // `searchV2` beside `search` would give two types called SearchV2Args.
      const versioned = /^(.+?)V\d+/.exec(base)?.[1];
      let unique = versioned !== undefined && bases.has(versioned) ? `${base}Tool` : base;
      for (let count = 2; taken.has(unique); count += 1) unique = `${base}_${count}`;
      taken.add(unique);
      return [name, unique];
    }),
  );
}

export function pascalCase(name: string): string {
  const words = name.match(/[A-Za-z\d]+/g) ?? [];
  return words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join("");
}

/** The names of one version's generated types. */
type VersionTypes = {
  /** What a caller sends and an adapter returns. */
  input: string;
  /** What a handler or an adapter receives: the same, with defaults filled in. */
  args: string;
  result: string;
};

export function versionTypes(typeName: string, version: number): VersionTypes {
  const stem = `${typeName}V${version}`;
  return { input: `${stem}Input`, args: `${stem}Args`, result: `${stem}Result` };
}

/** The types of a step's adapters: `CreateTicketV1ToV2` and, for the way back, `CreateTicketV2ToV1`. */
export function stepTypes({ from, to }: Step): { upgrade: string; downgrade: string } {
  const [older, newer] = [`${from.typeName}V${from.number}`, `${to.typeName}V${to.number}`];
  return from.tool === to.tool
    ? { upgrade: `${older}ToV${to.number}`, downgrade: `${newer}ToV${from.number}` }
    : { upgrade: `${older}To${newer}`, downgrade: `${newer}To${older}` };
}

/** `v1-to-v2`, or `v3-to-issue_read-v1` for the step into a replacement. */
function stepName({ from, to }: Step): string {
  return `v${from.number}-to-${from.tool === to.tool ? "" : `${fileSafe(to.tool)}-`}v${to.number}`;
}

/** A name that stays in its folder and is legal on every file system. */
export function fileSafe(name: string): string {
  return name
    .replace(/[^\w.-]+|^\.+|\.+$/g, "_")
    .replace(/^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)/i, "$&_");
}

export function definitionPath(
  config: Config,
  tool: Pick<Tool, "folder">,
  ...parts: string[]
): string {
  return posix.join(config.definitions, tool.folder, ...parts);
}

export function generatedPath(
  config: Config,
  tool: Pick<Tool, "folder">,
  ...parts: string[]
): string {
  return posix.join(config.generated, tool.folder, ...parts);
}

export function adapterPath(config: Config, step: Step): string {
  return definitionPath(config, step.tool, "adapters", `${stepName(step)}.ts`);
}

/** The specifier by which one TypeScript file imports another. */
export function importPath(from: string, to: string): string {
  const path = posix.relative(posix.dirname(from), to).replace(/\.ts$/, ".js");
  return path.startsWith("../") ? path : `./${path}`;
}
