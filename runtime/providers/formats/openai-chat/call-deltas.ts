// Sorts a stream's `tool_calls` deltas into calls. OpenAI gives each call its own index, but
// compatible servers leave out, repeat or change indexes, ids and names. Where two readings are
// possible the text is joined, which makes it invalid JSON: splitting it could run half of a call.
import { argumentsText, isEmptyObject } from "../../replies/arguments.js";
import type { ToolCall } from "./response.js";

type StreamedCall =
  | { id: string; type: "function"; function: { name: string; arguments: string } }
  | { id: string; type: "custom"; custom: { name: string; input: string } };

type Piece = { id: string; name: string; text: string };

export class CallDeltas {
  readonly #drafts: Draft[] = [];
  readonly #byIndex = new Map<number, Draft>();
  readonly #byIndexAndId = new Map<string, Draft>();

  /** `isLast` is set for the deltas of the chunk that has the finish reason. */
  add(delta: ToolCall, isLast: boolean): void {
    const piece = pieceOf(delta);
    const index = delta.index ?? undefined;
    const key = `${index} ${piece.id}`;
    let draft =
      this.#byIndexAndId.get(key) ??
      (index === undefined ? this.#drafts.at(-1) : this.#byIndex.get(index));
    if (draft === undefined || draft.isEndedBy(piece)) {
      if (!piece.id && !piece.name && !piece.text) return;
      draft = new Draft();
      this.#drafts.push(draft);
    } else if (isLast && !draft.text && isEmptyObject(piece.text)) {
      // vLLM fills in `{}` for a call that was cut off after its name.
      return;
    }
    draft.add(piece, delta);
    if (index !== undefined) this.#byIndex.set(index, draft);
    if (piece.id) this.#byIndexAndId.set(key, draft);
  }

  calls(): StreamedCall[] {
    return this.#drafts.map((draft) => draft.toCall());
  }
}

function pieceOf({ id, function: called, custom }: ToolCall): Piece {
  return {
    id: String(id ?? ""),
    name: called?.name ?? custom?.name ?? "",
    text: argumentsText(called?.arguments ?? custom?.input),
  };
}

class Draft {
  id = "";
  name = "";
  text = "";
  #isCustom = false;
  /** Some servers make up an id for each delta. */
  #idsVary = false;
  /** With no id, the name came again after `{}`: a placeholder, or a whole call and then another. */
  #mayBeTwoCalls = false;
  #nesting = new Nesting();
  /** What else the deltas hold: a thought signature to send back, or misplaced arguments. */
  readonly #callFields = new Map<string, unknown>();
  readonly #functionFields = new Map<string, unknown>();

  /** Whether the piece is the start of another call. */
  isEndedBy({ id, name, text }: Piece): boolean {
    if (!name || !this.name || (id && id === this.id && name === this.name)) return false;
    const hasNewId = Boolean(id) && id !== this.id && !this.#idsVary;
    if (name !== this.name) return hasNewId || this.text !== "";
    if (this.#nesting.isOpen) return false;
    if (hasNewId) return true;
    // A leading `{}` may be a placeholder for the arguments that follow.
    if (!this.#nesting.isClosed || this.#isPlaceholder()) return false;
    // With no ids, the name alone may be all that arrived of the next call.
    return text.trim() !== "" || (!id && !this.id);
  }

  add({ id, name, text }: Piece, delta: ToolCall): void {
    const isSurelyThisCall = !name || (id !== "" && id === this.id);
    this.#idsVary ||= Boolean(id && this.id) && id !== this.id;
    this.#isCustom ||= Boolean(delta.custom) && !delta.function;
    this.id ||= id;
    this.#mayBeTwoCalls ||= !this.id && name === this.name && this.#isPlaceholder();
    if (name !== this.name) this.name += name;
    keepFields(this.#callFields, delta, ["index", "id", "type", "function", "custom"]);
    keepFields(this.#functionFields, delta.function ?? {}, ["name", "arguments"]);

    if (isSurelyThisCall && !this.#mayBeTwoCalls && !this.#isCustom && this.#nesting.isClosed) {
      if (this.#isRepeatedBy(text)) return;
      if (text.startsWith("{") && this.#isPlaceholder()) this.text = "";
    }
    this.text += text;
    this.#nesting.read(text);
  }

  toCall(): StreamedCall {
    const { id, name, text } = this;
    const call = { ...Object.fromEntries(this.#callFields), id };
    if (this.#isCustom) return { ...call, type: "custom", custom: { name, input: text } };
    const written = this.#mayBeTwoCalls && this.#isPlaceholder() ? "" : text;
    const called = { ...Object.fromEntries(this.#functionFields), name, arguments: written };
    return { ...call, type: "function", function: called };
  }

  #isPlaceholder(): boolean {
    return this.text === "{}";
  }

  /** LiteLLM can send the whole arguments once more, also encoded a second time. */
  #isRepeatedBy(text: string): boolean {
    if (text.length < this.text.length) return false;
    return text === this.text || text === JSON.stringify(this.text);
  }
}

function keepFields(kept: Map<string, unknown>, from: object, except: readonly string[]): void {
  for (const [key, value] of Object.entries(from)) {
    if (value !== null && !except.includes(key)) kept.set(key, value);
  }
}

/** Follows the braces of JSON text that arrives in pieces, reading each piece once. */
class Nesting {
  #depth = 0;
  #hasOpened = false;
  #inString = false;
  #isEscaped = false;

  get isOpen(): boolean {
    return this.#depth > 0;
  }

  get isClosed(): boolean {
    return this.#hasOpened && !this.isOpen;
  }

  read(text: string): void {
    for (const char of text) {
      if (this.#isEscaped) this.#isEscaped = false;
      else if (char === '"') this.#inString = !this.#inString;
      else if (this.#inString) this.#isEscaped = char === "\\";
      else if (char === "{") this.#depth += 1;
      else if (char === "}") this.#depth -= 1;
      this.#hasOpened ||= this.isOpen;
    }
  }
}
