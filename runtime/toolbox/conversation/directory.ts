// What a name means in a recording, given the pins that its calls were made under.
import type { Scheme } from "../../core/catalog.js";
import type { Address, Directory } from "../resolve/directory.js";
import { listedTag } from "../resolve/names.js";
import type { Route, ToolRoutes } from "../resolve/routes.js";

export class RecordedDirectory implements Directory {
  readonly scheme: Scheme;
  /** A recording may span runs, so a pin never refuses a call that states its version. */
  readonly pins = undefined;

  /** `isAnswered` is for calls that have a stored result. */
  constructor(
    private readonly open: Directory,
    private readonly recordedPins: ReadonlyMap<ToolRoutes, Route>,
    private readonly isAnswered: boolean,
  ) {
    this.scheme = open.scheme;
  }

  find(name: string): Address | undefined {
    const address = this.open.find(name);
    if (address === undefined) return undefined;
    const pin = this.recordedPins.get(address.tool);
    if (address.majors !== undefined) return this.#stable(address, pin);
    // A pin decides only among the versions that the name leaves open.
    const isOpen = pin !== undefined && address.allowed?.includes(pin) !== false;
    return { ...address, implied: isOpen ? [pin] : address.implied, doubt: undefined };
  }

  owns(name: string): boolean {
    return this.open.owns(name);
  }

  offered(): readonly Route[] {
    return this.open.offered();
  }

  nameOf(route: Route): string {
    return this.open.nameOf(route);
  }

  #stable(address: Address, pin: Route | undefined): Address {
    // No call with no tag is ever served in a tagged major, so one that has a result was older.
    if (pin === undefined) return this.isAnswered ? { ...address, doubt: undefined } : address;
    const majors = new Map(address.majors).set(pin.major, pin);
    if (listedTag("stable", pin.owner.entry, pin.version) === undefined) {
      return { ...address, majors, implied: [pin], doubt: undefined };
    }
    // The pin says that the call is newer, and its lack of a tag that it is older.
    return { ...address, majors, doubt: address.doubt && { ...address.doubt, heedsOlder: false } };
  }
}
