// The AI SDK runs a response's calls by its own reading of the stop reason, which no tool is shown.
import type { LanguageModelMiddleware } from "ai";
import { earlyStopReason } from "../../providers/index.js";

type Generated = Awaited<ReturnType<NonNullable<LanguageModelMiddleware["wrapGenerate"]>>>;
type FinishReason = Generated["finishReason"];

/**
 * Makes the SDK read stop reasons as `respond` does.
 *
 * @example
 * const model = wrapLanguageModel({ model: openai("gpt-5"), middleware: stopReasonMiddleware });
 */
export const stopReasonMiddleware: LanguageModelMiddleware = {
  specificationVersion: "v3",
  async wrapGenerate({ doGenerate }) {
    const result = await doGenerate();
    const hasCalls = result.content.some(({ type }) => type === "tool-call");
    return hasCalls ? { ...result, finishReason: reread(result.finishReason) } : result;
  },
  async wrapStream({ doStream }) {
    const result = await doStream();
    let hasCalls = false;
    const stream = result.stream.pipeThrough(
      new TransformStream({
        transform(part, controller) {
          hasCalls ||= part.type === "tool-call";
          const isDeciding = hasCalls && part.type === "finish";
          controller.enqueue(
            isDeciding ? { ...part, finishReason: reread(part.finishReason) } : part,
          );
        },
      }),
    );
    return { ...result, stream };
  },
};

/** The SDK runs calls after "stop" and "tool-calls", and says "other" for a word that it lacks. */
function reread({ unified, raw }: FinishReason): FinishReason {
  if (raw === undefined) return { unified, raw };
  if (earlyStopReason(raw) === undefined)
    return { unified: unified === "other" ? "tool-calls" : unified, raw };
  return { unified: unified === "stop" || unified === "tool-calls" ? "other" : unified, raw };
}
