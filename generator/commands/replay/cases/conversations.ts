// Tells where one conversation of a file ends and the next begins.
import { samePath, startsWith } from "../../../../runtime/core/path.js";
import {
  findInRecording,
  Pairing,
  type FoundRequest,
  type Place,
  type Role,
} from "../../../../runtime/operations/replay/index.js";
import { EntryText, type Entry } from "../entries.js";
import {
  isCutOff,
  partsOf,
  readMessage,
  stepsOfOther,
  stepsOfPart,
  valueIn,
  type Placed,
  type Step,
} from "./content.js";

/** `line` is where it starts. The source of each exchange is the value that it was found in. */
export type Conversation = { file: string; line: number; steps: Step[] };

/** A message with what was found in it, or a call or a result that stands alone. */
type Item = { head: Placed; inside: Placed[]; role: Role };

/** Where an item stands: in the `list` at that place in an entry, or else on a line of its own. */
type Position = { entry: Entry; at: Place; list?: Place; index: number; role: Role };

const INCOMPLETE: Step = { kind: "gap", reason: "incomplete" };

/** A response's answers past the first are alternatives to it. */
const ALTERNATIVES = new Set<unknown>(["choices", "candidates"]);

/** Of one file. */
export class Conversations {
  readonly all: Conversation[] = [];
  #steps: Step[] = [];
  #pairing = new Pairing<unknown>();
  #last: Position | undefined;

  constructor(
    private readonly file: string,
    private readonly isTool: (name: string) => boolean,
  ) {}

  add(entry: Entry): void {
    const text = new EntryText(entry);
    const items = this.#itemsIn(entry.value);
    if (items.length === 0 && this.#last?.list === undefined)
      this.#push(entry.fault ? [INCOMPLETE] : stepsOfOther(entry.value));
    let request: FoundRequest | undefined;
    for (const item of items) {
      if (item.head.kind === "request") {
        request = item.head;
        continue;
      }
      const position = positionOf(entry, item);
      const last = this.#last;
      if (last === undefined || !continues(last, position)) {
        this.#begin(text.lineOf(position.at));
        if (request && startsWith(position.at, request.at)) this.#open(request);
      }
      this.#passOver(last, position);
      this.#read(item, entry.value);
      this.#last = position;
    }
  }

  #itemsIn(root: unknown): Item[] {
    const items: Item[] = [];
    for (const found of findInRecording(root, this.isTool, { withMessages: true })) {
      if (!("at" in found) || found.kind === "reference" || found.kind === "definition") continue;
      if (found.at.some((key, depth) => key !== 0 && ALTERNATIVES.has(found.at[depth - 1])))
        continue;
      const last = items.at(-1);
      if (last?.head.kind === "message" && startsWith(found.at, last.head.at)) {
        if (found.kind !== "message" && found.kind !== "request") last.inside.push(found);
        continue;
      }
      const role =
        found.kind === "message" ? found.role : found.kind === "call" ? "assistant" : "tool";
      items.push({ head: found, inside: [], role });
      if (found.kind !== "request" || found.prompt === undefined) continue;
      const at = [...found.at, "prompt", 0];
      const content = { at, value: found.prompt };
      items.push({
        head: { kind: "message", role: "user", at, content },
        inside: [],
        role: "user",
      });
    }
    return items;
  }

  #begin(line: number): void {
    const steps: Step[] = [];
    this.#steps = steps;
    this.#pairing = new Pairing((stray) => stray.kind === "result" && steps.push(INCOMPLETE));
    this.all.push({ file: this.file, line, steps });
  }

  #open({ system, isContinued }: FoundRequest): void {
    this.#push(partsOf(system).flatMap((part) => stepsOfPart(part, "system")));
    if (isContinued) this.#push([INCOMPLETE]);
  }

  /** Accounts for the items of a list that are neither messages, calls nor results. */
  #passOver(last: Position | undefined, position: Position): void {
    const { entry, list, index } = position;
    if (list === undefined) return;
    const start = last && isSameList(last, position) ? last.index + 1 : 0;
    this.#push(partsOf(valueIn(entry.value, list)).slice(start, index).flatMap(stepsOfOther));
  }

  #read({ head, inside, role }: Item, root: unknown): void {
    const stepsOf = (found: Placed): Step[] => {
      const [exchange] = this.#pairing.add([found], root);
      if (exchange !== undefined) return [{ kind: "call", exchange }];
      return found.kind === "result" ? [{ kind: "break" }] : [];
    };
    if (role === "assistant" && isCutOff(root, head.at)) this.#push([INCOMPLETE]);
    if (role === "user") this.#pairing.add([{ kind: "pause" }], root);
    this.#push(head.kind === "message" ? readMessage(head, inside, stepsOf) : stepsOf(head));
  }

  #push(steps: Step[]): void {
    for (const step of steps) this.#steps.push(step);
  }
}

function positionOf(entry: Entry, { head: { at }, role }: Item): Position {
  const depth = at.findLastIndex((key) => typeof key === "number");
  if (depth === -1) return { entry, at, index: 0, role };
  return { entry, at, list: at.slice(0, depth), index: Number(at[depth]), role };
}

function isSameList(a: Position, b: Position): boolean {
  if (a.list === undefined || b.list === undefined) return a.list === b.list;
  return a.entry === b.entry && samePath(a.list, b.list);
}

function continues(last: Position, next: Position): boolean {
  // Among lines, only a system message shows where another conversation starts.
  if (isSameList(last, next))
    return next.list !== undefined || next.role !== "system" || last.role === "system";
  // A response goes on from the request that is beside it in the same record.
  const fork = next.at.find((key, depth) => key !== last.at[depth]);
  const isBeside = last.entry === next.entry && typeof fork === "string";
  return isBeside && next.role === "assistant" && last.role !== "assistant";
}
