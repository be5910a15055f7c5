// Each chunk holds only what is new, and the SDK builds no response from them.
import { invalidArguments } from "../../replies/streamed-arguments.js";
import { joinPartialArgs, type PartialArg } from "./partial-args.js";

type FunctionCall = {
  id?: string;
  name?: string;
  args?: Record<string, unknown>;
  partialArgs?: PartialArg[];
  willContinue?: boolean;
};

type Part = {
  text?: string;
  thought?: boolean;
  thoughtSignature?: string;
  functionCall?: FunctionCall;
};

type Candidate = {
  index?: number;
  finishReason?: string;
  content?: { role?: string; parts?: Part[] };
};

type Chunk = {
  candidates?: Candidate[];
  promptFeedback?: { blockReason?: string };
  usageMetadata?: { promptTokenCount?: number; totalTokenCount?: number };
};

/** A blocked prompt, or the last chunk of a stream, has no candidates. */
export function isGeminiResponse(value: object): boolean {
  return ["candidates", "promptFeedback", "usageMetadata"].some((key) => key in value);
}

/** Keeps the first candidate only. */
export function assemble(chunks: readonly Chunk[]): Chunk | undefined {
  if (!chunks.some(isGeminiResponse)) return undefined;
  const pieces = chunks.flatMap(({ candidates }) => candidates?.find(({ index }) => !index) ?? []);
  const groups = groupCalls(pieces.flatMap(({ content }) => content?.parts ?? []));
  const parts = joinText(groups.flatMap(joinCall));
  const isIntact = groups.every(
    (group) => isNamed(group) && !group.at(-1)?.functionCall?.willContinue,
  );
  const reason = finishReasonOf(pieces);
  const candidate = {
    ...latestFields(pieces),
    // Gemini refuses a history that has a turn with no parts.
    content: parts.length > 0 ? { role: "model", parts } : undefined,
    finishReason: reason === undefined || (reason === "STOP" && !isIntact) ? "unfinished" : reason,
  };
  return { ...latestFields(chunks), candidates: [candidate] };
}

function latestFields(objects: readonly object[]): object {
  const entries = objects.flatMap((object) => Object.entries(object));
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** A later `STOP` does not undo an early end, and an earlier one does not vouch for a later call. */
function finishReasonOf(pieces: Candidate[]): string | undefined {
  const early = pieces.find(({ finishReason }) => finishReason && finishReason !== "STOP");
  const last = pieces.findLast(
    ({ finishReason, content }) =>
      finishReason || content?.parts?.some((part) => part.functionCall),
  );
  return (early ?? last)?.finishReason || undefined;
}

/** A group is one part, or all the parts over which one call is spread. */
function groupCalls(parts: Part[]): Part[][] {
  const groups: Part[][] = [];
  let open: Part[] | undefined;
  for (const part of parts) {
    const call = part.functionCall;
    const isSame = call?.id ? call.id === open?.[0]?.functionCall?.id : !call?.name;
    const group = call && open && isSame ? open : [];
    if (group.push(part) === 1) groups.push(group);
    if (call) open = call.willContinue ? group : undefined;
  }
  return groups;
}

/** False of a piece of a call whose start is missing. An empty one only marks an end. */
function isNamed([first]: Part[]): boolean {
  const { name, args, partialArgs } = first?.functionCall ?? {};
  return Boolean(name) || (!args && !partialArgs?.length);
}

function joinCall(group: Part[]): Part[] {
  const calls = group.flatMap((part) => part.functionCall ?? []);
  if (calls[0] === undefined) return group;
  const { partialArgs, willContinue, ...call } = calls[0];
  if (!call.name) return [];
  if (!willContinue && !partialArgs) return group;

  const pieces = calls.flatMap((piece) => piece.partialArgs ?? []);
  const wholes = calls.flatMap(({ args }) => (args && Object.keys(args).length > 0 ? [args] : []));
  const joined = wholes.length === 0 ? joinPartialArgs(pieces) : undefined;
  const args = wholes.length === 1 && pieces.length === 0 ? wholes[0] : joined;
  const isWhole = args !== undefined && !calls.at(-1)?.willContinue;
  const functionCall = {
    ...call,
    args: isWhole ? args : invalidArguments(JSON.stringify([...wholes, ...pieces])),
  };
  return [{ ...latestFields(group), functionCall }];
}

/** A part with a signature must go back as it came, so only bare text is joined. */
function joinText(parts: Part[]): Part[] {
  const isBare = (part: Part): boolean =>
    typeof part.text === "string" &&
    Object.keys(part).every((key) => key === "text" || key === "thought");
  const joined: Part[] = [];
  for (const part of parts) {
    const last = joined.at(-1);
    if (isBare(part) && last && isBare(last) && last.thought === part.thought) {
      last.text = `${last.text}${part.text}`;
    } else if (!isBare(part) || part.text !== "") {
      joined.push({ ...part });
    }
  }
  return joined;
}
