// A frozen fixture's name is all that says where it came from.
import type { Fixture } from "./published-file.js";

export function exampleName(position: number): string {
  return `example #${position}`;
}

export function savedName(position: number): string {
  return `saved #${position}`;
}

export function isSaved({ name }: Fixture): boolean {
  return /^saved #\d+( \(\d+\))?$/.test(name);
}
