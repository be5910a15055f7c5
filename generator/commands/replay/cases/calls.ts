// What becomes of each recorded call, and of its result, in a case.
import { Failed, readArguments } from "../../../../runtime/call/index.js";
import type { Catalog } from "../../../../runtime/core/catalog.js";
import { isJsonObject, sameJson, type JsonObject } from "../../../../runtime/core/json.js";
import {
  asWritten,
  checkCall,
  isFailure,
  possibleResults,
  readStored,
  type CallReader,
  type Exchange,
  type Verdict,
} from "../../../../runtime/operations/replay/index.js";
import { listedTag, wireName } from "../../../../runtime/toolbox/index.js";
import type { Redactor } from "../redact.js";
import { calledAs } from "../tally.js";
import type { ChatToolCall } from "./chat.js";
import { contentOf } from "./content.js";
import type { Secrets } from "./secrets.js";

export type Means = { catalog: Catalog; reader: CallReader; redactor: Redactor };

/** With no `verdict`, the call is to another project's tool. */
export type Checked = { exchange: Exchange<unknown>; verdict: Verdict | undefined };

export type Expected = { name: string; schema_version: number; arguments: JsonObject };

/** A call that a case can show. `key` is the answer key that it makes, or why it makes none. */
export type Carried = {
  call: ChatToolCall["function"];
  key: Expected | "other_tool" | "failed" | "not_upgradable";
};

export function check(exchange: Exchange<unknown>, { reader }: Means): Checked {
  const { call, answer } = exchange;
  const verdict = reader.owns(call) ? checkCall(reader, call, answer?.result) : undefined;
  return { exchange, verdict };
}

/** In a call's arguments and in its result. */
export function secretsIn(checked: Checked, { redactor }: Means): string[] {
  const { tool } = checked.verdict ? calledAs(checked.verdict) : {};
  const result = checked.exchange.answer?.result;
  const inResult =
    tool && result
      ? possibleResults(result).flatMap((value) => redactor.markedInResult(tool, value))
      : [];
  return [...secretsInArguments(checked, redactor), ...inResult];
}

/** An invalid call's count too, since the user's text may hold them. */
function secretsInArguments(
  { exchange: { call }, verdict }: Checked,
  redactor: Redactor,
): string[] {
  if (verdict === undefined) return [];
  const { accepted } = verdict;
  if (accepted) return redactor.everySecretOf(accepted.from, asWritten(accepted, call));
  const { tool, schema_version: version } = calledAs(verdict);
  const args = readArguments(call.arguments);
  if (tool === undefined || args instanceof Failed) return [];
  return redactor.markedIn(tool, version, args);
}

/** The call as the project's scheme lists its version, with that version's number and no secret. */
export function carry(
  { exchange: { call, answer }, verdict }: Checked,
  secrets: Secrets,
  { catalog: { scheme }, redactor }: Means,
): Carried | "invalid" | "unknown_version" | "secret" {
  if (verdict === undefined) {
    const args = secrets.hideIn(call.arguments ?? {});
    return { call: { name: call.name, arguments: args }, key: "other_tool" };
  }
  const { accepted, outcome } = verdict;
  if (accepted === undefined) return outcome === "unknown_version" ? outcome : "invalid";
  const { from } = accepted;
  const written = asWritten(accepted, call);
  const args = redactor.redact(from, written, secrets.repeatedIn(written));
  if (!isJsonObject(args)) return "secret";
  const named = { name: wireName(scheme, from.entry, from.version), schema_version: from.version };
  const tag = listedTag(scheme, from.entry, from.version);
  const shown = {
    ...named,
    arguments: JSON.stringify({ ...(tag && { [tag.key]: tag.value }), ...args }),
  };
  if (answer && isFailure(answer.result, from)) return { call: shown, key: "failed" };
  if (outcome !== "ok") return { call: shown, key: "not_upgradable" };
  // No model can be expected to guess a stand-in.
  const kept = Object.entries(args).filter(([name, value]) => sameJson(value, written[name]));
  return { call: shown, key: { ...named, arguments: Object.fromEntries(kept) } };
}

/** The content of the call's `tool` message. */
export function resultOf(
  { exchange: { answer }, verdict }: Checked,
  secrets: Secrets,
): { text: string } | "incomplete" | "not_text" {
  if (answer === undefined) return "incomplete";
  const { result, source } = answer;
  const version = verdict?.accepted?.from;
  // Only the tool's output tells whether `{ result: 1 }` is a wrapper.
  const stored = version && result.body?.wrapper ? readStored(result, version) : undefined;
  const content = stored ? stored.value : contentOf(result, source);
  if (content === undefined) return "not_text";
  const text = secrets.hideIn(content);
  // Chat Completions has no flag for a failure.
  const isUnsaid = result.isFlaggedError && !/^\s*(error\b|\{\s*"error")/i.test(text);
  return { text: isUnsaid ? `Error: ${text}`.trim() : text };
}
