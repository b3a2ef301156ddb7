// The long form of test/sources/operations.test.js: node bench/operations.js [SEQUENCES] [SEED]
import { playSequences } from '../test/support/operations/sequences.js';

const [numRuns = 2000, seed = 2] = process.argv.slice(2).map(Number);
const refusals = await playSequences({ numRuns, seed });
console.log(`${numRuns} sequences held. ${refusals} commands were refused with a reason.`);
