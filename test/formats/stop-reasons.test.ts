import { readFileSync } from "node:fs";
import { StopReason } from "@aws-sdk/client-bedrock-runtime";
import { FinishReason } from "@google/genai";
import { expect, test } from "vitest";
import { earlyStopReason, endedEarly, respond } from "../../runtime/providers/index.js";
import { repository } from "../support/scratch.js";
import { responses } from "./responses.js";
import { portGiving } from "./support.js";

/** Anthropic's reasons are a type only. The beta's include all the others. */
function anthropicReasons() {
  const file = `${repository}/node_modules/@anthropic-ai/sdk/resources/beta/messages/messages.d.ts`;
  const [union] = /type BetaStopReason =[^;]+/.exec(readFileSync(file, "utf8"));
  return [...union.matchAll(/'(\w+)'/g)].map(([, reason]) => reason);
}

test.each([
  ["anthropic", anthropicReasons(), ["end_turn", "pause_turn", "tool_use"]],
  ["bedrock", Object.values(StopReason), ["end_turn", "tool_use"]],
  ["gemini", Object.values(FinishReason), ["STOP"]],
])("%s: of its SDK's stop reasons, only normal ends run a call", async (format, all, normal) => {
  const ran = [];
  for (const reason of [...all, "a_future_reason"]) {
    const port = portGiving({ result: 1 });
    await respond(format, responses[format]([{ id: "a", name: "stock", args: {} }], reason), port);
    if (port.dispatch.mock.calls.length > 0) ran.push(reason);
    expect(earlyStopReason(reason)).toBe(normal.includes(reason) ? undefined : reason);
  }
  expect(new Set(ran)).toEqual(new Set(normal));
});

test.each([
  ["max_tokens", "send less"],
  ["schema_enforcement_failed", "match the tool's schema"],
  ["refusal", "do not send it again unchanged"],
  ["malformed_tool_use", "match the tool's schema"],
  ["guardrail_intervened", "do not send it again unchanged"],
  ["MALFORMED_FUNCTION_CALL", "match the tool's schema"],
  ["TOO_MANY_TOOL_CALLS", "fewer calls"],
  ["UNEXPECTED_TOOL_CALL", "tools that were offered"],
  ["content_filter", "do not send it again unchanged"],
])("the hint after %s fits it", (reason, hint) => {
  expect(endedEarly(reason).hint).toContain(hint);
});
