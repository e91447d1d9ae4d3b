import { present, reach } from './collections.js';
import { type ReclaimPolicy, reasonToKeepDisk } from './disks.js';
import type { Graph } from './graph.js';
import type { Ledger } from './ledger.js';
import type { Rules } from './networks.js';
import type { VolumePolicy } from './request.js';
import { canonicalId, isDetachable, type Resource } from './resource.js';

export interface Standing {
  is:
    | 'ours'
    | 'claimed'
    | 'kept'
    /** Someone else's, in the cluster's network or container. */
    | 'tenant'
    /** It carries the cluster's name, but may be a namesake's. */
    | 'doubtful'
    /** Not the cluster's, but listed, since someone has to know that it is left. */
    | 'bystander'
    | 'outsider';
  why: string;
  /** For a tenant, where it lives, if not in a network. */
  within?: string;
  /** The resource that shows it to be the cluster's. That one may go first, so it has to be remembered. */
  restsOn?: string;
  /** It is kept for being shared, and nothing would make it the cluster's without that tag. */
  lent?: boolean;
}

export interface Grounds extends Rules {
  ledger: Ledger;
  volumes: VolumePolicy;
  deletesData?: boolean;
  /** What each disk's PersistentVolume said. */
  reclaim?: Record<string, ReclaimPolicy>;
}

const OUTSIDER: Standing = { is: 'outsider', why: "not the cluster's" };
const NAMED_ALIKE: Standing = {
  is: 'bystander',
  why: 'named after the cluster, but nothing else shows that it owns it',
};

export function isDoomed({ is }: Standing): boolean {
  return is === 'ours' || is === 'claimed';
}

/** Whose each resource is, taken by itself. What others need of it comes later, in the judgement. */
export class Ownership {
  private readonly standings = new Map<string, Standing>();
  private readonly keep: Set<string>;
  private readonly claim: Set<string>;
  private readonly deleted: Set<string>;
  private readonly reclaim: Map<string, ReclaimPolicy>;

  constructor(
    private readonly graph: Graph,
    private readonly grounds: Grounds,
  ) {
    this.keep = new Set(grounds.ledger.keep.map(canonicalId));
    this.claim = new Set(grounds.ledger.claim.map(canonicalId));
    this.reclaim = new Map(Object.entries(grounds.reclaim ?? {}).map(([id, policy]) => [canonicalId(id), policy]));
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
    if (network?.container) return this.isContainedHome(network);
    if (!network || !this.isConfirmed(network.id)) return false;
    return this.claim.has(network.id) || Boolean(network.marks.owned && !network.marks.shared);
  }

  /** The tag has to stay where it is all that protects the resource, and where it may be a living cluster's. */
  mayLoseSharedTag(resource: Resource): boolean {
    const { namesakes, rivals = [], networks, cluster } = this.grounds.ledger;
    const { network, rival, referencedBy } = resource;
    const theirs = [
      ...[...namesakes, ...rivals].filter((id) => !networks?.includes(id)),
      ...(cluster?.namesakes ?? []).flatMap((namesake) => namesake.networks),
    ];
    const contested = network ? theirs.includes(network) : theirs.length > 0;
    return Boolean(this.of(resource).lent && networks) && !(contested || rival || referencedBy || this.clusterStays());
  }

  /** This one, or a namesake in another container. */
  private clusterStays(): boolean {
    const showsIt = ({ isCluster, astray, marks }: Resource): unknown => isCluster || (astray && marks.owned);
    return this.graph.resources.some((resource) => showsIt(resource) && !isDoomed(this.of(resource)));
  }

  private isContainedHome(network: Resource): boolean {
    const { id, marks, recorded, container, madeBy } = network;
    if (this.claim.has(id)) return true;
    if (marks.shared) return false;
    if (recorded) return true;
    if (marks.owned) return Boolean(this.isInBounds(network) || this.goes(madeBy) || this.userInBounds(network));
    return this.isHomeContainer(container) && !marks.otherOwner && !marks.otherUser;
  }

  /** A container that the cluster owns, as opposed to one that it was merely put in. */
  private isHomeContainer(id: string | undefined): boolean {
    const container = this.graph.get(id);
    if (!container) return false;
    const { marks, recorded, astray, partOf } = container;
    if (this.claim.has(container.id)) return true;
    return !marks.shared && Boolean(recorded || (marks.owned && !astray) || this.goes(partOf));
  }

  private isInBounds({ astray, container }: Resource): boolean {
    return !astray || this.isHomeContainer(container);
  }

  /** Evidence that rests on no other resource. */
  private speaksForItself({ id, marks, recorded }: Resource): boolean {
    return this.claim.has(id) || Boolean((marks.owned || recorded) && !marks.shared && !marks.otherOwner);
  }

  /** Something of the cluster's, within the bounds of the run, that uses this, directly or not. */
  private userInBounds(resource: Resource): Resource | undefined {
    // A container that carries the name too is a namesake's, and so is what lies in it, whoever borrows that.
    if (resource.role === 'container' || this.graph.get(resource.container)?.marks.owned) return undefined;
    const holders = (id: string): string[] =>
      present([this.graph.get(id)]).flatMap((held) => this.graph.holdersOf(held).map((holder) => holder.id));
    const users = present([...reach([resource.id], holders).keys()].map((id) => this.graph.get(id)));
    return users.find(
      (user) =>
        user.container &&
        this.isInBounds(user) &&
        [user, ...this.vouchersOf(user)].some((witness) => this.speaksForItself(witness)),
    );
  }

  private vouchersOf({ vouchers = [] }: Resource): Resource[] {
    return present(vouchers.map((id) => this.graph.get(id)));
  }

  private voucherFor(resource: Resource): string | undefined {
    const vouchers = this.vouchersOf(resource);
    // One of the two has to lie within the bounds, or both may be a namesake's.
    const isAnchored = (voucher: Resource): boolean =>
      resource.container ? this.isInBounds(resource) : this.isInBounds(voucher) && this.of(voucher).is !== 'doubtful';
    const direct = vouchers.find((voucher) => this.speaksForItself(voucher) && isAnchored(voucher));
    return (direct ?? vouchers.find(({ id }) => this.goes(id)))?.id;
  }

  /** Now, or by a voucher that has since gone. */
  private isVouchedFor(resource: Resource): boolean {
    const { madeBy = '', holds } = resource;
    return Boolean(this.voucherFor(resource)) || (!holds.includes(madeBy) && this.goes(madeBy));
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
    const byPlatform = this.grounds.ledger.cluster?.kept?.[id];
    if (byPlatform) return { is: 'kept', why: byPlatform };
    if (resource.indispensable) return { is: 'kept', why: resource.indispensable };
    if (resource.unsupported) return { is: 'kept', why: `tagged ${marks.owned}, but decom does not delete this kind` };
    const evidence = this.evidenceFor(resource);
    const atHome = this.isHome(resource.network) || this.isHomeContainer(resource.container);
    const concernsUs = evidence || marks.shared || this.claim.has(id) || atHome;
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
    if (marks.shared) return { is: 'kept', why: `tagged ${marks.shared}`, lent: !evidence && !atHome };
    const doubt = resource.doubt && !this.isVouchedFor(resource) && !marks.otherOwner ? resource.doubt : undefined;
    if (doubt) return { is: 'doubtful', why: doubt };
    if (evidence) return this.withEvidence(resource, evidence);
    return this.withoutEvidence(resource);
  }

  private evidenceFor(resource: Resource): string | undefined {
    const { marks, partOf, madeBy, recorded } = resource;
    if (marks.owned)
      return resource.evidence ?? `tagged ${marks.owned}${marks.otherUser ? ` (and ${marks.otherUser})` : ''}`;
    if (recorded) return recorded;
    if (this.goes(partOf)) return `goes with ${partOf}`;
    const voucher = this.voucherFor(resource) ?? (resource.vouchers && this.goes(madeBy) ? madeBy : undefined);
    if (voucher) return `named after the cluster, and joined to its ${voucher}`;
    if (this.goes(madeBy)) return `${resource.holds.includes(madeBy ?? '') ? 'a part of' : 'made by'} ${madeBy}`;
    return undefined;
  }

  private goes(id: string | undefined): boolean {
    const resource = this.graph.get(id);
    return resource ? isDoomed(this.of(resource)) : id !== undefined && this.deleted.has(id);
  }

  private withEvidence(resource: Resource, evidence: string): Standing {
    const { id, role, recorded, partOf, madeBy, container } = resource;
    const spared = role === 'disk' && reasonToKeepDisk(resource, this.grounds.volumes, this.reclaim.get(id));
    if (spared) return { is: 'kept', why: `${evidence}, but ${spared}` };
    if (resource.data && !this.grounds.deletesData) {
      return { is: 'kept', why: `${evidence}, but it stores data; claim it, or set policy.data to delete` };
    }
    const ours: Standing = { is: 'ours', why: evidence, restsOn: this.voucherFor(resource) };
    const served = present((resource.leadsTo ?? []).map((target) => this.graph.get(target))).find(
      (target) => target.role === 'workload' && ['outsider', 'tenant'].includes(this.of(target).is),
    );
    if (served) return { is: 'doubtful', why: `${evidence}, but it leads to ${served.id}, which is not the cluster's` };
    if (recorded || this.goes(partOf) || this.goes(madeBy)) return ours;
    if (container || role === 'container') return this.withinBounds(resource, ours);
    return (ours.restsOn ? undefined : this.namesakeDoubt(resource, evidence)) ?? ours;
  }

  private withinBounds(resource: Resource, ours: Standing): Standing {
    const { id, network, container = id } = resource;
    const neighbour = this.grounds.ledger.cluster?.namesakes.find(({ networks }) =>
      networks.map(canonicalId).some((place) => place === container || place === network),
    );
    if (neighbour) return { is: 'doubtful', why: `${ours.why}, but ${neighbour.id} uses that name in the same place` };
    if (this.isInBounds(resource)) return ours;
    const user = this.userInBounds(resource);
    if (user) return { is: 'ours', why: `${ours.why}, and used by ${user.id}`, restsOn: user.id };
    if (this.keep.has(container)) return { is: 'kept', why: `belongs to a namesake in ${container}` };
    return { is: 'doubtful', why: `${ours.why}, but the request does not name ${container}` };
  }

  private namesakeDoubt({ network, rival }: Resource, evidence: string): Standing | undefined {
    if (rival) return { is: 'doubtful', why: `${evidence}, but ${rival}` };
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
    const contained = this.inHomeContainer(resource);
    if (contained) return contained;
    const dangling = resource.leadsTo?.find((id) => this.goes(id));
    if (dangling) return { is: 'bystander', why: `it names ${dangling}, but nothing shows that the cluster owns it` };
    if (resource.namedAlike) return NAMED_ALIKE;
    if (isDetachable(resource) && !(home && role === 'plumbing')) {
      const isUsed = resource.referencedBy || this.graph.holdersOf(resource).some((holder) => this.goes(holder.id));
      const wasOurs = this.grounds.ledger.ties[resource.id] || (isUsed && !resource.commonlyShared);
      const why = resource.leadsTo
        ? "it named something of the cluster's, but nothing shows that the cluster owns it"
        : 'the cluster used it, but nothing shows that it owns it';
      return wasOurs ? { is: 'bystander', why } : OUTSIDER;
    }
    if (resource.referencedBy && !home) {
      return { is: 'doubtful', why: `used by ${resource.referencedBy}, but not tagged for this cluster` };
    }
    if (resource.vouchers && role === 'workload' && !resource.astray && !home) return NAMED_ALIKE;
    if (!home || this.graph.get(resource.partOf)) return OUTSIDER;
    if (!isDoomed(this.of(home))) {
      return role === 'workload' ? { is: 'kept', why: `someone else's, in ${home.id}, which is kept` } : OUTSIDER;
    }
    const otherCluster = marks.otherOwner ?? marks.otherUser;
    // Whoever put it in another container than the network's did so for a purpose of their own.
    const beside = !resource.container || resource.container === home.container;
    if (role === 'plumbing' && beside && !otherCluster)
      return { is: 'ours', why: `plumbing in ${home.id}, which the cluster owns` };
    return { is: 'tenant', why: otherCluster ? `tagged ${otherCluster}` : 'not tagged for this cluster' };
  }

  private inHomeContainer({ container, role, marks, partOf, network, neededBy }: Resource): Standing | undefined {
    const home = this.isHomeContainer(container) ? this.graph.get(container) : undefined;
    if (!home || this.graph.get(partOf)) return undefined;
    const isPlumbing = role === 'plumbing' || role === 'network';
    if (!isDoomed(this.of(home))) {
      return isPlumbing || role === 'workload' ? { is: 'kept', why: `lies in ${home.id}, which stays` } : undefined;
    }
    const otherCluster = marks.otherOwner ?? marks.otherUser;
    // An endpoint in someone else's network may be their way to what it leads to.
    const servesOthers = neededBy?.length && network && !this.isHome(network);
    if (isPlumbing && !otherCluster && !servesOthers)
      return { is: 'ours', why: `plumbing in ${home.id}, which the cluster owns` };
    const why = otherCluster ? `tagged ${otherCluster}` : 'not tagged for this cluster';
    return { is: 'tenant', why, within: home.kind.replaceAll('-', ' ') };
  }
}
