import { UsageError } from '../contract/errors.js';

const LINES_TRIED = 3;
const TO_JSON = 'Have it written as JSON Lines, or convert it to JSON Lines or CSV.';

/** Text that holds events, and that would otherwise pass for CSV with a very odd header. */
const OTHER_FORMATS: [line: RegExp, name: string, advice: string][] = [
  [/^(?:\S+ ){3,4}\[\d\d\/\w{3}\/\d{4}:[^\]]+\] "/, "a web server's access log", TO_JSON],
  [/^(?:<\d{1,3}>|[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d \S+ \S+: )/, 'syslog', TO_JSON],
  [/^[\w.]+=(?:"[^"]*"|[^\s"]*) [\w.]+=/, 'a log of key=value pairs', TO_JSON],
  [
    /^(?:(?:CreateTime|LogAppendTime|Partition|Offset):\d+\t)+[^{]*\{/,
    "Kafka's console output with a prefix before each message",
    "Dump it without the print properties, or with kcat -J, or cut the prefix: sed 's/^[^{]*//'.",
  ],
  [
    /^\[?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d[\d.,:Z+-]*\]? +[[A-Za-z{]/,
    'a plain-text log',
    TO_JSON,
  ],
  [/^\s*<[?!/a-z]/i, 'XML or HTML', 'Export it as JSON or CSV.'],
];

/** Stops at a file whose first lines are all in a format that is not read. */
export function refuseOtherText(lines: readonly string[], name: string): void {
  const tried = lines.filter((line) => line.trim() !== '').slice(0, LINES_TRIED);
  const found = OTHER_FORMATS.find(([form]) =>
    tried.every((line) => form.test(line.slice(0, 1024))),
  );
  if (!found || tried.length === 0) return;
  throw new UsageError(
    `${name} looks like ${found[1]}, which is not a supported format. ${found[2]}`,
  );
}
