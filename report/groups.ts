import { indexBy, present, reach, unique } from '../model/collections.js';
import type { Entry, Fate } from '../model/document.js';
import type { Dependencies } from './dependencies.js';

export const MOST_BOXES = 32;
export const MOST_ARROWS = 48;
const MOST_CAUSES = 6;
const MOST_ROUNDS = 6;

/** One box of the graph. */
export interface Group {
  /** Absent where kinds had to be mixed. */
  kind?: string;
  fate: Fate;
  members: Entry[];
  holds: Set<Group>;
}

type Colouring = Map<Entry, number>;

function colouring(entries: readonly Entry[], traitsOf: (entry: Entry) => unknown[]): Colouring {
  const colours = new Map<string, number>();
  return new Map(
    entries.map((entry) => {
      const traits = JSON.stringify(traitsOf(entry));
      if (!colours.has(traits)) colours.set(traits, colours.size);
      return [entry, colours.get(traits) ?? 0];
    }),
  );
}

/** Splits each colour by the colours of the neighbours. */
function refined(dependencies: Dependencies, colours: Colouring, sides: ('heldBy' | 'holdersOf')[]): Colouring {
  const palette = (entries: Entry[]): unknown[] => unique(entries.map((entry) => colours.get(entry))).sort();
  return colouring(dependencies.entries, (entry) => [
    colours.get(entry),
    ...sides.map((side) => palette(dependencies[side](entry))),
  ]);
}

function groupsOf(dependencies: Dependencies, colours: Colouring): Group[] {
  const groups = [...indexBy(dependencies.entries, (entry) => [String(colours.get(entry))]).values()].map(
    (members): Group => {
      const { kind, fate } = members[0] as Entry;
      return {
        kind: members.every((member) => member.kind === kind) ? kind : undefined,
        fate,
        members,
        holds: new Set(),
      };
    },
  );
  const groupOf = new Map(groups.flatMap((group) => group.members.map((member) => [member, group] as const)));
  for (const group of groups) {
    const held = group.members.flatMap((member) => dependencies.heldBy(member).map((entry) => groupOf.get(entry)));
    group.holds = new Set(present(held).filter((other) => other !== group));
  }
  return groups;
}

/** Nearly everything holds its network, and those arrows would hide the rest. */
function dropImpliedArrows(groups: Group[], path: readonly Entry[]): void {
  const indexOf = (group: Group): string => String(groups.indexOf(group));
  const onPath = arrowsAlong(groups, path);
  for (const group of groups) {
    for (const held of [...group.holds].filter((other) => !onPath(group, other))) {
      group.holds.delete(held);
      const reached = reach([indexOf(group)], (index) => [...(groups[Number(index)]?.holds ?? [])].map(indexOf));
      if (!reached.has(indexOf(held))) group.holds.add(held);
    }
  }
}

/** Tells whether the path steps from one group to the other. */
export function arrowsAlong(groups: readonly Group[], path: readonly Entry[]): (from: Group, to: Group) => boolean {
  const indexOf = new Map(groups.flatMap(({ members }, index) => members.map((member) => [member, index] as const)));
  const stops = path.map((entry) => indexOf.get(entry));
  const steps = new Set(stops.map((stop, index) => `${stop} ${stops[index + 1]}`));
  return (from, to) => steps.has(`${groups.indexOf(from)} ${groups.indexOf(to)}`);
}

export function linked(groups: readonly Group[]): Group[] {
  const held = new Set(groups.flatMap(({ holds }) => [...holds]));
  return groups.filter((group) => group.holds.size > 0 || held.has(group));
}

/**
 * The finest grouping that a person can still take in: by kind and fate, then split by what the members hold and are
 * held by. Fates never mix, and the first few causes of blockers stand alone.
 */
export function group(dependencies: Dependencies, causeIds: readonly string[], path: readonly Entry[]): Group[] {
  const { entries } = dependencies;
  const causes = new Set(causeIds.filter((id) => dependencies.get(id)));
  const cause = ({ id }: Entry): unknown => causes.has(id) && (causes.size > MOST_CAUSES || id);
  const isLoose = (entry: Entry): boolean =>
    dependencies.heldBy(entry).length + dependencies.holdersOf(entry).length === 0;
  const byKind = colouring(entries, (entry) => [entry.fate, cause(entry), entry.kind]);
  const byHeld = refined(dependencies, byKind, ['heldBy']);
  const rounds = [refined(dependencies, byKind, ['heldBy', 'holdersOf'])];
  while (rounds.length < MOST_ROUNDS)
    rounds.unshift(refined(dependencies, rounds[0] ?? byKind, ['heldBy', 'holdersOf']));
  const twins = refined(
    dependencies,
    colouring(entries, ({ id }) => [id]),
    [],
  );
  const byFate = colouring(entries, (entry) => [entry.fate, cause(entry), isLoose(entry)]);

  // Before kinds are mixed, a graph may grow to twice the size.
  const attempts = [
    ...[...(entries.length <= MOST_BOXES / 2 ? [twins] : []), ...rounds, byHeld].map((colours) => ({
      colours,
      room: 1,
    })),
    { colours: byKind, room: 2.5 },
  ];
  for (const { colours, room } of attempts) {
    const groups = groupsOf(dependencies, colours);
    if (linked(groups).length > MOST_BOXES * room || groups.length > MOST_BOXES * room * 2) continue;
    dropImpliedArrows(groups, path);
    if (groups.reduce((arrows, { holds }) => arrows + holds.size, 0) <= MOST_ARROWS * room) return groups;
  }
  return groupsOf(dependencies, byFate);
}
