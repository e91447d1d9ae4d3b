import type { Entry, Estimate } from './document.js';
import type { Resource } from './resource.js';

const PRICES_AS_OF = '2026-12';
const HOURS_A_MONTH = 730;
const HOURLY_USD: Record<string, number> = { 'nat-gateway': 0.045 };

/** Nothing for what is free, or has no price in the table. */
export function monthlyUsd({ kind }: Resource): number | undefined {
  const hourly = HOURLY_USD[kind];
  return hourly && Math.round(hourly * HOURS_A_MONTH * 100) / 100;
}

export function estimateOf(entries: readonly Entry[]): Estimate | undefined {
  const sum = (some: Entry[]): number => some.reduce((total, entry) => total + (entry.monthlyUsd ?? 0), 0);
  if (entries.length === 0) return undefined;
  const keptMonthlyUsd = sum(entries.filter(({ fate }) => fate === 'keep'));
  return { monthlyUsd: sum([...entries]), keptMonthlyUsd, pricesAsOf: PRICES_AS_OF };
}
