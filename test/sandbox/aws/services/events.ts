import type { Region } from '../region.js';
import { type Item, pluck } from '../xml.js';
import { arnOf, type Context, fail, pageOf, perRegion, type Service } from './service.js';
import { index } from './tagging.js';
import { asList, fromList, type Tags, untag } from './tags.js';

interface Rule {
  Name: string;
  Arn: string;
  EventPattern?: string;
  /** The service that made it. */
  ManagedBy?: string;
  targets: Item[];
  /** The ids of targets that RemoveTargets reports as failed. */
  busy: string[];
  tags: Tags;
}

const INVALID = 'ValidationException';

/** Of the default bus, which is the only one. */
const rulesOf = perRegion(() => new Map<string, Rule>());

export const ruleNamed = (region: Region, name: string) =>
  rulesOf(region).get(name) ?? fail('ResourceNotFoundException', `Rule ${name} does not exist on EventBus default.`);

const tagsAt = ({ region, input }: Context) => ruleNamed(region, input.ResourceARN.split('/').at(-1)).tags;

const shown = ({ targets, busy, tags, ...rule }: Rule) => ({ ...rule, State: 'ENABLED', EventBusName: 'default' });

const paging = (input: Item) => ({ token: input.NextToken, size: input.Limit, max: 100, invalid: INVALID });

function refuseManaged({ Name, ManagedBy }: Rule, { Force }: Item): void {
  if (ManagedBy && !Force)
    fail('ManagedRuleException', `${Name} is a managed rule. Set 'force' parameter to true to override.`);
}

export const events: Service = {
  census: (region) => [...rulesOf(region).values()].map(({ busy, ...rule }) => [rule.Arn, rule]),
  actions: {
    PutRule({ region, input }) {
      const { Name, EventPattern } = input;
      if (!/^[\w.-]{1,64}$/.test(Name)) fail(INVALID, `Value '${Name}' at 'name' failed to satisfy constraint`);
      const [Arn, tags] = [arnOf(region, 'events', `rule/${Name}`), fromList(pluck(input, 'Tags'))];
      const rule = rulesOf(region).get(Name) ?? { Name, Arn, targets: [], busy: [], tags };
      rulesOf(region).set(Name, { ...rule, EventPattern });
      index(region, 'events:rule', Arn, rule.tags);
      return { RuleArn: Arn };
    },

    PutTargets({ region, input }) {
      const rule = ruleNamed(region, input.Rule);
      const ids = pluck(input, 'Targets.Id');
      rule.targets = [...rule.targets.filter(({ Id }) => !ids.includes(Id)), ...input.Targets];
      return { FailedEntryCount: 0, FailedEntries: [] };
    },

    ListRules({ region, input, quirks }) {
      const found = [...rulesOf(region).values()].filter(({ Name }) => Name.startsWith(input.NamePrefix ?? ''));
      const { page, next } = pageOf(found, ({ Name }) => Name, paging(input), quirks);
      return { Rules: page.map(shown), NextToken: next };
    },

    ListTargetsByRule({ region, input, quirks }) {
      const { page, next } = pageOf(ruleNamed(region, input.Rule).targets, ({ Id }) => Id, paging(input), quirks);
      return { Targets: page, NextToken: next };
    },

    RemoveTargets({ region, input }) {
      const ids: string[] = pluck(input, 'Ids');
      if (ids.length < 1 || ids.length > 100) fail(INVALID, "Value at 'ids' must have between 1 and 100 members");
      const rule = ruleNamed(region, input.Rule);
      refuseManaged(rule, input);
      rule.targets = rule.targets.filter(({ Id }) => !ids.includes(Id) || rule.busy.includes(Id));
      const FailedEntries = ids
        .filter((id) => rule.busy.includes(id))
        .map((TargetId) => ({
          TargetId,
          ErrorCode: 'ConcurrentModificationException',
          ErrorMessage: 'There is concurrent modification on a rule or target.',
        }));
      return { FailedEntryCount: FailedEntries.length, FailedEntries };
    },

    /** A rule that is not there is no error. */
    DeleteRule({ region, input }) {
      const rule = rulesOf(region).get(input.Name);
      if (rule) refuseManaged(rule, input);
      if (rule?.targets.length) fail(INVALID, "Rule can't be deleted since it has targets.");
      rulesOf(region).delete(input.Name);
    },

    DescribeRule: ({ region, input }) => shown(ruleNamed(region, input.Name)),
    ListTagsForResource: (context) => ({ Tags: asList(tagsAt(context)) }),
    TagResource: (context) => void Object.assign(tagsAt(context), fromList(context.input.Tags)),
    UntagResource: (context) => untag(tagsAt(context), context.input.TagKeys, INVALID),
  },
};
