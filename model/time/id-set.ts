import { copyAscii, hashOf, haveSameBytes } from '../short-bytes.js';

const ESCAPE = 0xff;
const END = 0xfe;

const UTF8 = new TextDecoder('utf-8', { ignoreBOM: true });

const tagOf = (hash: number) => hash >>> 24 || 1;

/** A text that has not been made a string. */
export interface Utf8 {
  view: DataView;
  start: number;
  end: number;
}

const lengthOf = (text: string | Utf8) =>
  typeof text === 'string' ? text.length : text.end - text.start;

const decoded = ({ view, start, end }: Utf8) =>
  UTF8.decode(new DataView(view.buffer, view.byteOffset + start, end - start));

/**
 * An exact set of (key, id) pairs, kept as bytes in one array. A `Set` of strings takes several
 * times the memory, and the garbage collector spends more time on it than on all the rest.
 */
export class IdSet {
  /** Each pair is its key and its id, each closed by END. A wide character follows an ESCAPE. */
  private bytes = new Uint8Array(64);
  private view = new DataView(this.bytes.buffer);
  private length = 0;
  private savedLength = 0;
  /** Open addressing. A slot's tag is 0 or a byte of its hash: few enough bytes to stay in cache. */
  private tags = new Uint8Array(8);
  /** For each slot, the whole hash and the pair's offset. */
  private slots = new Int32Array(16);
  private size = 0;
  /** Of the pair in hand. */
  private hash = 0;

  /** Whether the pair is new. */
  add(key: string | Utf8, id: string | Utf8): boolean {
    return this.keep(this.stage(key, id));
  }

  has(key: string | Utf8, id: string | Utf8): boolean {
    return this.freeSlotFor(this.stage(key, id)) < 0;
  }

  /** Empties it for another window, which saves growing again. False if it is too large to be worth it. */
  recycle(): boolean {
    if (this.size * 8 < this.tags.length) return false;
    this.tags.fill(0);
    this.length = this.savedLength = this.size = 0;
    return true;
  }

  /** The pairs added since the last call, for `load`. */
  takeUnsaved(): Uint8Array {
    const unsaved = this.bytes.subarray(this.savedLength, this.length);
    this.savedLength = this.length;
    return unsaved;
  }

  /** A name for the next unsaved bytes that no earlier ones had. */
  get savedBytes(): number {
    return this.savedLength;
  }

  load(saved: Uint8Array): void {
    this.reserve(saved.length);
    this.bytes.set(saved, this.length);
    this.savedLength = this.length + saved.length;
    while (this.length < this.savedLength) {
      this.hash = 0;
      const isNew = this.keep(this.skip(this.skip(this.length)));
      if (!isNew) throw new Error('The saved ids are damaged: one is there twice.');
    }
  }

  /** Writes a pair after those that are kept, and gives its end. */
  private stage(key: string | Utf8, id: string | Utf8): number {
    this.reserve(3 * (lengthOf(key) + lengthOf(id)) + 2);
    this.hash = 0;
    return this.put(id, this.put(key, this.length));
  }

  /** Passes over a text that is in place, and its END. */
  private skip(start: number): number {
    let at = start;
    while (at < this.savedLength && this.bytes[at] !== END) at += this.bytes[at] === ESCAPE ? 3 : 1;
    this.hash = hashOf(this.view, start, Math.min(at, this.savedLength), this.hash);
    return at + 1;
  }

  /** Writes a text and its END. */
  private put(text: string | Utf8, at: number): number {
    if (typeof text === 'string') return this.write(text, at);
    const { view, start, end } = text;
    if (!copyAscii(view, start, end, this.view, at)) return this.write(decoded(text), at);
    this.hash = hashOf(view, start, end, this.hash);
    this.bytes[at + end - start] = END;
    return at + end - start + 1;
  }

  private write(text: string, start: number): number {
    const { bytes } = this;
    let at = start;
    for (let index = 0; index < text.length; index++) {
      const code = text.charCodeAt(index);
      if (code >= END) {
        bytes[at++] = ESCAPE;
        bytes[at++] = code >> 8;
      }
      bytes[at++] = code;
    }
    this.hash = hashOf(this.view, start, at, this.hash);
    bytes[at] = END;
    return at + 1;
  }

  /** For the pair that stands from `length` to `end`. -1 if the set has it. */
  private freeSlotFor(end: number): number {
    const { tags, length: start } = this;
    const hash = (this.hash ^= this.hash >>> 15);
    const tag = tagOf(hash);
    const mask = tags.length - 1;
    let slot = hash & mask;
    for (; tags[slot] !== 0; slot = (slot + 1) & mask) {
      if (tags[slot] === tag && this.equals(this.slots[2 * slot + 1]!, start, end)) return -1;
    }
    return slot;
  }

  /** Keeps that pair, unless the set has it. */
  private keep(end: number): boolean {
    const slot = this.freeSlotFor(end);
    if (slot < 0) return false;
    this.fill(slot, this.hash, this.length);
    this.length = end;
    if (++this.size * 3 > this.tags.length * 2) this.growSlots();
    return true;
  }

  private fill(slot: number, hash: number, offset: number): void {
    this.tags[slot] = tagOf(hash);
    this.slots[2 * slot] = hash;
    this.slots[2 * slot + 1] = offset;
  }

  private equals(known: number, start: number, end: number): boolean {
    return haveSameBytes(this.view, known, start, end - start);
  }

  private growSlots(): void {
    const { tags: oldTags, slots: old } = this;
    const tags = (this.tags = new Uint8Array(oldTags.length * 2));
    this.slots = new Int32Array(old.length * 2);
    const mask = tags.length - 1;
    for (let from = 0; from < oldTags.length; from++) {
      if (oldTags[from] === 0) continue;
      let slot = old[2 * from]! & mask;
      while (tags[slot] !== 0) slot = (slot + 1) & mask;
      this.fill(slot, old[2 * from]!, old[2 * from + 1]!);
    }
  }

  private reserve(count: number): void {
    if (this.length + count <= this.bytes.length) return;
    const bytes = new Uint8Array(Math.max(this.bytes.length * 2, this.length + count));
    bytes.set(this.bytes.subarray(0, this.length));
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer);
  }
}
