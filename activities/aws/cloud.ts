import { messageOf } from '../../model/errors.js';
import type { Target } from '../../model/protocol.js';
import { RefusalError } from '../../model/refusal.js';
import { type CredentialsReference, parseCredentialsReference } from '../../model/request.js';
import type { Cloud } from '../cloud.js';
import { collect, secure } from './collect.js';
import { connect } from './edges.js';
import { kindNamed } from './kinds/index.js';
import { listByIds } from './listing.js';
import { deniedActions } from './permissions.js';
import { openSession } from './session.js';
import { Survey } from './survey.js';
import { clusterNames } from './tag-index.js';

export async function openAws({ request, credentials, account }: Target): Promise<Cloud> {
  const { region, accountId } = request.aws;
  const reference = credentials ? checked(credentials) : request.aws;
  const aws = await openSession(reference, region, [request.name], accountId ?? account);
  return {
    account: aws.account,
    region,
    survey: (search) => new Survey(aws, search).run(),
    look: async (kind, ids) => connect(await listByIds(aws, kindNamed(kind), ids), new Set(), aws),
    collect: (kind, orders, stop) => collect(aws, kindNamed(kind), orders, stop),
    secure: (kind, ids) => secure(aws, kindNamed(kind), ids),
    clusterNames: () => clusterNames(aws),
    deniedActions: (kinds) => deniedActions(aws, kinds.map(kindNamed)),
  };
}

/** A signal can be sent from Temporal's UI with any payload at all. */
function checked(reference: unknown): CredentialsReference {
  try {
    return parseCredentialsReference(reference);
  } catch (error) {
    const message = `the last credentialsUpdated signal is not understood: ${messageOf(error)}`;
    throw new RefusalError({ cause: 'credentials', message, remedy: 'Name the profile or the role again' });
  }
}
