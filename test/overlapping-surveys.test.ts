import { activityInfo } from '@temporalio/activity';
import { expect, test } from 'vitest';
import { entry, openWithCloud, unique } from './world.js';

const PLACE = { account: '123456789012', region: 'eu-west-1' };

const thing = (id: string, more = {}) => ({
  ...{ id, kind: 'thing', role: 'accessory', holds: [], needs: [], marks: { owned: 'tag' } },
  ...PLACE,
  ...more,
});

/** The order in which two listings end cannot be set over HTTP, so this cloud lives in memory. */
test('what one survey finds and an overlapping one no longer lists is still in the record', async () => {
  const lasting = [thing('guarded', { protection: 'protection' }), thing('spare', { marks: { shared: 'tag' } })];
  const kinds = { thing: { singular: 'thing', plural: 'things', activity: 'collectThings' } };
  const held: { turn: number; answer(resources: object[]): void }[] = [];
  let toHold = 0;
  const list = () =>
    held.length < toHold
      ? new Promise((answer) => held.push({ turn: Number(activityInfo().activityId), answer }))
      : lasting;
  const decom = await openWithCloud({
    ...PLACE,
    survey: async () => ({ resources: await list(), gaps: [], kinds }),
    deniedActions: async () => ({}),
  });
  const name = unique('prod');
  expect((await decom.delete({ name, aws: { region: PLACE.region } }, { untilBlocked: true })).state).toBe('blocked');

  // A keep makes both its own handler and the sweep look again.
  toHold = 2;
  const answering = decom.keep(name, ['spare']);
  await expect.poll(() => held).toHaveLength(2);
  const fate = async () => entry(await decom.status(name), 'fleeting')?.fate;
  const [first, second] = held.toSorted((a, b) => a.turn - b.turn);
  first!.answer([...lasting, thing('fleeting')]);
  await expect.poll(fate).toBe('delete');
  second!.answer(lasting);
  await answering;
  await expect.poll(fate).not.toBe('delete');
  expect(await fate()).toBe('deleted');
  await decom.cancel(name);
});
