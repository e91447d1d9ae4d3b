import { present, unique } from '../../model/collections.js';
import { isRefusal, unlessGone } from '../../model/refusal.js';
import { type Relevant, relevantTo } from '../../model/relevance.js';
import type { Gap, Inventory, Resource, Search } from '../../model/resource.js';
import { connect, referencesOf } from './edges.js';
import { EVERYTHING, type Kind, type Listed } from './kind.js';
import { KINDS, kindNamed } from './kinds/index.js';
import { list, listByIds, listMatching } from './listing.js';
import { type Aws, fewAtOnce } from './session.js';
import { type Tagged, taggedForCluster } from './tag-index.js';

const LABELS = Object.fromEntries(
  KINDS.map(({ name, singular, plural, activity }) => [name, { singular, plural, activity }]),
);

/** Kinds that are listed whole, parts of other resources, and requests that cost nothing and lapse. */
const ACCOUNTED_FOR = /^(lt|eigw|vpce-svc|sgr|fleet|sfr|sir|eipassoc|rtbassoc)-/;

/** Starts from the tags, and follows networks and edges until it meets nothing new. */
export class Survey {
  private readonly listed = new Map<string, Listed>();
  private readonly gaps = new Map<string, Gap>();
  private readonly networks = new Set<string>();
  private readonly kinds: Kind[];
  private readonly askedFor = new Set<string>();

  constructor(
    private readonly aws: Aws,
    private readonly search: Search,
  ) {
    this.kinds = KINDS.filter(({ name }) => search.onlyKinds?.includes(name) ?? true);
  }

  async run(): Promise<Inventory> {
    const wholeRegion = this.kinds.filter(({ filters }) => !filters);
    const [tagged = []] = await Promise.all([
      this.search.onlyKinds ? [] : this.noteGap('ec2:DescribeTags', EVERYTHING, taggedForCluster(this.aws)),
      ...wholeRegion.map((kind) => this.take(kind, list(this.aws, kind, {}))),
      this.listNetworks(this.search.networks),
    ]);
    const seeds = [...tagged.map(({ id }) => id), ...this.search.ids, ...this.search.sightings];
    // Networks come first, since they bring most of the other ids with them.
    await this.listIds(seeds.filter((id) => kindNamed('vpc').filters?.idPattern.test(id)));

    for (;;) {
      const { suspects, resources } = this.relevant();
      const inhabited = present(resources.map(({ id, network }) => suspects.has(id) && network));
      const named = resources.flatMap(({ id }) => present([this.listed.get(id)]).flatMap(referencesOf));
      if (await this.listNetworks(inhabited)) continue;
      if (await this.listIds([...seeds, ...named])) continue;
      if (await this.listNaming(resources.filter(({ id }) => suspects.has(id)))) continue;
      const inspected = await fewAtOnce().map(resources, (resource) => this.inspect(resource, suspects));
      return { resources: [...inspected, ...this.unsupported(tagged)], gaps: [...this.gaps.values()], kinds: LABELS };
    }
  }

  /** Snapshots, transit gateways and the like are at least named. */
  private unsupported(tagged: Tagged[]): Resource[] {
    const { account, region } = this.aws;
    return tagged
      .filter(
        ({ id, marks }) =>
          marks.owned && !ACCOUNTED_FOR.test(id) && !KINDS.some(({ filters }) => filters?.idPattern.test(id)),
      )
      .map(({ id, type, marks }) => ({
        id,
        kind: type,
        account,
        region,
        marks,
        role: 'accessory',
        holds: [],
        needs: [],
        unsupported: true,
      }));
  }

  private relevant(): Relevant {
    const resources = connect([...this.listed.values()], this.networks, this.aws);
    // With a listing missing, a parent that was not seen may still exist.
    const certain =
      this.gaps.size === 0 ? resources : resources.map((resource) => ({ ...resource, orphan: undefined }));
    return relevantTo(this.search, certain);
  }

  private async listNetworks(candidates: string[]): Promise<boolean> {
    const fresh = unique(candidates).filter((id) => !this.networks.has(id));
    for (const id of fresh) this.networks.add(id);
    await Promise.all(
      this.kinds.map((kind) => this.take(kind, listMatching(this.aws, kind, kind.filters?.network ?? [], fresh))),
    );
    return fresh.length > 0;
  }

  private listIds(candidates: string[]): Promise<boolean> {
    const unseen = unique(candidates).filter((id) => !this.listed.has(id));
    return this.listOnce(
      (kind) => unseen.filter((id) => kind.filters?.idPattern.test(id)),
      (kind, ids) => listByIds(this.aws, kind, ids),
    );
  }

  private listNaming(suspects: Resource[]): Promise<boolean> {
    return this.listOnce(
      ({ filters }) => suspects.filter(({ kind }) => kind === filters?.naming?.kind).map(({ id }) => id),
      (kind, ids) => listMatching(this.aws, kind, kind.filters?.naming?.filters ?? [], ids),
    );
  }

  private async listOnce(
    idsFor: (kind: Kind) => string[],
    listThem: (kind: Kind, ids: string[]) => Promise<Listed[]>,
  ): Promise<boolean> {
    const listings = this.kinds.flatMap((kind) => {
      const ids = idsFor(kind).filter((id) => !this.askedFor.has(`${kind.name} ${id}`));
      for (const id of ids) this.askedFor.add(`${kind.name} ${id}`);
      return ids.length > 0 ? [this.take(kind, listThem(kind, ids))] : [];
    });
    await Promise.all(listings);
    return listings.length > 0;
  }

  private async take(kind: Kind, listing: Promise<Listed[]>): Promise<void> {
    for (const item of (await this.noteGap(kind.actions.list, kind.endangers, listing)) ?? []) {
      this.listed.set(item.id, item);
    }
  }

  private async inspect(resource: Resource, suspects: Set<string>): Promise<Resource> {
    const { inspect, singular } = kindNamed(resource.kind);
    if (!inspect || resource.leaving || !(suspects.has(resource.id) || resource.manager)) return resource;
    const inspection = unlessGone(inspect(this.aws, resource));
    const endangers = [resource.kind, ...kindNamed(resource.kind).endangers];
    return { ...resource, ...(await this.noteGap(`${singular} attributes`, endangers, inspection)) };
  }

  /** A refusal that only a person can lift leaves a gap. Any other fails the survey, which is then tried again. */
  private async noteGap<T>(id: string, endangers: string[], listing: Promise<T>): Promise<T | undefined> {
    try {
      return await listing;
    } catch (error) {
      if (!isRefusal(error, 'permission', 'needs-person')) throw error;
      const refusal = { ...error.refusal, message: `a listing failed, so something may be unseen: ${error.message}` };
      this.gaps.set(id, { id, refusal, endangers: unique([...endangers, ...(this.gaps.get(id)?.endangers ?? [])]) });
      return undefined;
    }
  }
}
