import type { Contract, Format, Tag } from "../core/catalog.js";
import { formatPath } from "../core/path.js";
import type { SchemaObject } from "../core/schema-types.js";
import { ToolpinError } from "../core/toolpin-error.js";
import { withExamples, type StrictMode } from "./examples.js";
import type { ToolList } from "./formats/index.js";
import { asObjectSchema, type Listing } from "./listing.js";
import { listingOf, RENDERER } from "./renderers.js";
import { parseAliases, withAliases } from "./schema/aliases.js";
import { withTag } from "./schema/tag.js";
import { strictInput } from "./strict/index.js";
import { requestFaults } from "./strict/limits.js";
import type { RenderedTool, ShownTool, Undo } from "./tool-list.js";
import { reportTo, unsupportedError, type Report, type Unsupported } from "./unsupported.js";

export { RENDERER };

type RenderOptions = {
  /** Has no effect on a format that has no strict mode. */
  strict?: boolean;
  renderer?: number;
};

type Rendered<F extends Format> = {
  tools: ToolList<F>;
  /** By wire name, for the tools that need one. Apply it to parsed arguments, before validation. */
  undo: ReadonlyMap<string, Undo>;
};

/** The list for a provider, in the order given. Throws `unsupported_schema`, naming every fault. */
export function renderTools<F extends Format>(
  format: F,
  tools: readonly ShownTool[],
  options: RenderOptions = {},
): Rendered<F> {
  const { faults, tools: list, undo } = render(format, tools, options);
  if (faults.length > 0) throw unsupportedError(faults);
  return { tools: list, undo };
}

/** What `renderTools` would throw for, as data. */
export function findUnsupported(
  format: Format,
  tools: readonly ShownTool[],
  options: RenderOptions = {},
): Unsupported[] {
  return render(format, tools, options).faults;
}

/** How a tool's calls are spelt and read in strict mode. Empty if it cannot be listed that way. */
export function strictModeOf(format: Format, tool: ShownTool, renderer: number): StrictMode {
  const { faults, modes } = render(format, [tool], { strict: true, renderer });
  return faults.length > 0 ? {} : (modes[0] ?? {});
}

function render<F extends Format>(
  format: F,
  tools: readonly ShownTool[],
  { strict = false, renderer = RENDERER }: RenderOptions,
): Rendered<F> & { faults: Unsupported[]; modes: StrictMode[] } {
  const provider = listingOf(format, renderer);
  const rules = strict ? provider.strict : undefined;
  const faults = countFaults(provider, tools.length);
  const undo = new Map<string, Undo>();
  const modes: StrictMode[] = [];
  const listed = tools.map((shown) => {
    const report = reportTo(faults, shown);
    if (!provider.name.pattern.test(shown.name)) {
      report(
        [],
        `${provider.label} refuses the name ${JSON.stringify(shown.name)}: it takes ${provider.name.rule}.`,
        "Continue the tool under such a name, with replacedBy.",
      );
    }
    const input = shownInput(shown.contract, shown.tag, report);
    const { schema, ...mode }: StrictMode & { schema: SchemaObject } = rules
      ? strictInput(input, shown, rules, report)
      : { schema: provider.loose(input, report) };
    modes.push(mode);
    if (mode.undo) undo.set(shown.name, mode.undo);
    provider.check?.(schema, report);
    const { description } = shown.contract;
    const tool = { shown, description, input: asObjectSchema(schema) };
    return withExamples(fitDescription(tool, provider), provider, mode);
  });
  if (rules) faults.push(...requestFaults(listed, rules));
  const respelt = provider.respell ? listed.map(provider.respell) : listed;
  return { tools: provider.list(respelt, strict), undo, faults, modes };
}

function countFaults(provider: Listing, count: number): Unsupported[] {
  const { label, minTools = 0, maxTools = Infinity } = provider;
  if (count < minTools) {
    const remedy = "Pin a tool, or send the request without a run.";
    return [{ path: "", message: `${label} refuses an empty list of tools.`, remedy }];
  }
  if (count <= maxTools) return [];
  const message = `It has ${count} tools, and ${label} takes ${maxTools}.`;
  return [{ path: "", message, remedy: "Give each agent fewer tools, in agents.ts or with pins." }];
}

/** The end of a description that is too long continues in that of the arguments. */
function fitDescription(tool: RenderedTool, { maxDescription = Infinity }: Listing): RenderedTool {
  const characters = Array.from(tool.description ?? "");
  if (characters.length <= maxDescription) return tool;
  const breaks = ["\n", " "].map((gap) => characters.lastIndexOf(gap, maxDescription - 1) + 1);
  const end = breaks.find((index) => index > maxDescription / 2) ?? maxDescription;
  const rest = `The tool's description continues: ${characters.slice(end).join("")}`;
  const description = [rest, tool.input.description].filter((part) => typeof part === "string");
  const input = { ...tool.input, description: description.join("\n") };
  return { ...tool, description: characters.slice(0, end).join(""), input };
}

/**
 * A contract's input with its aliases and its `tag`. With no `report`, a tool that cannot be tagged
 * throws `unsupported_schema`.
 */
export function shownInput(contract: Contract, tag?: Tag, report: Report = raise): SchemaObject {
  const input = withAliases(contract.input, parseAliases(contract.aliases));
  return tag === undefined ? input : withTag(input, tag, report);
}

const raise: Report = (path, message, remedy) => {
  throw new ToolpinError("unsupported_schema", `${formatPath(path)}: ${message} ${remedy}`);
};
