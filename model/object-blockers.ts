import type { ClusterObject, Halt } from './cluster.js';
import type { Blocker } from './document.js';
import type { Judgement } from './judgement.js';
import type { Remedies } from './remedies.js';
import type { Resource } from './resource.js';
import type { Situation } from './situation.js';
import { abridge, shellWord } from './text.js';

export function haltBlocker({ id, reason, remedy }: Halt, remedies: Remedies): Blocker {
  return { id, reason: `${reason}; nothing is changed while that is so`, holds: [], remedy: remedies.after(remedy) };
}

function withReasons(resources: Resource[], { verdicts }: Judgement): string {
  return abridge(resources.map(({ id }) => `${id} (${verdicts.get(id)?.why ?? "not the cluster's"})`));
}

/** The platform is not asked to delete the cluster while it would take with it what has to stay. */
export function platformBlocker(situation: Situation, judgement: Judgement, remedies: Remedies): Blocker | undefined {
  const endangered = situation.endangeredByPlatform();
  if (!situation.top || situation.underWay || endangered.length === 0) return undefined;
  return {
    id: situation.top.id,
    reason: `deleting ${situation.top.id} would make the platform destroy ${withReasons(endangered, judgement)}`,
    holds: [...judgement.verdicts.values()].filter(({ fate }) => fate === 'delete').map(({ resource }) => resource.id),
    remedy: remedies.after(
      "Resolve the other blockers, or claim what was kept, or take what has to stay out of the platform's reach. For a snapshot, take it yourself, elsewhere, and start again with another policy",
    ),
  };
}

export function unprotectedWarnings(situation: Situation, judgement: Judgement): string[] {
  const unprotected = situation.unprotected();
  if (unprotected.length === 0) return [];
  const warning = `Some of what is to stay cannot be protected, since the cluster's controllers are already deleting: ${withReasons(unprotected, judgement)}.`;
  return [warning];
}

/** The finalizers on an object that decom will not release, and that no blocker in the cloud explains. */
export function finalizerBlocker(
  object: ClusterObject,
  situation: Situation,
  judgement: Judgement,
  remedies: Remedies,
): Blocker | undefined {
  const foreign = object.finalizers.filter((finalizer) => {
    const guarded = situation.stillGuarded(finalizer);
    return (
      !guarded ||
      guarded.some((id) => !judgement.verdicts.has(id) && !judgement.blockers.some((blocker) => blocker.id === id))
    );
  });
  if (foreign.length === 0) return undefined;
  const { kind, name, namespace } = object.ref;
  const named = foreign.map(({ name: finalizer, reservation }) =>
    reservation ? `${finalizer} (${reservation})` : finalizer,
  );
  const complaint = object.complaint ? `; its controller says: ${object.complaint}` : '';
  const edit = `kubectl edit ${shellWord(`${kind.toLowerCase()}/${name}`)}${namespace ? ` -n ${shellWord(namespace)}` : ''}`;
  return {
    id: object.id,
    reason: `${object.id} is held by the finalizer ${named.join(', ')}, which decom may not release${complaint}`,
    holds: object.role === 'child' && situation.top ? [situation.top.id] : [],
    remedy: remedies.after(`Revive its controller, or do its work and remove the finalizer (${edit})`),
  };
}
