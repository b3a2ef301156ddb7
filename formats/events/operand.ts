const RESERVED = new Set(
  'true false null in as break const continue else for function if import let loop package namespace return var void while'.split(
    ' ',
  ),
);

/** A field's name as an expression must write it, for advice that can be pasted. */
export function operand(name: string): string {
  const isPlain = (part: string) => /^[a-z_]\w*$/i.test(part) && !RESERVED.has(part);
  if (name.split('.').every(isPlain)) return name;
  return `field(${/['\\\p{Cc}]/u.test(name) ? JSON.stringify(name) : `'${name}'`})`;
}
