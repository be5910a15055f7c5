// The toolbox fills in defaults, but a server may tell "left out" from "set to the default", as an
// update that takes `null` for "clear it" does. So the upstream gets no default that nobody sent.
import type { Contract, ToolEntry, VersionId } from "../../../../runtime/core/catalog.js";
import { isJsonObject, isRecord, own, sameJson, type Json } from "../../../../runtime/core/json.js";
import { EACH, readPath, type Path } from "../../../../runtime/core/path.js";
import { modernise } from "../../../../runtime/schema/modernise.js";
import { fieldsAt } from "../../../adapters/field-index.js";

/** From the handler's `args` and what the client `sent`, the arguments for the upstream. */
type Forwarder = (args: Json, sent: unknown, calledAs: VersionId) => unknown;

export function argumentsForwarder(
  tools: ReadonlyMap<string, ToolEntry>,
  spoken: VersionId,
  { input, aliases = [] }: Contract,
): Forwarder {
  const root = modernise(input);

  function strip(value: Json, path: Path, names: ReadonlySet<unknown>): Json {
    if (Array.isArray(value)) return value.map((item) => strip(item, [...path, EACH], names));
    if (!isJsonObject(value)) return value;
    const kept = Object.entries(value).flatMap(([name, member]): [string, Json][] => {
      const named = fieldsAt(root, [...path, name]);
      const stripped = strip(member, [...path, named.length > 0 ? name : EACH], names);
      const isDefault =
        named.length > 0 &&
        named.every((field) => field.optional && sameJson(field.default, stripped));
      return isDefault && !names.has(name) ? [] : [[name, stripped]];
    });
    return Object.fromEntries(kept);
  }

  return (args, sent, { tool, version }) => {
    if (tool !== spoken.tool || version !== spoken.version || aliases.length > 0)
      return strip(args, [], namesSent(sent, tools.get(tool), tools.get(spoken.tool)));
    if (!isRecord(sent)) return sent === undefined ? undefined : args;
    return onlySent(args, sent);
  };
}

/** The fields of `sent` with their values in `args`: so with lenient repairs, and with no tag or default. */
function onlySent(args: Json, sent: unknown): Json {
  if (typeof args !== "object" || args === null) return args;
  // A list or object that came as JSON text was repaired.
  const given: unknown = typeof sent === "string" ? JSON.parse(sent) : sent;
  if (Array.isArray(args))
    return Array.isArray(given) ? args.map((item, index) => onlySent(item, given[index])) : args;
  if (!isRecord(given)) return args;
  const kept = Object.entries(given).flatMap(([name, member]): [string, Json][] => {
    const value = own(args, name);
    const isLeftOut = value === undefined || (member === null && value !== null);
    return isLeftOut ? [] : [[name, onlySent(value, member)]];
  });
  return Object.fromEntries(kept);
}

/** The names of the fields that were sent, at any depth, and the names that steps give those. */
function namesSent(sent: unknown, ...tools: (ToolEntry | undefined)[]): Set<unknown> {
  const names = new Set<unknown>();
  const collect = (value: unknown): void => {
    if (Array.isArray(value)) return value.forEach(collect);
    for (const [name, member] of isRecord(value) ? Object.entries(value) : []) {
      names.add(name);
      collect(member);
    }
  };
  collect(sent);
  const steps = [...new Set(tools)].flatMap((tool) => tool?.versions ?? []);
  for (const { from, to } of steps.flatMap(({ next }) => next?.renames ?? [])) {
    if (names.has(readPath(from).at(-1))) names.add(readPath(to).at(-1));
  }
  return names;
}
