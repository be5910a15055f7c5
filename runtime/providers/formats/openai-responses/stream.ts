import { argumentsText, isBlank, isEmptyObject } from "../../replies/arguments.js";
import { ifList } from "../../replies/dialect.js";

type Item = {
  type: string;
  id?: string | null;
  status?: string | null;
  name?: string;
  arguments?: unknown;
  call_id?: string | null;
};

type Snapshot = {
  id?: string;
  status?: string;
  incomplete_details?: { reason?: string } | null;
  output?: readonly Item[] | null;
};

type StreamEvent = {
  type: string;
  response?: Snapshot;
  item?: Item;
  item_id?: string;
  output_index?: number;
  delta?: unknown;
  arguments?: unknown;
};

type Assembled = Omit<Snapshot, "status" | "output"> & {
  streamed: true;
  /** `"in_progress"` if the stream stopped before the model did. */
  status: string;
  output: Item[];
};

const EARLY_ENDS = new Map([
  ["response.incomplete", "incomplete"],
  ["response.failed", "failed"],
  ["error", "failed"],
]);

export function assemble(events: readonly StreamEvent[]): Assembled | undefined {
  if (!events.some(({ type }) => typeof type === "string" && type.startsWith("response.")))
    return undefined;
  const earlyEnd = events.find(({ type }) => EARLY_ENDS.has(type));
  const end = earlyEnd ?? events.findLast(({ type }) => type === "response.completed");
  const snapshot = end?.response ?? events.findLast(({ response }) => response)?.response;
  const status = end && (EARLY_ENDS.get(end.type) ?? end.response?.status ?? "completed");
  return {
    ...snapshot,
    streamed: true,
    status: status ?? "in_progress",
    output: completeOutput(ifList(end?.response?.output ?? []) ?? [], streamedItems(events)),
  };
}

/** The items as their own events tell them. One that was never done stays `in_progress`. */
function streamedItems(events: readonly StreamEvent[]): Item[] {
  type Slot = { item: Item; text: string };
  const slots: Slot[] = [];
  // Proxies repeat indexes or change ids, so either finds an item.
  const byId = new Map<string | undefined, Slot>();
  const byIndex = new Map<number | undefined, Slot>();
  const open = (item: Item, index: number | undefined): Slot => {
    const slot = { item, text: "" };
    slots.push(slot);
    if (item.id) byId.set(item.id, slot);
    byIndex.set(index, slot);
    return slot;
  };
  for (const { type, item, item_id, output_index, delta, arguments: whole } of events) {
    const slot = byId.get(item?.id ?? item_id) ?? byIndex.get(output_index);
    if (type === "response.output_item.added" && item) {
      open({ ...item, status: "in_progress" }, output_index);
    } else if (type === "response.output_item.done" && item) {
      const isKnown = slot?.item.type === item.type && slot.item.call_id === item.call_id;
      (isKnown ? slot : open(item, output_index)).item = item;
    } else if (type === "response.function_call_arguments.delta" && slot) {
      slot.text += argumentsText(delta);
    } else if (type === "response.function_call_arguments.done" && slot && !isEmpty(whole)) {
      slot.text = argumentsText(whole);
    }
  }
  return slots.map(({ item, text }) => withArguments(item, text));
}

/** The last event should repeat every item, but proxies leave out items or their arguments. */
function completeOutput(final: readonly Item[], streamed: Item[]): Item[] {
  if (final.length === 0) return streamed;
  const isCall = ({ type }: Item): boolean => type === "function_call";
  const calls = streamed.filter(isCall);
  const finalCalls = final.filter(isCall);
  if (finalCalls.length < calls.length) return streamed;
  // Ids can differ between the two, so calls are paired by position where there are as many.
  const byCallId = new Map(calls.map((call) => [call.call_id, call]));
  const streamedAs = new Map(
    finalCalls.map((call, index) => [
      call,
      finalCalls.length === calls.length ? calls[index] : byCallId.get(call.call_id),
    ]),
  );
  return final.map((item) => {
    const earlier = streamedAs.get(item);
    return earlier && earlier.name === item.name ? withArguments(item, earlier.arguments) : item;
  });
}

function withArguments(item: Item, streamed: unknown): Item {
  return !isBlank(streamed) && isEmpty(item.arguments) ? { ...item, arguments: streamed } : item;
}

function isEmpty(sent: unknown): boolean {
  return isBlank(sent) || isEmptyObject(argumentsText(sent));
}
