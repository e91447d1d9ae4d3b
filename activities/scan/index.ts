import pLimit from 'p-limit';
import { assess, entriesOf, foundNoTrace, searchFor } from '../../model/assessment.js';
import { indexBy, unique } from '../../model/collections.js';
import { messageOf } from '../../model/errors.js';
import { emptyLedger } from '../../model/ledger.js';
import { livenessOf, ownsOnlyGlobal } from '../../model/liveness.js';
import { Remedies } from '../../model/remedies.js';
import type { DeletionRequest } from '../../model/request.js';
import type { Gap } from '../../model/resource.js';
import type { ScannedPlace, ScanPlace, Sighted } from '../../model/scan.js';
import { planCommand } from '../../model/scan-request.js';
import type { Candidate, Site } from './site.js';

/** Live clusters' controllers share the account's rate limits. */
const CLUSTERS_AT_ONCE = 4;

async function openSite(place: DeletionRequest): Promise<Site> {
  if (place.azure) return (await import('./azure.js')).openAzureSite(place);
  return (await import('./aws.js')).openAwsSite(place);
}

/** One region or subscription. It changes nothing, and what fails there becomes one of its problems. */
export class PlaceScan {
  private readonly place: ScanPlace;
  private readonly problems: string[] = [];

  constructor(
    private readonly template: DeletionRequest,
    private readonly minAgeMs: number,
  ) {
    const { aws, azure } = template;
    this.place = { cloud: azure ? 'azure' : 'aws', account: azure?.subscriptionId, region: aws?.region };
  }

  async run(): Promise<{ place: ScannedPlace; sighted: Sighted[] }> {
    const sighted = await this.findClusters().catch((error: unknown) => {
      this.problems.push(messageOf(error));
      return [];
    });
    return { place: { ...this.place, problems: unique(this.problems).sort() }, sighted };
  }

  private async findClusters(): Promise<Sighted[]> {
    const site = await openSite(this.template);
    this.place.account = site.account;
    const { candidates, gaps } = await site.discover();
    this.note(gaps);
    // A tag with an empty name names no cluster.
    const byName = indexBy(candidates, ({ request }) => [request.name || undefined]);
    return (await pLimit(CLUSTERS_AT_ONCE).map([...byName.values()], (alike) => this.tellApart(site, alike))).flat();
  }

  private async tellApart(site: Site, namesakes: Candidate[]): Promise<Sighted[]> {
    const sighted: Sighted[] = [];
    const accountedFor = new Set<string>();
    for (const { request, tagged } of namesakes) {
      if (tagged?.every((id) => accountedFor.has(id))) continue;
      const cluster = { name: request.name, ...this.place, resourceGroup: request.azure?.resourceGroup };
      const command = planCommand(request);
      const unknown = (why: string): Sighted => ({
        cluster: { ...cluster, looks: 'unclear', why, blockers: 0, ...command },
        entries: [],
      });
      try {
        const { ledger, judgement, gaps } = await this.judge(site, request);
        if (foundNoTrace(ledger, judgement)) {
          // The index of tags can still name what has gone. But a filter can also misread a name that no request takes.
          if ('whyNoPlan' in command) sighted.push(unknown('a tag has this name, but a search by it finds nothing'));
          continue;
        }
        const verdicts = [...judgement.verdicts.values()];
        for (const { resource, fate } of verdicts)
          if (fate !== 'blocked' || !resource.astray) accountedFor.add(resource.id);
        const liveness = livenessOf({
          name: request.name,
          verdicts,
          unseen: gaps.map(({ id }) => id),
          notLookedAt: request.policy.skipServices ?? [],
          disputedNetworks: ledger.networks ? ledger.namesakes : (ledger.rivals ?? []),
          now: Date.now(),
          minAgeMs: this.minAgeMs,
        });
        sighted.push({
          cluster: { ...cluster, ...liveness, blockers: judgement.blockers.length, ...command },
          entries: entriesOf(ledger, judgement),
          onlyGlobal: ownsOnlyGlobal(verdicts),
        });
      } catch (error) {
        this.problems.push(messageOf(error));
        sighted.push(unknown(`it could not be surveyed: ${messageOf(error)}`));
      }
    }
    return sighted;
  }

  /** As a first plan does. */
  private async judge(site: Site, request: DeletionRequest): Promise<ReturnType<typeof assess> & { gaps: Gap[] }> {
    const ledger = { ...emptyLedger(), account: site.account, claim: request.claim };
    const inventory = await site.survey(request, searchFor(ledger));
    this.note(inventory.gaps);
    return { ...assess(request, ledger, inventory, new Remedies()), gaps: inventory.gaps };
  }

  private note(gaps: Gap[]): void {
    this.problems.push(...gaps.map(({ refusal }) => refusal.message));
  }
}
