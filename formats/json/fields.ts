import { MAX_NESTING, type FieldValue, type Rejection } from '../input.js';

const TOKENS = /"(?:[^"\\]+|\\.)*"|-?\d[\d.eE+-]*|[[\]{}]/g;

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** `12.50` is `12.5` and `-0` is `0`, so that a key does not depend on who wrote the JSON. */
export function canonicalNumber(token: string): string {
  if (/[eE]/.test(token)) return token.length <= 17 ? String(Number(token)) : token;
  const short = token.includes('.') ? token.replace(/\.?0*$/, '') : token;
  return short === '-0' ? '0' : short;
}

/**
 * A record whose numbers are their exact text: `JSON.parse` would round a 19-digit id. `spell` may
 * give other JSON to stand for a number.
 */
export function parseExactly(
  text: string,
  spell = (number: string) => `"${number}"`,
): { record: Record<string, unknown> } | Rejection {
  let depth = 0;
  let deepest = 0;
  try {
    if (!isObject(JSON.parse(text))) {
      return { reason: 'unreadable', message: 'The record is valid JSON, but not an object.' };
    }
  } catch {
    // The engine's message quotes the input, which may hold what the contract redacts.
    return { reason: 'unreadable', message: 'The record is not valid JSON.' };
  }
  const quoted = text.replace(TOKENS, (token) => {
    if (token === '{' || token === '[') deepest = Math.max(deepest, ++depth);
    else if (token === '}' || token === ']') depth--;
    else if (token[0] !== '"') return spell(canonicalNumber(token));
    return token;
  });
  if (deepest > MAX_NESTING) {
    return { reason: 'too_deep', message: `The record nests over ${MAX_NESTING} levels deep.` };
  }
  return { record: JSON.parse(quoted) as Record<string, unknown> };
}

/** The keys that lead to a field: its whole name first, then its dots as a path. */
export function pathTo(value: unknown, name: string): string[] | undefined {
  if (typeof value !== 'object' || value === null) return undefined;
  if (Object.hasOwn(value, name)) return [name];
  for (let dot = name.indexOf('.'); dot >= 0; dot = name.indexOf('.', dot + 1)) {
    const head = name.slice(0, dot);
    if (!Object.hasOwn(value, head)) continue;
    const rest = pathTo((value as Record<string, unknown>)[head], name.slice(dot + 1));
    if (rest) return [head, ...rest];
  }
  return undefined;
}

export function valueAt(record: unknown, path: readonly string[]): unknown {
  return path.reduce((inner, key) => (inner as Record<string, unknown>)[key], record);
}

export function fieldText(record: unknown, name: string): FieldValue {
  const path = pathTo(record, name);
  const value = path && valueAt(record, path);
  if (value === undefined || value === null) return undefined;
  // Every store would turn a lone surrogate into U+FFFD, and so merge keys that were apart here.
  return typeof value === 'string' ? value.toWellFormed() : JSON.stringify(value);
}
