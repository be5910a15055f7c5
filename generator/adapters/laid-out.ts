// Most adapters only pass the arguments on, or copy them field by field. print.ts writes those as
// Prettier would, and loading and running Prettier would add a tenth to the time of gen.
import { fitsLine } from "../support/layout.js";
import { formatCode } from "../support/templates.js";

const READ = String.raw`\w+(?:\.\w+)*`;
const ENTRY = String.raw`\w+: ${READ}`;
const OBJECT = String.raw`\{\}|\{ ${ENTRY}(?:, ${ENTRY})? \}`;

/** Lines that Prettier leaves as they are, if they fit. */
const PLAIN_LINES = [
  String.raw`(?:// .*\S)?`,
  String.raw`import type \{(?: [\w, ]+ \} from "[\w./-]+";)?|  \w+,|\} from "[\w./-]+";`,
  String.raw`export const \w+: \w+ = \(\w*\) => (?:${READ};|\((?:${OBJECT})\);|\(?\{)`,
  String.raw`  const \w+: \w+ = (?:(?:${OBJECT});|\{)`,
  String.raw` +${ENTRY},`,
  String.raw`  if \(${READ} !== undefined\) ${READ} = ${READ};`,
  String.raw`  return \w+;|  \};|\}\)?;`,
];
const PLAIN_LINE = new RegExp(`^(?:${PLAIN_LINES.join("|")})$`);

/** A module of adapters, in Prettier's layout. */
export async function laidOut(code: string): Promise<string> {
  const isPlain = code.split("\n").every((line) => fitsLine(line) && PLAIN_LINE.test(line));
  return isPlain ? code : formatCode(code);
}
