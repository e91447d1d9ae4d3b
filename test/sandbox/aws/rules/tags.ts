import { KIND_NAMES, KINDS } from '../kinds.js';
import { AwsError, numbered } from '../protocol.js';
import { refuseReserved } from '../services/tags.js';
import { type Item, pluck } from '../xml.js';
import { DONE, type RuleContext, type Rules } from './rule.js';

/** Changes the tags of what the layer keeps, and hands the rest to moto. */
async function retag({ region, input, params, forward }: RuleContext, change: (tagSet: Item[]) => Item[]) {
  const others: string[] = [];
  for (const id of pluck(input, 'ResourceId')) {
    const kept = Object.values(region.kept)
      .find((resources) => resources.has(id))
      ?.get(id);
    if (kept) kept.tagSet = change(kept.tagSet);
    else others.push(id);
  }
  const fields = Object.entries(params).filter(([name]) => !name.startsWith('ResourceId.'));
  return others.length ? forward({ ...Object.fromEntries(fields), ...numbered('ResourceId', others) }) : DONE;
}

export const tagRules: Rules = {
  async CreateTags(context) {
    const added = pluck(context.input, 'Tag').map(({ Key, Value = '' }) => ({ key: Key, value: Value }));
    return retag(context, (tagSet) => [...tagSet.filter((tag) => !added.some(({ key }) => key === tag.key)), ...added]);
  },

  /** A tag that is given with a value goes only if it has that value. */
  async DeleteTags(context) {
    const { region, input } = context;
    const asked = pluck(input, 'Tag');
    if (asked.length === 0) throw new AwsError('InvalidAction', 'The sandbox does not delete all tags at once');
    refuseReserved(pluck(asked, 'Key'), 'InvalidParameterValue');
    for (const id of pluck(input, 'ResourceId')) {
      const kind = KIND_NAMES.find((name) => KINDS[name].tagged?.[0] === id.replace(/-[^-]*$/, ''));
      if (kind && !(await region.find(kind, id))) {
        throw new AwsError(KINDS[kind].notFound ?? 'InvalidID', `The ID '${id}' does not exist`);
      }
    }
    const goes = ({ key, value }: Item) => asked.some(({ Key, Value = value }) => Key === key && Value === value);
    return retag(context, (tagSet) => tagSet.filter((tag) => !goes(tag)));
  },
};
