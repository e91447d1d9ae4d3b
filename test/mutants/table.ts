/** One guard of the design, broken by an exact replacement in the built product, and the test that has to notice. */
export interface Mutant {
  guard: string;
  /** Below `dist/`. */
  file: string;
  from: string;
  to: string;
  /** A file below `test/`, and the title of a test in it. */
  test: [string, string];
}

const inFile = (file: string) => (title: string) => [`${file}.test.ts`, title] as Mutant['test'];
const judgement = inFile('model/judgement');
const guards = inFile('mutants/guards');
const generated = inFile('properties/model');
const ownership = inFile('aws/ownership');
const steering = inFile('aws/steering');
const capi = inFile('kubernetes/capi');

const NOTHING_FOREIGN = generated('nothing foreign or kept is deleted, changed or cut off');

const breaks = (guard: string, file: string, from: string, to: string, test: Mutant['test']): Mutant => ({
  guard,
  file: `${file}.js`,
  from,
  to,
  test,
});
/** The condition never holds. */
const drops = (guard: string, file: string, condition: string, test: Mutant['test']) =>
  breaks(guard, file, condition, 'false', test);

const OWNERSHIP = [
  drops('a keep tag keeps', 'model/ownership', 'marks.keep && concernsUs', judgement('tagged keep and claimed')),
  drops('a listed keep keeps', 'model/ownership', 'this.bounds.keep.has(id)', judgement('listed under keep')),
  drops('a second owner keeps', 'model/ownership', 'marks.otherOwner && evidence', judgement('owned twice')),
  breaks(
    'a claim deletes',
    'model/judgement',
    "is === 'claimed' ? 'delete'",
    "false ? 'delete'",
    judgement('shared and claimed'),
  ),
  breaks(
    'a shared tag keeps',
    'model/ownership',
    "if (marks.shared)\n            return { is: 'kept'",
    "if (false) return { is: 'kept'",
    judgement('shared and owned'),
  ),
  breaks(
    'only the exact name is evidence',
    'activities/marks',
    'const ours = mentions.filter(({ cluster }) => tagNames.includes(cluster))',
    'const ours = mentions.filter(({ cluster }) => tagNames.some((name) => cluster.startsWith(name)))',
    NOTHING_FOREIGN,
  ),
  breaks(
    'a reference is no record of creation',
    'model/evidence',
    'referencedBy: lookUp(cluster.referenced)',
    'recorded: lookUp(cluster.referenced)',
    guards("a platform's record of creation is evidence, and its reference is not"),
  ),
  breaks(
    'protection blocks until it is claimed',
    'model/judgement',
    'resource.protection && !verdict.claimed',
    'false',
    judgement('protected'),
  ),
  breaks(
    "plumbing of another cluster's is not deleted",
    'model/ownership',
    "role === 'plumbing' && beside && !otherCluster",
    "role === 'plumbing' && beside",
    judgement("another cluster's plumbing"),
  ),
  breaks(
    'plumbing goes only in an owned network',
    'model/bounds',
    'Boolean(network.marks.owned && !network.marks.shared)',
    'true',
    guards('a borrowed network lends no evidence'),
  ),
  breaks(
    'an untagged workload is a tenant',
    'model/ownership',
    "role === 'plumbing' && beside",
    'beside',
    judgement('an untagged workload'),
  ),
  breaks(
    'anything else is not touched',
    'model/ownership',
    "OUTSIDER = { is: 'outsider'",
    "OUTSIDER = { is: 'ours'",
    judgement('an untagged address'),
  ),
  breaks(
    "a tenant's network keeps working",
    'model/judgement',
    'this.graph.utilitiesOf(network)',
    '[]',
    guards('a tenant keeps its way out, and a kept resource what it needs'),
  ),
  breaks(
    'what a kept resource needs is kept',
    'model/judgement',
    'this.keepWhatItNeeds(resource)',
    ';',
    guards('a tenant keeps its way out, and a kept resource what it needs'),
  ),
  breaks(
    'a rule is revoked only if it names what goes',
    'model/judgement',
    "this.verdicts.get(target)?.fate !== 'delete'",
    'false',
    NOTHING_FOREIGN,
  ),
  breaks(
    'a resource group with a tenant stays',
    'model/ownership',
    'isPlumbing && !otherCluster && !servesOthers',
    'true',
    guards('a resource group goes only when it holds no tenant'),
  ),
  drops(
    'Retain keeps a disk',
    'model/disks',
    "reclaim === 'Retain'",
    judgement('a disk that said Retain goes only when it is claimed'),
  ),
  drops('volumes: auto keeps a loose disk', 'model/disks', "policy === 'auto'", NOTHING_FOREIGN),
  drops('volumes: keep keeps every data disk', 'model/disks', "policy === 'keep'", NOTHING_FOREIGN),
  drops('volumes: snapshot takes one first', 'model/disks', "policy === 'snapshot'", NOTHING_FOREIGN),
];

const GUARDS = [
  breaks(
    'a kept disk is cut loose from its instance',
    'model/judgement',
    'const secure = endangered',
    'const secure = false',
    NOTHING_FOREIGN,
  ),
  breaks(
    'a kept volume is set to Retain',
    'model/situation',
    'this.objects.filter((object) => this.needsRetaining(object));',
    '[];',
    guards('the drain retains a kept volume before its claim goes, and skips a kept load balancer'),
  ),
  breaks(
    'the drain skips a kept load balancer',
    'model/situation',
    'spared.length === 0 || object.deletedAt',
    'true',
    guards('the drain retains a kept volume before its claim goes, and skips a kept load balancer'),
  ),
  drops(
    'the platform is not asked to cut off a tenant',
    'workflows/platform-steps',
    'platformBlocker(situation, judgement, remedies)',
    capi('the platform is not asked while its deletion would cut off a tenant'),
  ),
  breaks(
    'a pause blocks',
    'model/standstill',
    '...observation.halts,',
    '',
    capi('a pause blocks every change until it is lifted'),
  ),
  breaks(
    'hosted clusters block',
    'model/standstill',
    '...(cluster.workloadHalts ?? []),',
    '',
    capi('clusters that are hosted on it block every change'),
  ),
  breaks(
    'a platform that refuses blocks',
    'workflows/platform-steps',
    'await rehearse(deletion);',
    '',
    capi('a platform that refuses blocks every change'),
  ),
  breaks(
    'a tag match in another network blocks',
    'model/bounds',
    'this.ledger.networks?.includes(network) ?? false',
    'true',
    judgement('matches in two borrowed networks block'),
  ),
  drops(
    'a match in no network blocks beside a namesake',
    'model/bounds',
    'ledger.namesakes.some((id) => graph.get(id) || inhabited.has(id))',
    NOTHING_FOREIGN,
  ),
  breaks(
    'a claim on a network can be taken back',
    'model/networks',
    'earlier : withoutLapsedChoices(earlier)',
    'earlier : earlier',
    ownership('a claim on the wrong network does not outlast the run that is cancelled'),
  ),
  drops(
    'keeping the chosen network passes it over',
    'model/network-choices',
    'nameRepeats && unkept.includes(id)',
    judgement('is passed over once it is kept'),
  ),
  breaks(
    'a keep holds with and without the platform',
    'client/admission',
    "'keep', keptElsewhere",
    "'keep', []",
    capi('a keep that was given without the platform holds in a later run with it'),
  ),
  drops(
    'overlapping surveys lose nothing from the record',
    'workflows/findings',
    "missesSomething && patched('account-for-the-vanished')",
    inFile('overlapping-surveys')('is still in the record'),
  ),
  breaks(
    'keeping every network does not end as deleted',
    'model/judgement',
    'this.blockUndecided();',
    ';',
    judgement('with every network kept, their machines block until one of them is claimed'),
  ),
  breaks(
    'two networks under one name block',
    'model/networks',
    'rivals.length <= 1',
    'true',
    judgement('of two networks under one name'),
  ),
  drops(
    'a changed uid stops the deletion',
    'activities/platforms/session',
    'uid !== known',
    capi('a changed uid stops the deletion'),
  ),
  drops(
    'the account is pinned',
    'activities/aws/credentials',
    'account !== pin',
    steering("another account's key proves nothing gone"),
  ),
  breaks(
    "the platform's account is the pin",
    'activities/aws/cloud',
    'cluster?.site?.account',
    'undefined',
    inFile('kubernetes/hypershift')('the pin is checked against the account in the role ARNs'),
  ),
  breaks(
    'a late keep is told so',
    'model/answers',
    'sent || parentGone || graph.isLeaving(resource)',
    'false',
    guards('a keep is answered truthfully, and the later word wins'),
  ),
  breaks(
    'the later word wins',
    'model/ledger',
    'const rest = withdraw(choices, ids)',
    'const rest = choices',
    guards('a keep is answered truthfully, and the later word wins'),
  ),
  breaks(
    'an id that matches nothing is refused',
    'model/assessment',
    '!known.has(id)',
    'false',
    steering('a mistyped keep that could not be checked at the start still stops everything'),
  ),
  drops(
    'tags are read again at each attempt',
    'activities/recheck',
    'fingerprint(found) !== order.fingerprint',
    ownership('tags are read again at each attempt'),
  ),
  drops(
    "a part's tags are read again too",
    'activities/recheck',
    'fingerprint(part) !== order.parts[part.id]',
    NOTHING_FOREIGN,
  ),
];

const PROMISES = [
  breaks(
    'a failed listing is not "gone"',
    'model/judgement',
    'this.blockUnsafe(gap)',
    ';',
    ownership('with every listing denied, a cluster is not "not found"'),
  ),
  breaks(
    'a refusal is not "gone"',
    'activities/recheck',
    "error.refusal.cause === 'gone'",
    'true',
    guards('only "not found" is read as gone'),
  ),
  breaks(
    '"deleted" needs a fresh listing',
    'workflows/findings',
    '!this.inDoubt && this.lastChange < this.surveyStarted',
    '!this.inDoubt',
    guards('a listing from before the last deletion is not fresh'),
  ),
  breaks(
    'a finalizer goes only on proof',
    'model/situation',
    '...standing.map(({ id }) => id)',
    '',
    guards('a finalizer is released only when a whole listing shows nothing that it guards'),
  ),
  breaks(
    'a failed listing proves no finalizer',
    'model/situation',
    '...unseen, ',
    '',
    guards('a finalizer is released only when a whole listing shows nothing that it guards'),
  ),
  breaks(
    'an unknown finalizer stays',
    'model/situation',
    'this.stillGuarded(finalizer, gone)?.length === 0',
    '!this.stillGuarded(finalizer, gone)?.length',
    guards('a finalizer is released only when a whole listing shows nothing that it guards'),
  ),
  drops(
    'a lasting refusal becomes a blocker',
    'model/troubles',
    'now - since >= timing.refusalPatience',
    guards('a refusal that lasts gets a remedy'),
  ),
  breaks(
    'a blocker is named',
    'model/judgement',
    'this.block(resource)',
    ';',
    generated('`blocked` names a real blocker'),
  ),
  breaks(
    'continue-as-new carries the keeps',
    'workflows/deletion',
    '...this.input, credentials, ledger,',
    '...this.input, credentials, ledger: { ...ledger, keep: [] },',
    steering('continue-as-new carries the record, the keeps and the blockers'),
  ),
];

export const MUTANTS = [...OWNERSHIP, ...GUARDS, ...PROMISES];

/** Fails unless the pattern is there exactly once. */
export function mutate(code: string, { guard, file, from, to }: Mutant): string {
  const pieces = code.split(from);
  if (pieces.length !== 2) throw new Error(`${guard}: dist/${file} has "${from}" ${pieces.length - 1} times, not once`);
  return pieces.join(to);
}
