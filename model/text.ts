/**
 * A copy that does not keep its parent alive. V8 makes a longer substring a view, so a key held for
 * hours would hold the whole block of input that it was cut from.
 */
export function detached(text: string): string {
  return text.length < 13 ? text : ` ${text}`.slice(1);
}

/** The start of a user's value, quoted, for a message. */
export function quoted(text: string): string {
  return JSON.stringify(shortened(text, 60));
}

export function shortened(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text;
}

/** Empty as SQL, R and spreadsheets write it. */
export function isBlank(value: string | undefined | null): value is undefined | null | '' {
  return !value || value === 'NA' || value === 'null' || value === 'NULL';
}

/** `1 event`, `1,200 events`. */
export function plural(count: number, noun: string): string {
  return `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;
}
