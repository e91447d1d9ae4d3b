import { type ScannedPlace, scan as scanPlaces } from '../client/scan.js';
import { present } from '../model/collections.js';
import { EXIT } from './exit.js';
import type { Outcome } from './outcome.js';
import { colorsFor } from './render.js';
import { placeName, renderScan } from './render-scan.js';

export interface ScanFlags {
  region?: string[];
  subscription?: string[];
  profile?: string;
  roleArn?: string;
  skipService?: string[];
  minAge?: string;
}

function showProgress(place: ScannedPlace): void {
  process.stderr.write(`${place.problems.length > 0 ? 'Could not scan all of' : 'Scanned'} ${placeName(place)}\n`);
}

export async function scan({
  region,
  subscription,
  profile,
  roleArn,
  skipService,
  minAge,
}: ScanFlags): Promise<Outcome> {
  const { AWS_REGION, AWS_DEFAULT_REGION, AZURE_SUBSCRIPTION_ID } = process.env;
  const places =
    region || subscription
      ? { regions: region, subscriptions: subscription }
      : { regions: present([AWS_REGION || AWS_DEFAULT_REGION]), subscriptions: present([AZURE_SUBSCRIPTION_ID]) };
  const request = { ...places, profile, roleArn, skipServices: skipService, minAge };
  const document = await scanPlaces(request, { onPlace: showProgress });
  const exit = document.complete ? EXIT.done : EXIT.failed;
  return { json: document, text: renderScan(document, colorsFor(process.stdout)), exit };
}
