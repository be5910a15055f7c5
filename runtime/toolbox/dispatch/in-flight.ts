/** The calls admitted between two drains. */
export class Epoch {
  #calls = 0;
  #onEmpty: (() => void) | undefined;

  enter(): this {
    this.#calls++;
    return this;
  }

  leave(): void {
    if (--this.#calls === 0) this.#onEmpty?.();
  }

  /** Call once, when no more calls can enter. */
  async emptied(): Promise<void> {
    if (this.#calls > 0) await new Promise<void>((resolve) => (this.#onEmpty = resolve));
  }
}

/** Counts running handlers by epoch, so that steady traffic cannot keep a drain waiting. */
export class InFlight {
  #epoch = new Epoch();
  #drained: Promise<void> = Promise.resolve();

  enter(): Epoch {
    return this.#epoch.enter();
  }

  drain(): Promise<void> {
    const emptied = this.#epoch.emptied();
    this.#epoch = new Epoch();
    this.#drained = this.#drained.then(() => emptied);
    return this.#drained;
  }
}
