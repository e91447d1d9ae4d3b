import type { Account } from '../../aws/index.js';
import type { Api } from '../api.js';
import { PROVISIONER_FINALIZER } from '../builders/volumes.js';
import { type KubeObject, kinds, ref } from '../kinds.js';
import { filter, unlessGone } from './aws-calls.js';
import { Controller, isDeleting, release } from './controller.js';

/** Only a pod that has a node counts. */
async function isMounted(api: Api, { name, namespace }: { name: string; namespace?: string }): Promise<boolean> {
  const pods = await api.list(kinds.pod, { namespace });
  return pods.some(
    ({ spec }) =>
      spec.nodeName && spec.volumes?.some((volume: any) => volume.persistentVolumeClaim?.claimName === name),
  );
}

/** Without it, a deleted pod stays Terminating until someone forces it. */
export const startKubelet = (api: Api) =>
  new Controller(async (self) => {
    const terminating = (await api.list(kinds.pod)).filter(isDeleting);
    await self.each(terminating, (pod) => api.delete(pod, { gracePeriodSeconds: 0 }));
  });

/** kube-controller-manager's part: the protection finalizers, and releasing a volume whose claim has gone. */
export const startVolumeController = (api: Api) =>
  new Controller(async (self) => {
    await self.each((await api.list(kinds.claim)).filter(isDeleting), async (claim) => {
      if (!(await isMounted(api, claim.metadata))) await release(api, claim, 'kubernetes.io/pvc-protection');
    });
    await self.each(await api.list(kinds.volume), async (volume) => {
      if (volume.status.phase === 'Bound') {
        const { name, namespace, uid } = volume.spec.claimRef;
        const claim = await api.get(ref(kinds.claim, name, namespace));
        if (claim?.metadata.uid !== uid) await api.patchStatus(volume, { phase: 'Released' });
      } else if (isDeleting(volume)) {
        await release(api, volume, 'kubernetes.io/pv-protection');
      }
    });
  });

/** The EBS CSI driver: it detaches a released volume's disk, and deletes it if the policy says so. */
export function startCsiDriver(api: Api, { clients: { ec2 } }: Account) {
  const detached = new Set<string>();

  async function reconcile(volume: KubeObject): Promise<void> {
    const VolumeId = volume.spec.csi.volumeHandle;
    if (!detached.has(VolumeId)) {
      const { Volumes } = await ec2.describeVolumes(filter('volume-id', VolumeId));
      for (const { InstanceId, Device } of Volumes?.[0]?.Attachments ?? []) {
        await ec2.detachVolume({ VolumeId, InstanceId, Device });
      }
      detached.add(VolumeId);
    }
    const deletes = volume.spec.persistentVolumeReclaimPolicy === 'Delete';
    if (deletes) await ec2.deleteVolume({ VolumeId }).catch(unlessGone);
    await release(api, volume, PROVISIONER_FINALIZER);
    if (deletes) await api.delete(volume);
  }

  return new Controller(async (self) => {
    const volumes = await api.list(kinds.volume);
    const isOurs = ({ spec }: KubeObject) => spec.csi?.driver === 'ebs.csi.aws.com';
    const released = volumes.filter((volume) => isOurs(volume) && volume.status.phase === 'Released');
    await self.each(released, reconcile);
  });
}
