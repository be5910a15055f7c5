// The one reader of JSON text from outside. Unlike `JSON.parse`, it refuses a key that is repeated
// with another value, and a number that would be rounded. Each function throws `NotJson`, which
// names the cause and the place, or the `SyntaxError` of `JSON.parse`.
import { NotJson } from "../json-copy.js";
import type { Json } from "../json.js";
import { exceedsBytes, type Limits } from "../limits.js";
import { Measure } from "./measure.js";
import { lossesIn, type Loss } from "./scan.js";

/** A document may be nested deeper than this, and is then scanned instead of measured. */
const MEASURED_DEPTH = 256;

/** Whether it does no harm to round the number at this place. */
export type MayRound = (path: (string | number)[]) => boolean;

/** Reads a call's arguments. */
export function parseWithin(text: string, limits: Limits): Json {
  if (exceedsBytes(text, limits.maxBytes)) throw new NotJson("size");
  const value: Json = JSON.parse(text);
  const measure = new Measure();
  if (measure.mayHaveLost(text, value, limits.maxDepth)) refuseAnyLoss(text, measure);
  return value;
}

function refuseAnyLoss(text: string, { isTooDeep }: Measure): void {
  if (isTooDeep) throw new NotJson("depth");
  for (const loss of lossesIn(text)) throw refusal(loss);
}

/**
 * Reads a file or a stored record. A number in the form that `JSON.stringify` gives it always
 * passes, since toolpin may have written it: for example 9223372036854776000 for 2^63.
 */
export function parseDocument(text: string, mayRound?: MayRound): Json {
  const value: Json = JSON.parse(text);
  for (const loss of roundedNumbers(text, value)) {
    if (String(Number(loss.literal)) !== loss.literal && !mayRound?.(loss.path()))
      throw refusal(loss);
  }
  return value;
}

/**
 * Reads text that holds calls, such as a request or a recording. A number that would be rounded
 * reads as Infinity, so that only the call which holds it is refused.
 */
export function parseEnvelope(text: string): Json {
  const value: Json = JSON.parse(text);
  let marked = "";
  let end = 0;
  for (const { literal, offset } of roundedNumbers(text, value)) {
    marked += `${text.slice(end, offset)}1e999`;
    end = offset + literal.length;
  }
  return marked === "" ? value : JSON.parse(marked + text.slice(end));
}

/** Throws at a repeated key. */
function* roundedNumbers(text: string, value: Json): Generator<Loss> {
  if (!new Measure().mayHaveLost(text, value, MEASURED_DEPTH)) return;
  for (const loss of lossesIn(text)) {
    if (loss.reason === "repeat") throw refusal(loss);
    yield loss;
  }
}

function refusal({ reason, path, offset }: Loss): NotJson {
  return new NotJson(reason, path(), offset);
}
