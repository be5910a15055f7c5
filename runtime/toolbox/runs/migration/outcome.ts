// What `migrate` is given, and what it hands back beside the run.
import type { Catalog } from "../../../core/catalog.js";
import { isRecord } from "../../../core/json.js";
import { quote } from "../../../core/text.js";
import { ToolpinError } from "../../../core/toolpin-error.js";
import { requireSerialised, withoutCallsTo } from "../../conversation/run-state/index.js";
import { migrateMessages, type MigratedMessages } from "../../conversation/upgrade.js";
import type { MovedPin } from "../../types.js";
import type { Move, Plan } from "./plan.js";

export function requireMigrateOptions(options: unknown): void {
  const refuse = (message: string): never => {
    throw new ToolpinError("invalid_options", message);
  };
  if (!isRecord(options)) return refuse("The options must be an object such as { messages }.");
  const { messages, to } = options;
  if (to !== undefined && to !== "newest") refuse(`to must be "newest", not ${quote(to)}.`);
  if (messages !== undefined && (typeof messages !== "object" || messages === null))
    refuse("messages must be an array or an object. Parse it first if it is text.");
}

export function reportOf({ pin, target }: Move): MovedPin {
  const { tool, version } = target.id;
  const replacement = tool !== pin.tool && { replacedBy: tool };
  return { tool: pin.tool, from: pin.version, to: version, ...replacement };
}

export function messagesAfter(
  { moves, pinned, kept, style, removedNames }: Plan,
  catalog: Catalog,
  given: object | undefined,
): Omit<MigratedMessages<object | undefined>, "upgraded"> {
  if (given === undefined) return { messages: given, left: [] };
  requireSerialised(given);
  const loadable = withoutCallsTo(removedNames, given);
  if (moves.length === 0) return { messages: loadable, left: [] };
  const { scheme, strict, renderer, tool_format: format } = style;
  const pins = [...pinned.map(({ id }) => id), ...kept, ...moves.map(({ pin }) => pin)];
  const from = new Map(pins.map(({ tool, version }) => [tool, version]));
  const reworded = moves.filter(({ pin, origin }) => origin.version !== pin.version);
  // A call that does not state its version may be from before such a pin, which so says nothing of it.
  for (const { pin, origin } of moves) {
    if (pin.needsVersion && origin.version === pin.version) from.delete(pin.tool);
  }
  const { messages, left } = migrateMessages(catalog, loadable, {
    from: Object.fromEntries(from),
    readAs: Object.fromEntries(reworded.map(({ pin, origin }) => [pin.tool, origin.version])),
    to: Object.fromEntries(moves.map(({ pin, target }) => [pin.tool, target.id])),
    scheme,
    strict,
    renderer,
    format,
  });
  return { messages, left };
}
