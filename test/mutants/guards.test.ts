// Guards that are pure decisions, each shown on the smallest case that needs it.
import { expect, test } from 'vitest';
import { outcomeOf } from '../../dist/activities/recheck.js';
import { answerFor } from '../../dist/model/answers.js';
import { assess } from '../../dist/model/assessment.js';
import { choose, emptyLedger } from '../../dist/model/ledger.js';
import { RefusalError } from '../../dist/model/refusal.js';
import { Remedies } from '../../dist/model/remedies.js';
import { Situation } from '../../dist/model/situation.js';
import { DEFAULT_TIMING } from '../../dist/model/timing.js';
import { afterRefusal } from '../../dist/model/troubles.js';
import { Findings } from '../../dist/workflows/findings.js';

const OWNED = { marks: { owned: 'tag' } };
const REQUEST = { policy: { volumes: 'auto' } };
const CLUSTER = { witnesses: [], created: {}, referenced: {}, namesakes: [], destroys: [], drained: {}, expired: [] };

const thing = (id: string, role: string, more = {}) => ({
  ...{ id, kind: role, role, account: '1', region: 'r', network: 'net', marks: {}, holds: [], needs: [] },
  ...more,
});

const assessed = (resources, known = {}, gaps: object[] = []) =>
  assess(REQUEST, { ...emptyLedger(), ...known }, { resources, gaps, kinds: {} }, new Remedies('id'));

const fates = (resources, known = {}) =>
  Object.fromEntries([...assessed(resources, known).judgement.verdicts].map(([id, { fate }]) => [id, fate]));

const object = (id: string, role: string, more = {}) => ({
  id,
  role,
  ref: { uid: id },
  finalizers: [],
  tends: { keys: [] },
  ...more,
});

function moves(objects, resources, known = {}, gaps: object[] = []) {
  const { ledger, judgement } = assessed(resources, { cluster: CLUSTER, ...known }, gaps);
  const circumstances = { ledger, judgement, gaps, volumes: 'auto', graceMs: 0, now: Date.now() };
  return new Situation({ observation: { objects }, ...circumstances })
    .moves()
    .map((move) => `${move.action} ${move.finalizer ?? move.object.id}`);
}

test("a platform's record of creation is evidence, and its reference is not", () => {
  const cluster = { ...CLUSTER, created: { made: { why: 'made' } }, referenced: { used: 'Service/web' } };
  expect(fates([thing('made', 'workload'), thing('used', 'workload')], { cluster })).toEqual({
    made: 'delete',
    used: 'blocked',
  });
});

test('a borrowed network lends no evidence', () => {
  const strangers = [thing('net', 'network'), thing('nat', 'plumbing'), thing('guest', 'workload')];
  expect(fates([...strangers, thing('node', 'workload', OWNED)])).toEqual({ node: 'delete' });
});

test('a tenant keeps its way out, and a kept resource what it needs', () => {
  const resources = [
    thing('net', 'network', OWNED),
    thing('nat', 'plumbing', { ...OWNED, holds: ['net'], servesNetwork: true }),
    thing('node', 'workload', { ...OWNED, holds: ['net'] }),
    thing('guest', 'workload', { holds: ['net'] }),
  ];
  expect(fates(resources)).toEqual({ net: 'blocked', nat: 'blocked', node: 'delete', guest: 'blocked' });
  expect(fates(resources, { keep: ['guest'] })).toEqual({ net: 'keep', nat: 'keep', node: 'delete', guest: 'keep' });
});

test('a resource group goes only when it holds no tenant', () => {
  const group = thing('group', 'container', { ...OWNED, network: undefined });
  const inside = (role: string) => thing('x', role, { container: 'group', network: undefined, holds: ['group'] });
  expect(fates([group, inside('plumbing')])).toEqual({ group: 'delete', x: 'delete' });
  expect(fates([group, inside('workload')])).toEqual({ group: 'blocked', x: 'blocked' });
});

test('the drain retains a kept volume before its claim goes, and skips a kept load balancer', () => {
  const resources = [thing('disk', 'disk', OWNED), thing('balancer', 'workload', OWNED)];
  const objects = [
    object('pv', 'volume', { reclaim: 'Delete', tends: { keys: ['disk'] } }),
    object('pvc', 'claim', { volume: 'pv' }),
    object('service', 'exposure', { tends: { keys: ['balancer'] } }),
  ];
  expect(moves(objects, resources, { claim: ['disk'] })).toEqual(['delete pvc', 'delete service']);
  expect(moves(objects, resources, { keep: ['disk', 'balancer'] })).toEqual(['retain pv']);
});

test('a finalizer is released only when a whole listing shows nothing that it guards', () => {
  const finalizers = [{ name: 'known', guards: { keys: ['vm'] } }, { name: 'unknown' }];
  const objects = [object('machine', 'child', { deletedAt: '2020-01-01T00:00:00Z', finalizers })];
  const gap = { id: 'machines', refusal: { cause: 'permission', message: 'denied' }, endangers: [] };
  expect(moves(objects, [])).toEqual(['release known']);
  expect(moves(objects, [thing('vm', 'workload', OWNED)])).toEqual([]);
  expect(moves(objects, [], {}, [gap])).toEqual([]);
});

test('a keep is answered truthfully, and the later word wins', () => {
  const { judgement } = assessed([thing('idle', 'workload', OWNED), thing('sent', 'workload', OWNED)]);
  const knowledge = {
    judgement,
    checked: 'fully',
    gone: new Set(['gone']),
    going: new Set(['sent']),
    unprotected: new Set(),
  };
  const answers = ['idle', 'sent', 'gone', 'typo'].map((id) => answerFor('keep', id, knowledge).answer);
  expect(answers).toEqual(['applied', 'too-late', 'too-late', 'no-such-resource']);
  expect(choose({ keep: ['a', 'b'], claim: [] }, 'claim', ['a'])).toEqual({ keep: ['b'], claim: ['a'] });
});

test('only "not found" is read as gone', async () => {
  const resultOf = async (cause: string) =>
    (await outcomeOf('x', Promise.reject(new RefusalError({ cause, message: '' })))).result;
  expect(await resultOf('gone')).toBe('gone');
  for (const cause of ['held', 'throttled', 'unavailable', 'credentials', 'permission'])
    expect(await resultOf(cause)).toBe('refused');
});

test('a listing from before the last deletion is not fresh', () => {
  const findings = new Findings(REQUEST, emptyLedger(), new Remedies('id'), [], () => undefined);
  // As after a survey, which only a workflow can make.
  findings.surveyStarted = ++findings.clock;
  expect(findings.fresh).toBe(true);
  findings.markGone('x', { id: 'x', kind: 'vm', fate: 'delete', why: 'tagged' });
  expect(findings.fresh).toBe(false);
});

test('a refusal that lasts gets a remedy', () => {
  const held = { cause: 'held', message: 'in use' };
  const first = afterRefusal(undefined, held, 0, DEFAULT_TIMING);
  expect(first.remedy).toBeUndefined();
  expect(afterRefusal(first, held, DEFAULT_TIMING.refusalPatience, DEFAULT_TIMING).remedy).toContain('Find the holder');
});
