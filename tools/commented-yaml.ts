const COMMENT_COLUMN = 36;

/** A line of YAML, and its comment. False leaves it out. */
export type Line = readonly [text: string, comment?: string] | false | undefined;

export function commentedYaml(lines: readonly Line[]): string {
  const written = lines.flatMap((line) => {
    if (!line) return [];
    const [text, comment] = line;
    return comment === undefined
      ? text
      : `${text.padEnd(COMMENT_COLUMN - 1)} # ${escaped(comment)}`;
  });
  return `${written.join('\n')}\n`;
}

/** A user's text as a scalar that is safe in a list, in a comment and on a terminal. */
export function scalar(text: string): string {
  if (/^[a-z_][\w.]*$/i.test(text) && !/^(true|false|null)$/i.test(text)) return text;
  return escaped(JSON.stringify(text));
}

/** JSON leaves these as they are, though they end a line of YAML or steer a terminal. */
function escaped(text: string): string {
  return text.replace(
    /[\u007f-\u009f\u2028-\u202e\u2066-\u2069\ufeff]/g,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
