// A contract's examples as the model is shown them: each is a call that it could send as it stands.
// Like the rest of a list, these bytes must not change for a renderer once it is released.
import { fillDefaults } from "../call/accept/defaults.js";
import { Input } from "../call/input.js";
import type { Contract } from "../core/catalog.js";
import { isJsonObject, sameJson, type Json, type JsonObject } from "../core/json.js";
import { fits } from "../schema/faults.js";
import { modernise } from "../schema/modernise.js";
import type { Listing } from "./listing.js";
import { strictSpeller } from "./strict/spell.js";
import type { StrictSchema } from "./strict/strict-schema.js";
import type { RenderedTool, ShownTool, Undo } from "./tool-list.js";

/** How a tool's calls are spelt in strict mode, and read back. */
export type StrictMode = { strict?: StrictSchema; undo?: Undo };

const HEADING = "Example arguments:";

/**
 * The tool with its examples: in `examples` if the provider has a field for them, and otherwise as
 * text. That ends the tool's description or, where it would not fit there, that of the arguments.
 */
export function withExamples(
  tool: RenderedTool,
  provider: Listing,
  mode: StrictMode,
): RenderedTool {
  const examples = exampleCalls(tool.shown, mode);
  if (examples.length === 0) return tool;
  if (provider.hasExamplesField) return { ...tool, examples };
  const text = [HEADING, ...examples.map((call) => JSON.stringify(call))].join("\n");
  const after = (wording: Json | undefined): string =>
    typeof wording === "string" && wording !== "" ? `${wording}\n\n${text}` : text;
  const description = after(tool.description);
  return Array.from(description).length <= (provider.maxDescription ?? Infinity)
    ? { ...tool, description }
    : { ...tool, input: { ...tool.input, description: after(tool.input.description) } };
}

/** An example that strict mode gives the model no way to send is left out. */
function exampleCalls({ contract, tag }: ShownTool, { strict, undo }: StrictMode): JsonObject[] {
  const { examples = [] } = contract;
  const tagged = (example: JsonObject): JsonObject =>
    structuredClone({ ...(tag && { [tag.key]: tag.value }), ...example });
  if (strict === undefined || examples.length === 0) return examples.map(tagged);

  const spell = strictSpeller(strict, contract);
  const spelt = (meant: JsonObject): JsonObject | undefined => {
    const call = spell(strict.schema, meant);
    if (!isJsonObject(call) || !fits(strict.schema, call, strict.schema)) return undefined;
    return sameJson(undo ? undo(call) : call, meant) ? call : undefined;
  };
  // Where strict mode cannot leave a field out, its default means the same.
  return examples
    .map((example) => spelt(tagged(example)) ?? spelt(tagged(withDefaults(contract, example))))
    .filter((call) => call !== undefined);
}

function withDefaults(contract: Contract, example: JsonObject): JsonObject {
  const root = modernise(contract.input);
  const input = new Input(contract, { acceptsInput: (value) => fits(root, value, root) });
  return fillDefaults(input, example, false);
}
