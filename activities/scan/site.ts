import type { DeletionRequest } from '../../model/request.js';
import type { Gap, Inventory, Search } from '../../model/resource.js';

/** A request that may plan a cluster. */
export interface Candidate {
  request: DeletionRequest;
  /** What shows its name there. If an earlier candidate of that name accounts for all of it, the two are one cluster. */
  tagged?: string[];
}

/** A region or a subscription, behind one login. Its surveys share the listings that do not depend on the cluster. */
export interface Site {
  account: string;
  discover(): Promise<{ candidates: Candidate[]; gaps: Gap[] }>;
  survey(request: DeletionRequest, search: Search): Promise<Inventory>;
}
