// eslint-disable-next-line no-control-regex -- finding them is the point
const ACTIVE = /[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;

/** Spells out the characters that a terminal would obey. The result is also valid inside JSON. */
export function inert(text: string): string {
  return text.replace(
    ACTIVE,
    (active) => `\\u${active.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export function warn(message: string): void {
  console.error(`warning: ${inert(message)}`);
}

export function note(message: string): void {
  console.error(inert(message));
}
