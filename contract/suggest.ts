import { distance } from 'fastest-levenshtein';
import { quoted } from '../model/text.js';
import { UsageError } from './errors.js';

/** The choice that `word` most likely misspells, if any is close. */
export function nearest(word: string, choices: readonly string[]): string | undefined {
  const typed = word.toLowerCase();
  const scored = choices.map((choice) => {
    const known = choice.toLowerCase();
    const isPart = typed.length > 3 && (known.includes(typed) || typed.includes(known));
    return { choice, edits: Math.min(distance(typed, known), isPart ? 2 : Infinity) };
  });
  const [best] = scored.sort((a, b) => a.edits - b.edits);
  return best && best.edits <= Math.max(2, typed.length / 3) ? best.choice : undefined;
}

/** A sentence that offers the nearest choice, or else all of them. */
export function suggest(word: string, choices: readonly string[]): string {
  const choice = nearest(word, choices);
  return choice === undefined ? `Use one of: ${choices.join(', ')}.` : `Did you mean "${choice}"?`;
}

/** The item of that name. `lacks` begins the error: "The store has no consumer". */
export function findNamed<Item extends { name: string }>(
  items: readonly Item[],
  name: string,
  lacks: string,
): Item {
  const names = items.map((item) => item.name);
  if (names.includes(name)) return items[names.indexOf(name)]!;
  throw new UsageError(`${lacks} ${quoted(name)}. ${suggest(name, names)}`);
}
