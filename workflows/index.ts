export { deleteCluster } from './delete-cluster.js';
export { planDeletion } from './plan-deletion.js';
export { unstick } from './unstick.js';
