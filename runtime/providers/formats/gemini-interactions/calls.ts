import { contentAsText, mediaOf, type Content } from "../../content.js";
import { reasonOtherThan, type Dialect, type FoundCall } from "../../replies/dialect.js";
import { replyBlocks, replyText } from "../../replies/reply.js";
import { assemble } from "./stream.js";

type Interaction = {
  status: string;
  steps?: readonly {
    type: string;
    id?: string;
    name?: string;
    arguments?: unknown;
    call_id?: string;
  }[];
  /** Set by `assemble`. */
  unparsed_arguments?: Record<number, string>;
};

type ResultBlock =
  | { type: "text"; text: string }
  | { type: "image"; mime_type: string; data: string }
  | { type: "document"; mime_type: string; data: string };

type FunctionResult = {
  type: "function_result";
  call_id: string;
  name: string;
  result: string | ResultBlock[];
  is_error?: boolean;
};

const NORMAL_ENDS = ["requires_action", "completed"];

export const dialect: Dialect<Interaction, FunctionResult> & { assemble: typeof assemble } = {
  calls: (interaction) => (isInteraction(interaction) ? waitingCalls(interaction) : undefined),
  cutOff: ({ status }) => reasonOtherThan(NORMAL_ENDS, status),
  normalEnds: NORMAL_ENDS,
  assemble,
  messages: (answers) =>
    answers.map(({ call, reply }) => ({
      type: "function_result",
      call_id: call.id ?? "",
      name: call.name,
      result: reply.content.length > 0 ? replyBlocks(reply).map(resultBlock) : replyText(reply),
      ...(reply.failed && { is_error: true }),
    })),
};

/** One that is queued has no steps yet. OpenAI's response has a `status` too, beside its `output`. */
function isInteraction(value: Interaction): boolean {
  if (typeof value.status !== "string") return false;
  return value.steps === undefined
    ? "id" in value && !("output" in value)
    : Array.isArray(value.steps);
}

/** A stored interaction also lists its input, where there may be calls that have run already. */
function waitingCalls({ steps = [], unparsed_arguments }: Interaction): FoundCall[] {
  const calls: FoundCall[] = [];
  const answered = new Set<string | undefined>();
  for (const [index, step] of [...steps.entries()].reverse()) {
    const { type, id, name = "" } = step;
    if (type === "user_input") break;
    if (type === "function_result") answered.add(step.call_id);
    if (type === "function_call" && !answered.has(id))
      calls.push({ id, name, arguments: unparsed_arguments?.[index] ?? step.arguments });
  }
  return calls.reverse();
}

function resultBlock(block: Content): ResultBlock {
  const { mimeType: mime_type = "", data = "" } = mediaOf(block) ?? {};
  if (/^image\/(png|jpeg|webp)$/.test(mime_type)) return { type: "image", mime_type, data };
  return mime_type === "application/pdf"
    ? { type: "document", mime_type, data }
    : { type: "text", text: contentAsText(block) };
}
