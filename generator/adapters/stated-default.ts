// Reads a default from a description. A wrong "yes" changes old calls unasked, and a wrong "no" costs
// the author one line, so only a plain and unqualified statement counts.
import type { Json } from "../../runtime/core/json.js";

/** "Default: X", "defaults to X", "if omitted, X" and "X by default", each as a whole clause. */
const STATEMENTS = [
  /^(?:(?:the|it|this|which|and|optional) )*defaults?(?: value)?(?: is| to|:| ?=)? ?(.+)$/i,
  /^(?:if|when) (?:omitted|unset|not (?:given|set|provided|specified)),? (?:(?:it )?(?:defaults to|is) )?(.+)$/i,
  /^(.+) by default$/i,
];

/** A limit beside the default does not qualify it: "default 30, max 100". */
const LIMIT = /, (?:max|min|at most|at least|up to)/i;

/** Whether the description gives this default, as in "Page size (default: 30)". */
export function statesDefault(description: string, value: Json): boolean {
  if (typeof value === "object") return false;
  const stated = statedDefaults(description);
  return stated.length > 0 && stated.every((text) => spells(text, value));
}

/** What a description says that the default is, as it is written there. */
export function statedDefaults(description: string): string[] {
  return description
    .slice(0, 2000)
    .split(
      /[.;](?:\s|$)|[()[\]\n]|\s[-–—]\s|(?<!omitted|unset|given|set|provided|specified), (?=default)/i,
    )
    .map((clause) => clause.replace(/\s+/g, " ").trim().split(LIMIT)[0] ?? "")
    .flatMap((clause) => STATEMENTS.flatMap((form) => form.exec(clause)?.[1] ?? []).slice(0, 1));
}

function spells(text: string, value: string | number | boolean): boolean {
  const bare = text.replace(/^(["'`])(.*)\1$/, "$2");
  if (typeof value === "boolean") return bare.toLowerCase() === String(value);
  if (typeof value === "string") return bare === value;
  return (
    /^-?(?:\d+|\d{1,3}(?:,\d{3})+)(?:\.\d+)?$/.test(bare) &&
    Number(bare.replaceAll(",", "")) === value
  );
}
