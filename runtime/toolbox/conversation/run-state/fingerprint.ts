// From schema 1.18 the SDK binds each approval and result to its call by this text, and exports no way
// to make it. Only a text that is recognised is replaced, so the SDK refuses a state if it changes.
import { isRecord } from "../../../core/json.js";
import { fieldsOf, stateKeyOf, type FunctionCall } from "./shape.js";

const PREFIX = "\u0000openai-agents-json:";

export function fingerprintOf({ name, arguments: text, caller }: FunctionCall): string {
  const { type, callerId } = fieldsOf(caller);
  const parts = {
    caller: type === "program" ? { type, callerId } : { type: "direct" },
    payload: payloadOf(text),
    toolName: stateKeyOf(name),
    type: "function_call",
  };
  return JSON.stringify(parts, (_, value: unknown) =>
    isRecord(value)
      ? Object.fromEntries(Object.entries(value).toSorted(([a], [b]) => (a < b ? -1 : 1)))
      : value,
  );
}

/** A string, or a number in its parts. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|(-?)(\d+)(?:\.(\d+))?(?:[eE]([+-]?\d+))?/g;

/** Numbers are kept as text, so that none loses a digit. */
function payloadOf(text: string): { format: string; value: unknown } {
  try {
    JSON.parse(text);
  } catch {
    return { format: "raw", value: text };
  }
  const encoded = text.replace(
    TOKEN,
    (token, sign: string, whole?: string, fraction: string = "", exponent: string = "0") => {
      if (whole !== undefined)
        return JSON.stringify(`${PREFIX}number:${sign}${canonical(whole, fraction, exponent)}`);
      const string = String(JSON.parse(token));
      return string.startsWith(PREFIX) ? JSON.stringify(`${PREFIX}string:${string}`) : token;
    },
  );
  return { format: "json", value: JSON.parse(encoded) };
}

/** As in `2e2` for 200. */
function canonical(whole: string, fraction: string, exponent: string): string {
  const digits = `${whole}${fraction}`.replace(/^0+/, "");
  if (digits === "") return "0";
  let end = digits.length;
  while (digits[end - 1] === "0") end -= 1;
  return `${digits.slice(0, end)}e${BigInt(exponent) + BigInt(digits.length - end - fraction.length)}`;
}
