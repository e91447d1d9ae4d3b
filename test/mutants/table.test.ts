import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { MUTANTS, mutate } from './table.js';

const read = (path: string) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');

test('every mutant still fits the built product, and names a test that exists', () => {
  for (const mutant of MUTANTS) {
    const [file, title] = mutant.test;
    expect.soft(() => mutate(read(`dist/${mutant.file}`), mutant)).not.toThrow();
    expect.soft(read(`test/${file}`).includes(title), `test/${file} has no test "${title}"`).toBe(true);
  }
});
