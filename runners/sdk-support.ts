// The SDK's `serialize-closures` calls `util.isPrimitive` as it loads, which Node 22 warns of and
// Node 24 lacks.
import util from 'node:util';

(util as { isPrimitive?: unknown }).isPrimitive = (value: unknown) => Object(value) !== value;
