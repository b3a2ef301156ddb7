// Random expressions, each with a function that gives its value by the manual's rules. The model
// shares nothing with the product: its numbers are BigInt fractions, rounded after each step.
import fc from 'fast-check';

const ONE = 10n ** 9n;
export const UNREADABLE = Symbol('unreadable');

const abs = (n) => (n < 0n ? -n : n);

function rounded(top, bottom) {
  const whole = abs(top) / abs(bottom);
  const size = whole + ((abs(top) % abs(bottom)) * 2n >= abs(bottom) ? 1n : 0n);
  return top < 0n === bottom < 0n ? size : -size;
}

function within29Digits(n) {
  if (n !== null && abs(n) >= 10n ** 38n) throw UNREADABLE;
  return n;
}

function numberOf(text) {
  if (text === undefined || text === '' || text === 'NA') return null;
  const [, whole, fraction = ''] = /^(-?\d+)(?:\.(\d+))?$/.exec(text) ?? [];
  if (whole === undefined) throw UNREADABLE;
  return rounded(BigInt(whole + fraction) * ONE, 10n ** BigInt(fraction.length));
}

export function spelled(value) {
  if (typeof value !== 'bigint') return value === null ? '' : String(value);
  const digits = String(abs(value)).padStart(10, '0');
  const text = `${digits.slice(0, -9)}.${digits.slice(-9)}`.replace(/\.?0*$/, '');
  return (value < 0n ? '-' : '') + text;
}

const digits = (most) => fc.stringMatching(new RegExp(`^[0-9]{1,${most}}$`));
const unsigned = (whole, fraction) =>
  fc
    .tuple(digits(whole), fc.option(digits(fraction), { freq: 3 }))
    .map(([before, after]) => `${BigInt(before)}${after === null ? '' : `.${after}`}`);
/** Prices, the sizes at which a double gives way, and values that round. */
const decimal = fc
  .tuple(
    fc.constantFrom('', '', '-'),
    fc.oneof(
      unsigned(2, 2),
      unsigned(4, 9),
      unsigned(7, 11),
      unsigned(16, 9),
      fc.constantFrom('0', '0.5', '0.000000001', '9007199.254740991', '9007199.254740993'),
    ),
  )
  .map((parts) => parts.join(''));
const amount = fc.oneof(
  { arbitrary: decimal, weight: 12 },
  fc.constantFrom(undefined, '', 'NA', 'n/a'),
);
const WORDS = ['sale', 'Sale', ' sale ', 'refund', 'é', 'a"b', 'a;b'];
const word = fc.constantFrom(...WORDS, '', undefined);

/** Every value is text, or missing. */
export const event = fc.record({
  a: amount,
  b: amount,
  s: word,
  w: word,
  lines: fc.option(fc.array(fc.record({ p: amount }), { maxLength: 3 }), { nil: undefined }),
});

const term = (text, of) => ({ text, of });

/** Empty if any argument is. */
const strict = (write, apply, ...parts) =>
  fc.tuple(...parts).map((args) =>
    term(write(...args.map(({ text }) => text)), (e) => {
      const values = args.map(({ of }) => of(e));
      return values.includes(null) ? null : apply(...values);
    }),
  );
const infix = (operators, side) =>
  Object.entries(operators).map(([op, apply]) =>
    strict((a, b) => `(${a} ${op} ${b})`, apply, side, side),
  );

const ARITHMETIC = {
  '+': (a, b) => within29Digits(a + b),
  '-': (a, b) => within29Digits(a - b),
  '*': (a, b) => within29Digits(rounded(a * b, ONE)),
  '/': (a, b) => (b === 0n ? null : within29Digits(rounded(a * ONE, b))),
  '%': (a, b) => (b === 0n ? null : a % b),
};
const COMPARISONS = {
  '==': (a, b) => a === b,
  '!=': (a, b) => a !== b,
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
};

const choice = (truth, side) =>
  fc
    .tuple(truth, side, side)
    .map(([c, a, b]) =>
      term(`(${c.text} ? ${a.text} : ${b.text})`, (e) => (c.of(e) ? a : b).of(e)),
    );
const coalesce = (side) =>
  fc
    .tuple(side, side)
    .map(([a, b]) => term(`coalesce(${a.text}, ${b.text})`, (e) => a.of(e) ?? b.of(e)));
const connective = (op, settles, side) =>
  fc.tuple(side, side).map(([a, b]) =>
    term(`(${a.text} ${op} ${b.text})`, (e) => {
      const left = a.of(e);
      if (left === settles) return settles;
      const both = [left, b.of(e)];
      return both.includes(settles) ? settles : both.includes(null) ? null : !settles;
    }),
  );
const total = (values) => {
  const filled = values.filter((value) => value !== null);
  return filled.length === 0 ? null : within29Digits(filled.reduce((a, b) => a + b));
};

const terms = fc.letrec((tie) => {
  const [number, truth, text] = [tie('number'), tie('truth'), tie('text')];
  const oneOf = (...kinds) => fc.oneof({ maxDepth: 4, depthIdentifier: 'term' }, ...kinds);
  const literal = unsigned(8, 9).map((digits) => term(digits, () => numberOf(digits)));
  const field = fc.constantFrom('a', 'b');
  const quoted = fc.constantFrom(...WORDS).map((one) => term(JSON.stringify(one), () => one));
  const textField = fc.constantFrom('s', 'w').map((name) => term(name, (e) => e[name] || null));
  /** A bare field, which becomes a number only by what is done to it. */
  const operand = fc.oneof(
    field.map((name) => term(name, (e) => numberOf(e[name]))),
    number,
  );
  return {
    number: oneOf(
      fc.oneof(
        literal,
        field.map((name) => term(`number(${name})`, (e) => numberOf(e[name]))),
      ),
      ...infix(ARITHMETIC, operand),
      strict(
        (a) => `-${a}`,
        (a) => -a,
        operand,
      ),
      strict((a) => `abs(${a})`, abs, operand),
      strict(
        (a) => `floor(${a})`,
        (a) => a - (((a % ONE) + ONE) % ONE),
        operand,
      ),
      fc.integer({ min: -3, max: 9 }).chain((places) => {
        const unit = 10n ** BigInt(9 - places);
        return strict(
          (a) => `round(${a}, ${places})`,
          (a) => rounded(a, unit) * unit,
          operand,
        );
      }),
      strict(
        (s) => `size(${s})`,
        (s) => BigInt(s.length) * ONE,
        text,
      ),
      choice(truth, number),
      coalesce(number),
      operand.map((by) =>
        term(`sum(lines.map(l, l.p * ${by.text}))`, (e) =>
          total(
            (e.lines ?? []).map(({ p }) => {
              const pair = [numberOf(p), by.of(e)];
              return pair.includes(null) ? null : ARITHMETIC['*'](...pair);
            }),
          ),
        ),
      ),
      fc
        .nat(2)
        .map((index) =>
          term(`number(lines.filter(l, l.p > 0)[${index}].p)`, (e) =>
            numberOf(e.lines?.filter(({ p }) => numberOf(p) > 0n)[index]?.p),
          ),
        ),
    ),
    truth: oneOf(
      field.map((name) =>
        term(`(${name} == null)`, (e) => [undefined, '', 'NA'].includes(e[name])),
      ),
      ...Object.entries(COMPARISONS).map(([op, apply]) =>
        strict((a, b) => `(${a} ${op} ${b})`, apply, operand, number),
      ),
      ...infix({ '==': COMPARISONS['=='], '!=': COMPARISONS['!='] }, text),
      strict(
        (s, a, b) => `(${s} in [${a}, ${b}])`,
        (s, ...all) => all.includes(s),
        text,
        quoted,
        quoted,
      ),
      strict(
        (n, a, b) => `(${n} in [${a}, ${b}])`,
        (n, ...all) => all.includes(n),
        number,
        literal,
        literal,
      ),
      strict(
        (a, b) => `${a}.startsWith(${b})`,
        (a, b) => a.startsWith(b),
        text,
        text,
      ),
      strict(
        (a, b) => `endsWith(${a}, ${b})`,
        (a, b) => a.endsWith(b),
        text,
        text,
      ),
      strict(
        (a, b) => `${a}.contains(${b})`,
        (a, b) => a.includes(b),
        text,
        text,
      ),
      strict(
        (a) => `!${a}`,
        (a) => !a,
        truth,
      ),
      connective('&&', false, truth),
      connective('||', true, truth),
    ),
    text: oneOf(
      fc.oneof(quoted, textField),
      strict(
        (s) => `lower(${s})`,
        (s) => s.toLowerCase(),
        text,
      ),
      strict(
        (s) => `${s}.upper()`,
        (s) => s.toUpperCase(),
        text,
      ),
      strict(
        (s) => `trim(${s})`,
        (s) => s.trim(),
        text,
      ),
      strict(
        (s, n) => `concat(${s}, ${n})`,
        (s, n) => s + spelled(n),
        text,
        number,
      ),
      choice(truth, text),
      coalesce(text),
    ),
  };
});

export const expression = fc.oneof(terms.number, terms.number, terms.truth, terms.text);
export const product = fc.oneof(
  ...infix(
    ARITHMETIC,
    fc.constantFrom('a', 'b').map((name) => term(name, (e) => numberOf(e[name]))),
  ),
);
