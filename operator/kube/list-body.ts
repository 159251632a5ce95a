// The API server pages a list by count, and a page of large objects can take hundreds of megabytes. So a page is split
// as it arrives, and only one item at a time is held and parsed.

const [QUOTE, BACKSLASH, OPEN_MAP, CLOSE_MAP, OPEN_LIST, CLOSE_LIST] = Buffer.from('"\\{}[]');

/** Finds the maps that are directly inside a JSON list's `items`, in a body that arrives in chunks. */
class ItemScanner {
  /** How many maps are open. */
  private depth = 0;
  private isInItems = false;
  private isInString = false;
  private isEscaped = false;

  /** Returns the offsets in the chunk at which an item starts, or just after which one ends. */
  boundariesIn(chunk: Buffer): number[] {
    const boundaries: number[] = [];
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at]!;
      if (this.isEscaped) this.isEscaped = false;
      else if (byte === BACKSLASH) this.isEscaped = true;
      else if (byte === QUOTE) this.isInString = !this.isInString;
      else if (!this.isInString && this.isBoundary(byte)) boundaries.push(byte === OPEN_MAP ? at : at + 1);
    }
    return boundaries;
  }

  private isBoundary(byte: number): boolean {
    // `items` is the only list at the top level.
    if (this.depth === 1 && (byte === OPEN_LIST || byte === CLOSE_LIST)) this.isInItems = byte === OPEN_LIST;
    if (byte === OPEN_MAP) return ++this.depth === 2 && this.isInItems;
    return byte === CLOSE_MAP && --this.depth === 1 && this.isInItems;
  }
}

export interface ListMeta {
  readonly resourceVersion: string;
  readonly continue?: string;
}

/** Passes each item of a list's body to `visit`, and returns the list's metadata. */
export async function readListBody<Item>(body: AsyncIterable<Buffer>, visit: (item: Item) => void): Promise<ListMeta> {
  const scanner = new ItemScanner();
  const envelope: Buffer[] = [];
  let item: Buffer[] | undefined;
  for await (const chunk of body) {
    let from = 0;
    for (const boundary of scanner.boundariesIn(chunk)) {
      const piece = chunk.subarray(from, boundary);
      if (item) visit(JSON.parse(Buffer.concat([...item, piece]).toString()) as Item);
      // The piece is copied so that it does not keep its chunk in memory, and a zero stands in for the item.
      else envelope.push(Buffer.concat([piece, Buffer.from("0")]));
      [item, from] = [item ? undefined : [], boundary];
    }
    (item ?? envelope).push(chunk.subarray(from));
  }
  return (JSON.parse(Buffer.concat(envelope).toString()) as { metadata: ListMeta }).metadata;
}
