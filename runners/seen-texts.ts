// A set of texts in a key's state. Each item of a bag is a list of them.
import { crc32 } from 'node:zlib';
import type { Items, KeyState } from './stateful-dofn.js';

/** Null is always new, and is not kept. */
type Texts = readonly (string | null)[];

const PART_BITS = 6;
export const LARGE_SET_PARTS = 2 ** PART_BITS;
/** Enough that each part gets several texts for its call to the runner. */
const MOST_RECENT = 16 * LARGE_SET_PARTS;

/** A worker keeps a bag's `items` between bundles where it can, and their index lives as long. */
const indexes = new WeakMap<object, Set<string>>();

function indexOf({ items }: Items<string[]>): Set<string> {
  let index = indexes.get(items);
  if (!index) indexes.set(items, (index = new Set(items.flat())));
  return index;
}

/** Adds texts to a set that is read whole, and says of each whether it is new. */
export function addUnseen(
  bag: Items<string[]>,
  texts: Texts,
  isKnownElsewhere?: (text: string) => boolean,
): boolean[] {
  const seen = indexOf(bag);
  const added: string[] = [];
  const areNew = texts.map((text) => {
    if (text === null) return true;
    if (seen.has(text) || isKnownElsewhere?.(text)) return false;
    seen.add(text);
    added.push(text);
    return true;
  });
  if (added.length > 0) bag.append(added);
  return areNew;
}

/** The high bits, since the low ones may have chosen the key. */
const partOf = (text: string) => crc32(text) >>> (32 - PART_BITS);

/** An empty list at the head of the recent texts says that the parts hold older ones. */
const hasOlder = ({ items }: Items<string[]>) => items[0]?.length === 0;

function isOlder(state: KeyState<string[]>, text: string): boolean {
  return hasOlder(state) && indexOf(state.part(partOf(text))).has(text);
}

export function isInLarge(state: KeyState<string[]>, text: string): boolean {
  return indexOf(state).has(text) || isOlder(state, text);
}

/**
 * `addUnseen` for a set that may grow large. New texts go to one short bag, so a bundle writes once.
 * When that is full they move to the parts, so a text is looked for in a small share of the set.
 */
export function addUnseenToLarge(state: KeyState<string[]>, texts: Texts): boolean[] {
  const areNew = addUnseen(state, texts, (text) => isOlder(state, text));
  if (indexOf(state).size <= MOST_RECENT) return areNew;
  const byPart = Array.from({ length: LARGE_SET_PARTS }, (): string[] => []);
  for (const text of indexOf(state)) byPart[partOf(text)]!.push(text);
  byPart.forEach((moved, part) => addUnseen(state.part(part), moved));
  state.clear();
  state.append([]);
  return areNew;
}

/** The parts that `addUnseenToLarge` may use. */
export function partsOfLarge(state: Items<string[]>, texts: Texts): Iterable<number> {
  if (indexOf(state).size + texts.length > MOST_RECENT) return Array(LARGE_SET_PARTS).keys();
  return hasOlder(state) ? texts.flatMap((text) => (text === null ? [] : partOf(text))) : [];
}
