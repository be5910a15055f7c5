// Builds an interaction from its events. The SDK has no helper for it, and the last event has no steps.
import { readArguments } from "../../../call/read/arguments.js";
import { Failed } from "../../../call/result.js";
import { isJsonObject, isRecord, type JsonObject } from "../../../core/json.js";

type Fields = Record<string, unknown>;

type StreamEvent = {
  event_type: string;
  interaction?: { id: string; status: string };
  index?: number;
  step?: { type: string };
  delta?: { type: string };
};

type Text = { type: "text"; text: string };

/** Media, and the steps of Google's own tools, are kept too, though this type does not name them. */
type Step =
  | { type: "function_call"; id: string; name: string; arguments: JsonObject }
  | { type: "thought"; signature?: string; summary?: Text[] }
  | { type: "model_output"; content?: Text[] };

type StreamedInteraction = {
  id: string;
  /** `in_progress` if the stream has no proper end or lacks a part, and `failed` after an error. */
  status: string;
  steps: Step[];
  /**
   * By position in `steps`, the text of arguments that are no JSON object. `respond` refuses these
   * calls. Their steps hold `{}`, so that the API takes them back as input.
   */
  unparsed_arguments?: Record<number, string>;
};

/** A step under way, and the text of its arguments. */
type Draft = { step: Fields; text: string; isWhole: boolean };

/** The run's own limits are applied when the call is dispatched. */
const ANY_SIZE = { maxBytes: Infinity, maxDepth: 1000 };

export function assemble(events: readonly StreamEvent[]): StreamedInteraction | undefined {
  if (!events.some(({ event_type }) => /^(interaction\.|step\.|error$)/.test(event_type)))
    return undefined;
  const { drafts, lacksPart } = readSteps(events);
  const unparsed = drafts.flatMap((draft, index) =>
    finishArguments(draft) ? [] : [[index, draft.text]],
  );
  return {
    id: "",
    ...events.findLast((event) => event.interaction)?.interaction,
    status: statusOf(events, lacksPart),
    // The server's own steps, which are passed on unchecked as those of a whole response are.
    steps: drafts.map(({ step }) => step as Step),
    ...(unparsed.length > 0 && { unparsed_arguments: Object.fromEntries(unparsed) }),
  };
}

/** The SDK joins the requests of a long answer into one stream, so only the last end counts. */
function statusOf(events: readonly StreamEvent[], lacksPart: boolean): string {
  if (events.some(({ event_type }) => event_type === "error")) return "failed";
  const last = events.findLast(({ event_type }) =>
    /^(step\.|interaction\.(created|completed)$)/.test(event_type),
  );
  const hasStart = events.some(({ event_type }) => event_type === "interaction.created");
  const isWhole = hasStart && !lacksPart && last?.event_type === "interaction.completed";
  return (isWhole && last.interaction?.status) || "in_progress";
}

function readSteps(events: readonly StreamEvent[]): { drafts: Draft[]; lacksPart: boolean } {
  const drafts: Draft[] = [];
  // A later request of the same stream may use an index again.
  const latest = new Map<number | undefined, Draft>();
  let lacksPart = false;
  for (const { event_type, index, step, delta } of events) {
    const draft = latest.get(index);
    if (event_type === "step.start" && isRecord(step)) {
      const started = { step: structuredClone(step), text: "", isWhole: !isCall(step) };
      drafts.push(started);
      latest.set(index, started);
    } else if (event_type === "step.stop" && draft) {
      draft.isWhole = true;
    } else if (event_type === "step.delta" && draft && isRecord(delta)) {
      if (!addDelta(draft, structuredClone(delta))) lacksPart = true;
    } else if (/^step\.(start|delta|stop)$/.test(event_type)) {
      lacksPart = true;
    }
  }
  return { drafts, lacksPart: lacksPart || drafts.some(({ isWhole }) => !isWhole) };
}

function isCall(step: Fields): boolean {
  return step.type === "function_call";
}

/** Returns false for a part of a call that it cannot read. */
function addDelta(draft: Draft, delta: Fields): boolean {
  const { step } = draft;
  const { type, ...fields } = delta;
  if (type === "arguments_delta") {
    const piece = fields.arguments ?? "";
    if (typeof piece !== "string") return false;
    draft.text += piece;
  } else if (type === "thought_signature") step.signature = fields.signature;
  else if (isCall(step)) return false;
  else if (type === "thought_summary") addBlock(listAt(step, "summary"), fields.content);
  else if (type === "text_annotation_delta") annotate(listAt(step, "content"), fields.annotations);
  else if (step.type === "model_output") addBlock(listAt(step, "content"), delta);
  else draft.step = { ...step, ...fields };
  return true;
}

function listAt(holder: Fields, key: string): unknown[] {
  const list = holder[key];
  return Array.isArray(list) ? list : (holder[key] = []);
}

/** Text continues the text before it. */
function addBlock(blocks: unknown[], block: unknown): void {
  if (!isRecord(block)) return;
  const last = blocks.at(-1);
  if (isRecord(last) && typeof last.text === "string" && typeof block.text === "string")
    last.text += block.text;
  else blocks.push(block);
}

function annotate(blocks: unknown[], annotations: unknown): void {
  const last = blocks.at(-1);
  if (!isRecord(last) || !Array.isArray(annotations)) return;
  for (const annotation of annotations) listAt(last, "annotations").push(annotation);
}

/** Puts the streamed arguments in their step. Returns false if they are no JSON object. */
function finishArguments(draft: Draft): boolean {
  const { step } = draft;
  if (isCall(step)) step.arguments ??= {};
  if (draft.text.trim() === "") return true;
  // If the step began with arguments and more followed, neither part is known to be all of them.
  const first = JSON.stringify(step.arguments ?? {});
  if (first !== "{}" && first !== draft.text) draft.text = first + draft.text;
  const parsed = readArguments(draft.text, ANY_SIZE);
  const isObject = !(parsed instanceof Failed) && isJsonObject(parsed);
  step.arguments = isObject ? parsed : {};
  return isObject;
}
