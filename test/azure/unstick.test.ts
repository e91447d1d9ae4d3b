import { expect, onTestFinished, test } from 'vitest';
import * as azure from '../sandbox/azure/index.js';
import { ASO_FINALIZER, POLICY, RESOURCE_ID } from '../sandbox/kubernetes/builders/service-operator.js';
import { type AsoObjectOptions, azureServiceOperator } from '../sandbox/kubernetes/index.js';
import { entry } from '../world.js';
import { useAzureManagement } from './management.js';

const openWorld = useAzureManagement();
const INVALID = { kind: 'StorageAccount', name: 'invalid', azureName: 'Not_Valid' } as const;

async function open(mode: 'healthy' | 'dead', timing = {}) {
  const world = await openWorld(timing);
  const { api, decom, place } = world;
  const { namespace } = place;
  const aso = await world.running(azureServiceOperator(place));
  aso.controllers.operator.mode = mode;
  return {
    ...world,
    aso,
    namespace,
    async deleting(options: AsoObjectOptions, metadata = {}) {
      const made = await aso.asoObject(options);
      await api.patch(made.ref, { metadata });
      await api.delete(made.ref);
      return { ...made, entryId: `${options.kind}/${namespace}/${options.name}` };
    },
    async unstick(more = {}) {
      const document = await decom.unstick({ namespace, gracePeriod: '1s', ...more }, { untilBlocked: true });
      onTestFinished(async () => void (await decom.cancel(document.id)));
      return document;
    },
  };
}

test('the command lets a live operator drop what never existed, and leaves what is not being deleted', async () => {
  const { api, aso, shell, sandbox, namespace, deleting, markBaseline, leftovers, changes } = await open('healthy');
  const invalid = await deleting(INVALID);
  const bystander = await aso.asoObject({ ...INVALID, name: 'bystander' });
  const before = await api.get(bystander.ref);
  await markBaseline();

  const flags = ['--secret', `${namespace}/aso-credential`, '--yes', '--json'];
  const run = await shell.run(['unstick', '--namespace', namespace, ...flags], sandbox.env());
  expect(run.exit, run.stderr).toBe(0);
  const receipt = JSON.parse(run.stdout);
  expect(receipt.resources).toEqual([
    expect.objectContaining({
      id: invalid.entryId,
      fate: 'deleted',
      why: expect.stringContaining('AccountNameInvalid'),
    }),
  ]);
  expect(await api.get(invalid.ref)).toBeUndefined();
  expect(await api.get(bystander.ref)).toEqual(before);
  expect([await leftovers(), changes()]).toEqual([[], []]);
  expect(JSON.parse((await shell.run(['report', receipt.id, '--json'])).stdout)).toEqual(receipt);
});

test('with the operator dead, only its finalizer goes, and only on proof or by its policy', async () => {
  const world = await open('dead', { historyEvents: 30 });
  const { api, decom, sandbox, subscription, deleting } = world;
  const stranger = `${sandbox.addSubscription().scope}/resourceGroups/elsewhere`;
  const never = await deleting({ kind: 'VirtualNetwork', name: 'never', created: false });
  const skipped = await deleting({ kind: 'VirtualNetwork', name: 'skipped', policy: 'skip' });
  const shared = await deleting(INVALID, { finalizers: ['example.com/backup', ASO_FINALIZER] });
  const staying = {
    exists: await deleting({ kind: 'VirtualNetwork', name: 'real' }),
    'no annotation': await deleting({ ...INVALID, name: 'bare' }, { annotations: { [RESOURCE_ID]: null } }),
    'another subscription': await deleting({ ...INVALID, name: 'far' }, { annotations: { [RESOURCE_ID]: stranger } }),
  };
  await world.markBaseline();

  const blocked = await world.unstick({ subscriptionId: subscription.id });
  const reasonFor = ({ entryId }) => blocked.blockers.find(({ id }) => id === entryId)?.reason;
  expect(blocked.state).toBe('blocked');
  for (const { ref } of [never, skipped]) expect(await api.get(ref)).toBeUndefined();
  expect(entry(blocked, never.entryId).fate).toBe('deleted');
  expect(entry(blocked, skipped.id).fate).toBe('keep');
  expect((await api.get(shared.ref))!.metadata.finalizers).toEqual(['example.com/backup']);
  expect(reasonFor(shared)).toContain('example.com/backup');
  for (const [reason, object] of Object.entries(staying)) {
    const { metadata } = (await api.get(object.ref))!;
    expect([metadata.finalizers, metadata.annotations?.[POLICY]]).toEqual([[ASO_FINALIZER], undefined]);
    expect(reasonFor(object)).toContain(reason);
  }
  expect([await world.leftovers(), world.changes()]).toEqual([[], []]);

  await expect.poll(async () => (await decom.list()).map(({ id }) => id)).toContain(blocked.id);
  await expect(decom.keep(blocked.id, [never.id])).rejects.toThrow('nothing to keep');
  expect((await decom.cancel(blocked.id)).state).toBe('cancelled');
});

test('refused credentials, a 403 and another 400 prove nothing, and each is waited out', async () => {
  const { api, decom, sandbox, subscription, secret, namespace, deleting, unstick } = await open('healthy');
  const invalid = await deleting(INVALID);
  subscription.expireSecret(secret);
  const waiting = await unstick();
  expect(waiting.state).toBe('waiting-for-credentials');

  const read = `${azure.types.storageAccount}/read`;
  subscription.deny(read);
  await decom.credentialsUpdated(waiting.id, { secretRef: { namespace, name: 'aso-credential' } });
  const settled = () => decom.follow(waiting.id, { untilBlocked: true });
  const blockedBy = (code: string) => ({ state: 'blocked', blockers: [{ reason: expect.stringContaining(code) }] });
  expect(await settled()).toMatchObject(blockedBy('AuthorizationFailed'));

  const mend = sandbox.before(read, () => ({ code: 'InvalidApiVersionParameter' }));
  subscription.allow(read);
  await decom.retry(waiting.id);
  expect(await settled()).toMatchObject(blockedBy('InvalidApiVersionParameter'));
  expect((await api.get(invalid.ref))!.metadata.annotations[POLICY]).toBeUndefined();

  mend();
  expect(await unstick()).toMatchObject({ id: waiting.id, startedAt: waiting.startedAt, state: 'deleted' });
  expect(await api.get(invalid.ref)).toBeUndefined();
});

test("a resource that appears after decom's skip is handed back to the operator", async () => {
  const { api, subscription, deleting, unstick } = await open('dead');
  const late = await deleting({ kind: 'VirtualNetwork', name: 'late', created: false, policy: 'manage' });
  const running = unstick();
  const policy = async () => (await api.get(late.ref))?.metadata.annotations[POLICY];
  await expect.poll(policy).toBe('skip');
  await subscription.client.put(late.id, { location: subscription.location });
  expect((await running).state).toBe('blocked');
  expect(await policy()).toBe('manage');
});

test('nothing that hangs is a success, and a mistyped namespace is not', async () => {
  const { decom, namespace } = await open('dead');
  expect(await decom.unstick({ namespace })).toMatchObject({
    state: 'deleted',
    message: expect.stringContaining('Nothing hangs'),
  });
  expect(await decom.unstick({ namespace: `${namespace}x` })).toMatchObject({
    state: 'not-found',
    message: expect.stringContaining(`The nearest names: ${namespace}`),
  });
});

test('a mistyped annotation does not outweigh the id of what the operator created', async () => {
  const { api, aso, unstick } = await open('dead');
  const { ref, id } = await aso.asoObject({ kind: 'VirtualNetwork', name: 'live' });
  await api.patch(ref, { metadata: { annotations: { [RESOURCE_ID]: `${id}x` } } });
  await api.delete(ref);
  expect(await unstick()).toMatchObject({
    state: 'blocked',
    blockers: [{ reason: expect.stringContaining(`${id} exists`) }],
  });
  expect((await api.get(ref))!.metadata.finalizers).toEqual([ASO_FINALIZER]);
});
