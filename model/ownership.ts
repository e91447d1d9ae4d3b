import { type ReclaimPolicy, reasonToKeepDisk } from './disks.js';
import type { Graph } from './graph.js';
import type { Ledger } from './ledger.js';
import type { VolumePolicy } from './request.js';
import { isDetachable, type Resource } from './resource.js';

export interface Standing {
  is:
    | 'ours'
    | 'claimed'
    | 'kept'
    /** Someone else's, in the cluster's network. */
    | 'tenant'
    /** It carries the cluster's name, but may be a namesake's. */
    | 'doubtful'
    /** Not the cluster's, but listed, since someone has to know that it is left. */
    | 'bystander'
    | 'outsider';
  why: string;
}

export interface Grounds {
  ledger: Ledger;
  volumes: VolumePolicy;
  /** What each disk's PersistentVolume said. */
  reclaim?: Record<string, ReclaimPolicy>;
}

const OUTSIDER: Standing = { is: 'outsider', why: "not the cluster's" };

export function isDoomed({ is }: Standing): boolean {
  return is === 'ours' || is === 'claimed';
}

/** Whose each resource is, taken by itself. What others need of it comes later, in the judgement. */
export class Ownership {
  private readonly standings = new Map<string, Standing>();
  private readonly keep: Set<string>;
  private readonly claim: Set<string>;
  private readonly deleted: Set<string>;

  constructor(
    private readonly graph: Graph,
    private readonly grounds: Grounds,
  ) {
    this.keep = new Set(grounds.ledger.keep);
    this.claim = new Set(grounds.ledger.claim);
    this.deleted = new Set(grounds.ledger.deleted.map(({ id }) => id));
  }

  of(resource: Resource): Standing {
    let standing = this.standings.get(resource.id);
    if (!standing) {
      // Tags can name makers in a circle; a circle is no evidence.
      this.standings.set(resource.id, OUTSIDER);
      standing = this.decide(resource);
      this.standings.set(resource.id, standing);
    }
    return standing;
  }

  /** A confirmed network that the cluster owns, alone or not, as opposed to one that it was lent. */
  isHome(id: string | undefined): boolean {
    const network = this.graph.get(id);
    if (!network || !this.isConfirmed(network.id)) return false;
    return this.claim.has(network.id) || Boolean(network.marks.owned && !network.marks.shared);
  }

  private isConfirmed(network: string): boolean {
    return this.grounds.ledger.networks?.includes(network) ?? false;
  }

  private decide(resource: Resource): Standing {
    const byRules = this.firstRuleThatFits(resource);
    if (byRules.is !== 'kept' || !this.graph.isLeaving(resource)) return byRules;
    // Keeping what it needs would leak all that once it has gone.
    return { is: 'ours', why: `already being deleted, so it cannot be kept (${byRules.why})` };
  }

  private firstRuleThatFits(resource: Resource): Standing {
    const { id, marks } = resource;
    if (this.keep.has(id)) return { is: 'kept', why: 'listed under keep' };
    if (resource.unsupported) return { is: 'kept', why: `tagged ${marks.owned}, but decom does not delete this kind` };
    const evidence = this.evidenceFor(resource);
    const concernsUs = evidence || marks.shared || this.claim.has(id) || this.isHome(resource.network);
    if (marks.keep && concernsUs) return { is: 'kept', why: `tagged ${marks.keep}` };
    // What a platform makes in its management account carries the management cluster's tag.
    if (marks.otherOwner && evidence && !resource.inManagement)
      return { is: 'kept', why: `another cluster owns it too: ${marks.otherOwner}` };
    if (resource.builtIn || resource.role === 'link') return OUTSIDER;
    if (this.claim.has(id))
      return {
        is: 'claimed',
        why: `listed under claim${marks.otherOwner ? `, though tagged ${marks.otherOwner}` : ''}`,
      };
    if (marks.shared) return { is: 'kept', why: `tagged ${marks.shared}` };
    if (evidence) return this.withEvidence(resource, evidence);
    return this.withoutEvidence(resource);
  }

  private evidenceFor({ marks, partOf, madeBy, recorded }: Resource): string | undefined {
    if (marks.owned) return `tagged ${marks.owned}${marks.otherUser ? ` (and ${marks.otherUser})` : ''}`;
    if (recorded) return recorded;
    if (this.goes(partOf)) return `goes with ${partOf}`;
    if (this.goes(madeBy)) return `made by ${madeBy}`;
    return undefined;
  }

  private goes(id: string | undefined): boolean {
    const resource = this.graph.get(id);
    return resource ? isDoomed(this.of(resource)) : id !== undefined && this.deleted.has(id);
  }

  private withEvidence(resource: Resource, evidence: string): Standing {
    const { volumes, reclaim } = this.grounds;
    const spared = resource.role === 'disk' && reasonToKeepDisk(resource, volumes, reclaim?.[resource.id]);
    if (spared) return { is: 'kept', why: `${evidence}, but ${spared}` };
    const inherited = resource.recorded || this.goes(resource.partOf) || this.goes(resource.madeBy);
    return (inherited ? undefined : this.namesakeDoubt(resource, evidence)) ?? { is: 'ours', why: evidence };
  }

  private namesakeDoubt({ network }: Resource, evidence: string): Standing | undefined {
    const { networks, namesakes, cluster } = this.grounds.ledger;
    const living = cluster?.namesakes ?? [];
    if (network === undefined) {
      if (networks && living.length === 0 && !namesakes.some((id) => this.graph.get(id))) return undefined;
      return { is: 'doubtful', why: `${evidence}, but it lies in no network and the name is used in more than one` };
    }
    const neighbour = living.find((namesake) => namesake.networks.includes(network));
    if (this.isConfirmed(network)) {
      return (
        neighbour && { is: 'doubtful', why: `${evidence}, but ${neighbour.id} uses that name in the same network` }
      );
    }
    const passedOver = networks?.some((id) => this.claim.has(id)) && this.graph.get(network)?.marks.owned;
    if (passedOver || this.keep.has(network)) return { is: 'kept', why: `belongs to a namesake in ${network}` };
    const problem = networks ? `${network} is not a confirmed network` : 'the name is used in more than one network';
    return { is: 'doubtful', why: `${evidence}, but ${problem}` };
  }

  private withoutEvidence(resource: Resource): Standing {
    const { role, marks, network, orphan } = resource;
    const home = this.isHome(network) ? this.graph.get(network) : undefined;
    if (orphan && (home || resource.holds.some((id) => this.goes(id)))) {
      return { is: 'ours', why: 'its owner is gone, and the cloud removes it by itself' };
    }
    if (isDetachable(resource) && !(home && role === 'plumbing')) {
      const wasOurs =
        resource.referencedBy ||
        this.grounds.ledger.ties[resource.id] ||
        this.graph.holdersOf(resource).some((h) => this.goes(h.id));
      const why = 'the cluster used it, but nothing shows that it owns it';
      return wasOurs && !resource.commonlyShared ? { is: 'bystander', why } : OUTSIDER;
    }
    if (resource.referencedBy && !home) {
      return { is: 'doubtful', why: `used by ${resource.referencedBy}, but not tagged for this cluster` };
    }
    if (!home || this.graph.get(resource.partOf)) return OUTSIDER;
    if (!isDoomed(this.of(home))) {
      return role === 'workload' ? { is: 'kept', why: `someone else's, in ${home.id}, which is kept` } : OUTSIDER;
    }
    const otherCluster = marks.otherOwner ?? marks.otherUser;
    if (role === 'plumbing' && !otherCluster)
      return { is: 'ours', why: `plumbing in ${home.id}, which the cluster owns` };
    return { is: 'tenant', why: otherCluster ? `tagged ${otherCluster}` : 'not tagged for this cluster' };
  }
}
