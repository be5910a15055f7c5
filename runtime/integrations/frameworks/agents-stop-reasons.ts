// The Agents SDK runs a response's calls however it ended, and shows a tool only its own call.
import type { AgentOutputItem, Model } from "@openai/agents";
import { isRecord } from "../../core/json.js";
import { earlyStopReason } from "../../providers/index.js";

/**
 * Marks each call of a response that ended early as `incomplete`, so that `toTools` does not run it.
 *
 * @example
 * const model = withStopReasons(new OpenAIResponsesModel(client, "gpt-5"));
 */
export function withStopReasons(model: Model): Model {
  return {
    getRetryAdvice: model.getRetryAdvice?.bind(model),
    async getResponse(request) {
      const response = await model.getResponse(request);
      const reason = reasonIn(response.providerData);
      return { ...response, output: marked(response.output, reason) };
    },
    async *getStreamedResponse(request) {
      // Of Chat Completions only the raw chunks tell. It is null until one of them gives a reason.
      let chatReason: string | null | undefined;
      for await (const event of model.getStreamedResponse(request)) {
        if (event.type === "model" && firstChoice(event.event) !== undefined)
          chatReason = reasonIn(event.event) ?? chatReason ?? null;
        if (event.type !== "response_done") {
          yield event;
          continue;
        }
        const { response } = event;
        const output = marked(response.output, reasonIn(response.providerData) ?? chatReason);
        yield { ...event, response: { ...response, output } };
      }
    },
  };
}

/** Of a response of Chat Completions, one of its chunks, or a response of Responses. */
function reasonIn(raw: unknown): string | undefined {
  const reason = firstChoice(raw)?.finish_reason ?? (isRecord(raw) ? raw.status : undefined);
  return typeof reason === "string" && reason !== "" ? reason : undefined;
}

function firstChoice(raw: unknown): Record<string, unknown> | undefined {
  const [choice]: unknown[] = isRecord(raw) && Array.isArray(raw.choices) ? raw.choices : [];
  return isRecord(choice) ? choice : undefined;
}

function marked<Item extends AgentOutputItem>(
  output: Item[],
  reason: string | null | undefined,
): Item[] {
  if (earlyStopReason(reason) === undefined) return output;
  return output.map((item) =>
    item.type === "function_call" ? { ...item, status: "incomplete" } : item,
  );
}
