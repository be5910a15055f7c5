// A call's arguments as a provider sends them, before they are parsed.
import { quote } from "../../core/text.js";
import { strayArgumentsKey } from "./dialect.js";

/** OpenAI sends JSON text, and some compatible servers the value itself. */
export function argumentsText(sent: unknown): string {
  if (sent === undefined || sent === null) return "";
  return typeof sent === "string" ? sent : JSON.stringify(sent);
}

export function isBlank(sent: unknown): boolean {
  return typeof sent === "string" ? sent.trim() === "" : sent === undefined || sent === null;
}

export function isEmptyObject(text: string): boolean {
  return /^\s*\{\s*\}\s*$/.test(text);
}

/**
 * Says so if a call has arguments outside `arguments`: under another provider's key for them, or,
 * where what it `sent` there is blank, as fields beside its name. `ownKeys` hold no arguments.
 */
export function misplacedArguments(
  sent: unknown,
  call: object,
  ownKeys: readonly string[],
): string | undefined {
  const others = Object.entries(call).filter(
    ([key, value]) => !isBlank(value) && !ownKeys.includes(key),
  );
  const key =
    strayArgumentsKey(Object.fromEntries(others)) ??
    others.find(([other]) => other === "arguments")?.[0] ??
    (isBlank(sent) ? others[0]?.[0] : undefined);
  return key === undefined
    ? undefined
    : `The call has ${quote(key)} beside its name, and not among its arguments, so it was not run.`;
}
