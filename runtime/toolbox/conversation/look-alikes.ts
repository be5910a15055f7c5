// Finds objects that name a tool and look like a call or a definition, in a shape that no reader knows.
import { isRecord } from "../../core/json.js";
import {
  callIn,
  type Fields,
  type Place,
  type Reference,
  type StoredCall,
} from "../../providers/stored/index.js";

const NAME_KEY = /^(name|tool|function|action|(tool|function)_?name|gen_ai\.tool\.name)$/i;
const ARGUMENTS_KEY =
  /^(((tool|function|action)_?)?(inputs?|args|arguments|params|parameters)|kwargs|gen_ai\.tool\.call\.arguments)$/i;
const SCHEMA_KEY = /^(input_?schema|parameters(_?json_?schema)?)$/i;

const LIST_KEY = /^(tools|functions|function_?declarations)$/i;
const CHOICE_KEY = /^tool_?choice$/i;

/** A tool as a request lists it. */
export type Definition = { kind: "definition"; at: Place; name: string; schema: Fields };

export function definitionIn(item: Fields, at: Place): Definition | undefined {
  const { name } = item;
  if (typeof name !== "string") return undefined;
  const key = Object.keys(item).find((each) => SCHEMA_KEY.test(each) && isRecord(item[each]));
  const held = key === undefined ? undefined : item[key];
  if (!isRecord(held)) return undefined;
  const schema = isRecord(held.json) ? held.json : held;
  const isSchema = isRecord(schema.properties) || /^object$/i.test(String(schema.type));
  return isSchema || isJustUnder(at, LIST_KEY)
    ? { kind: "definition", at, name, schema }
    : undefined;
}

/** The tool that a request tells the model to call. */
export function choiceIn({ name }: Fields, at: Place): Reference | undefined {
  return typeof name === "string" && isJustUnder(at, CHOICE_KEY)
    ? { kind: "reference", at: [...at, "name"], name }
    : undefined;
}

/** Providers put at most a list and a wrapper between such a key and a tool. */
function isJustUnder(at: Place, key: RegExp): boolean {
  return at.slice(-3).some((each) => typeof each === "string" && key.test(each));
}

export function lookAlikeIn(
  item: Fields,
  at: Place,
  isTool: (name: string) => boolean,
): StoredCall | undefined {
  const keys = Object.keys(item);
  const nameKey = keys.find((key) => {
    const name = item[key];
    return typeof name === "string" && NAME_KEY.test(key) && isTool(name);
  });
  const argumentsKey = nameKey && keys.find((key) => ARGUMENTS_KEY.test(key));
  if (!argumentsKey) return undefined;
  const call = callIn(item, at, { nameKey, argumentsKey });
  return call && { ...call, id: undefined, isLookAlike: true };
}
